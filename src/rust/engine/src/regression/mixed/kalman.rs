//! Noise that is correlated in time, and its whitening by a Kalman filter.

use pulp::Simd;

use crate::model::sample::TimePoint;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::{Element, F32x16, SimdFloat, arch};
use crate::settings::define_settings;
use crate::time::{COS_SIN_TABLE, MINUTES_PER_DAY};

define_settings! {
    /// Correlation times, in minutes. The short one is at least the spacing of the samples, that of
    /// the drift is half of their span, and the long one is the geometric mean of the two. Mixtures
    /// of the three approximate any time scale that the samples resolve.
    struct TimeProcessSettings {
        /// The least short time: that of disturbances that span a few sampling times of one day.
        min_short_minutes: f64 = 240.0,
        /// The time over which the amplitude and the phase of the daily rhythm change.
        rhythm_minutes: f64 = 2880.0,
    }
}

/// The index of the daily cosine among the components.
pub const RHYTHM_INDEX: usize = 3;
/// The index of the drift among the components.
pub const DRIFT_INDEX: usize = 4;
/// The index of the effect of a calendar day.
pub const DAY_INDEX: usize = 5;
/// The variance components: an effect of each time point, a short and a long Ornstein-Uhlenbeck
/// process, a daily cosine whose coefficients are such processes, a third process of drift, and an
/// effect of each calendar day.
pub const COMPONENT_COUNT: usize = 6;
const STATE_COUNT: usize = 6;
/// The component of each Markov state. The rhythm has a cosine and a sine state.
const STATE_COMPONENTS: [usize; STATE_COUNT] = [1, 2, 3, 3, 4, 5];
/// A smaller correlation counts as 0. Its square would lead to subnormal numbers, which are slow.
const MIN_DECAY: f64 = 1e-9;

/// Relative to the variance of an error of weight 1.
pub type ProcessVariances = [f64; COMPONENT_COUNT];
type State<F> = [F; STATE_COUNT];

/// Evaluates `$value` for each index of a state, without a closure that may not be inlined.
macro_rules! map_states {
    ($index:ident => $value:expr) => {
        map_states!($index => $value; 0 1 2 3 4 5)
    };
    ($index:ident => $value:expr; $($literal:literal)*) => {
        [$({
            let $index: usize = $literal;
            $value
        }),*]
    };
}

pub struct TimeProcess {
    /// One for each time point, without gains or scales.
    steps: Vec<FilterStep<f64>>,
}

/// The filter's coefficients at one time point.
#[derive(Clone, Copy)]
pub struct FilterStep<F> {
    /// The coefficients of the rhythm's states in the expression. The others have 1.
    cos_sin: [F; 2],
    /// The standard deviation of the process, relative to its typical one.
    sd: F,
    /// The states' correlations with the next time point.
    decays: State<F>,
    /// The change in the next time point's predicted states, for an innovation of 1.
    gains: State<F>,
    /// The reciprocal standard deviation of the innovation: 0 for a time point without weight.
    pub scale: F,
}

impl<F: Element> FilterStep<F> {
    #[inline(always)]
    fn cast<G: Element>(&self) -> FilterStep<G> {
        let cast = |value: F| G::from_f64(value.into());
        FilterStep {
            cos_sin: [cast(self.cos_sin[0]), cast(self.cos_sin[1])],
            sd: cast(self.sd),
            decays: map_states!(i => cast(self.decays[i])),
            gains: map_states!(i => cast(self.gains[i])),
            scale: cast(self.scale),
        }
    }
}

/// The Cholesky factor `L` of the covariance of the time points' weighted means, in implicit form.
#[derive(Clone)]
pub struct KalmanFilter<F> {
    pub steps: Vec<FilterStep<F>>,
    /// If false, `L` is diagonal.
    pub is_correlated: bool,
    /// Of the covariance, relative to that of the errors alone.
    pub log_determinant: f64,
    /// `tr(S^-1 K)` for the covariance `S` and each component's part `K` of it: the derivative of
    /// the log determinant by the log of that variance.
    pub traces: ProcessVariances,
}

impl TimeProcess {
    /// `time_points` are in time order, on weather rows that are `data_step` minutes apart. The
    /// process starts anew after each for which `is_site_end` holds, as it does for the last.
    pub fn new(time_points: &[TimePoint], is_site_end: &[bool], data_step: usize) -> Self {
        let to_minutes = |point: &TimePoint| {
            point.weather_index as f64 * data_step as f64 + (point.minute_of_day % data_step) as f64
        };
        let gaps =
            time_points.array_windows().zip(is_site_end).map(|([earlier, later], &is_end)| {
                if is_end { f64::INFINITY } else { (to_minutes(later) - to_minutes(earlier)).abs() }
            });
        let gaps: Vec<_> = gaps.chain([f64::INFINITY]).collect();
        let [short, long, drift] = choose_correlation_minutes(&gaps);
        let rhythm = SETTINGS.rhythm_minutes;
        let to_decays = |(gap, point): (&f64, &TimePoint)| {
            let is_same_day = point.minute_of_day as f64 + gap < MINUTES_PER_DAY as f64;
            let [short, long, rhythm, drift] =
                [short, long, rhythm, drift].map(|time| (-gap / time).exp());
            [short, long, rhythm, rhythm, drift, f64::from(is_same_day)]
        };
        let decays = gaps.iter().zip(time_points).map(to_decays);
        let to_step = |(decays, point): (State<f64>, &TimePoint)| FilterStep {
            cos_sin: COS_SIN_TABLE[point.minute_of_day],
            decays: decays.map(|decay| if decay < MIN_DECAY { 0.0 } else { decay }),
            sd: 1.0,
            gains: [0.0; _],
            scale: 0.0,
        };
        Self { steps: decays.zip(time_points).map(to_step).collect() }
    }

    /// Whether some calendar day has several time points.
    pub fn has_shared_days(&self) -> bool {
        self.steps.iter().any(|&FilterStep { decays: [.., day], .. }| day > 0.0)
    }

    /// `precisions` are the time points' sums of weights, and `sds` the relative standard deviations
    /// of the process at each.
    pub fn filter<F: Element>(
        &self,
        precisions: &[f64],
        sds: &[f64],
        variances: ProcessVariances,
    ) -> KalmanFilter<F> {
        run_filter(self, precisions, sds, variances.map(F::from_f64))
    }
}

/// The short, the long and the drift's correlation time, from the `gaps` between time points, which
/// are infinite between sites.
fn choose_correlation_minutes(gaps: &[f64]) -> [f64; 3] {
    let spans = gaps.split(|gap| gap.is_infinite()).map(|site_gaps| site_gaps.iter().sum());
    let mut finite_gaps: Vec<_> = gaps.iter().copied().filter(|gap| gap.is_finite()).collect();
    finite_gaps.sort_by(f64::total_cmp);
    let spacing = finite_gaps.get(finite_gaps.len() / 4).copied().unwrap_or(0.0);
    let short = spacing.max(SETTINGS.min_short_minutes);
    let drift = (spans.fold(0.0, f64::max) / 2.0).max(short.max(SETTINGS.rhythm_minutes));
    [short, (short * drift).sqrt(), drift]
}

/// The sum of the `states`, each times its coefficient in the expression.
#[inline(always)]
fn observe<V: SimdFloat>([short, long, a, b, drift, day]: State<V>, [cos, sin]: [V; 2]) -> V {
    a.mul_add(cos, short + long) + b.mul_add(sin, drift + day)
}

#[inline(always)]
fn get_lane<S: Simd, F: Element>(vector: F::Vector<S>, lane: usize) -> F {
    F::lanes(&F::store(vector))[lane]
}

/// Lane 0 is the filter. Lane `c + 1` has a slightly larger variance of component `c`. No other
/// lane is read, so the compiler omits the registers that hold only those.
#[pulp::with_simd(run_filter = arch())]
#[inline(always)]
fn run_filter_with<S: Simd, F: Element>(
    simd: S,
    process: &TimeProcess,
    precisions: &[f64],
    sds: &[f64],
    variances: [F; COMPONENT_COUNT],
) -> KalmanFilter<F> {
    let (zero, one) = (F::zero().splat(simd), F::one().splat(simd));
    // The usual square root would leave rounding errors that change the path of REML in `f32`.
    let difference_step = F::epsilon().cbrt();
    let mut lane_variances = [zero; COMPONENT_COUNT];
    for (component, vector) in lane_variances.iter_mut().enumerate() {
        let mut stored = F::store(variances[component].splat(simd));
        F::lanes_mut(&mut stored)[component + 1] =
            variances[component] * (F::one() + difference_step);
        *vector = F::load(simd, &stored);
    }
    let [point_variance, short, long, rhythm, drift, day] = lane_variances;
    let is_correlated = STATE_COMPONENTS.iter().any(|&component| variances[component] > F::zero());
    let mut steps: Vec<_> = process.steps.iter().map(FilterStep::cast::<F>).collect();
    let (mut determinants, mut differences) = (vec![F::one(); steps.len()], zero);
    // The lower triangle of the covariance of the states' predictions. With a constant for its
    // initial value, the compiler keeps it in scalars, which takes twice the time.
    let mut explained = [[std::hint::black_box(zero); STATE_COUNT]; STATE_COUNT];
    let inputs = precisions.iter().zip(sds);
    for ((step, (&precision, &sd)), slot) in steps.iter_mut().zip(inputs).zip(&mut determinants) {
        // The filter runs on the means divided by `sd`.
        let inverse_sd = F::from_f64(sd.recip());
        step.sd = F::from_f64(sd);
        let (mut variance, mut cross) = (point_variance, [zero; STATE_COUNT]);
        if is_correlated {
            let cos_sin = [step.cos_sin[0].splat(simd), step.cos_sin[1].splat(simd)];
            let prior_cross = [short, long, rhythm * cos_sin[0], rhythm * cos_sin[1], drift, day];
            cross = map_states!(i => {
                prior_cross[i] - observe(map_states!(j => explained[i.max(j)][i.min(j)]), cos_sin)
            });
            variance = variance + observe(cross, cos_sin);
        }
        let precision = zero.splat_like(precision * sd * sd);
        let inflation = variance.mul_add(precision, one);
        let innovation_precision = precision / inflation;
        if is_correlated {
            let decays = map_states!(i => step.decays[i].splat(simd));
            let decayed = map_states!(i => cross[i] * decays[i]);
            step.gains = map_states!(i => {
                let gain = decayed[i] * innovation_precision;
                map_states!(j => if j <= i {
                    let kept = explained[i][j] * decays[i] * decays[j];
                    explained[i][j] = gain.mul_add(decayed[j], kept);
                });
                get_lane::<S, F>(gain, 0) * inverse_sd
            });
        }
        let filter_precision = get_lane::<S, F>(innovation_precision, 0);
        step.scale = filter_precision.sqrt() * inverse_sd;
        let excess = variance - get_lane::<S, F>(variance, 0).splat(simd);
        // Twice the change in the log of the innovation's variance, by the trapezoidal rule.
        differences =
            excess.mul_add(innovation_precision + filter_precision.splat(simd), differences);
        *slot = get_lane::<S, F>(inflation, 0);
    }
    let step_size: f64 = difference_step.into();
    let traces = map_states!(c => Into::<f64>::into(get_lane::<S, F>(differences, c + 1)) / (2.0 * step_size));
    // One logarithm serves several time points, whose product cannot overflow.
    let multiply = |factors: &[F]| factors.iter().map(|&factor| factor.into()).product::<f64>();
    let log_determinant = determinants.chunks(16).map(|chunk| multiply(chunk).ln()).sum();
    KalmanFilter { steps, is_correlated, log_determinant, traces }
}

/// A pass of `L^-1` over a function of the time point in each SIMD lane.
pub struct Whitening<S: Simd, F: Element> {
    simd: S,
    /// Their predictions at the next time point.
    states: State<F::Vector<S>>,
}

impl<S: Simd, F: Element> Whitening<S, F> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { simd, states: [F::zero().splat(simd); _] }
    }

    /// The standardised innovations of `values`, which are those at the next time point.
    #[inline(always)]
    pub fn advance(&mut self, step: &FilterStep<F>, values: F::Vector<S>) -> F::Vector<S> {
        let (simd, [cos, sin]) = (self.simd, step.cos_sin);
        let predicted = observe(self.states, [cos.splat(simd), sin.splat(simd)]);
        let innovations = predicted.mul_add((-step.sd).splat(simd), values);
        self.states = map_states!(i => {
            let decayed = self.states[i] * step.decays[i].splat(simd);
            innovations.mul_add(step.gains[i].splat(simd), decayed)
        });
        innovations * step.scale.splat(simd)
    }
}

impl<F: Element> KalmanFilter<F> {
    /// Applies `L^-1` to each row of `rows`, which has a column for each time point.
    pub fn whiten(&self, rows: &mut BlockMatrix<F>) {
        whiten_rows(&self.steps, self.is_correlated, rows);
    }

    pub fn into_f32(self) -> KalmanFilter<f32> {
        let Self { steps, is_correlated, log_determinant, traces } = self;
        let steps = steps.into_iter().map(|step| step.cast()).collect();
        KalmanFilter { steps, is_correlated, log_determinant, traces }
    }
}

impl KalmanFilter<f32> {
    /// `x' S^-1 x` for each row `x` of `rows`.
    pub fn sum_whitened_squares(&self, rows: &BlockMatrix<f32>) -> Vec<f32> {
        sum_whitened_squares(self, rows)
    }

    /// Applies `L^-T` to each row, by the adjoint of the filter. With that result it returns a
    /// matrix of `x' C x`, for each of its rows `x` and the correlation matrix `C` of each component.
    pub fn whiten_transposed(&self, rows: &BlockMatrix<f32>) -> [BlockMatrix<f32>; 2] {
        whiten_rows_transposed(self, rows)
    }

    /// A row `K x` for each component's part `K` of the covariance, and `x` over the time points.
    pub fn multiply_covariances(&self, variances: ProcessVariances, x: &[f32]) -> BlockMatrix<f32> {
        multiply_covariances(&self.steps, variances, x)
    }
}

/// A forward pass sums the earlier time points, and a backward one the later.
#[pulp::with_simd(multiply_covariances = arch())]
#[inline(always)]
fn multiply_covariances_with<S: Simd>(
    _simd: S,
    steps: &[FilterStep<f32>],
    variances: ProcessVariances,
    x: &[f32],
) -> BlockMatrix<f32> {
    let get_loadings = |&FilterStep { cos_sin: [cos, sin], sd, .. }: &FilterStep<f32>| {
        [sd, sd, sd * cos, sd * sin, sd, sd]
    };
    let (mut earlier, mut later) = ([0.0; STATE_COUNT], [0.0; STATE_COUNT]);
    let mut products = BlockMatrix::<f32>::zeros(COMPONENT_COUNT, x.len());
    let columns = products.blocks_mut().next().expect("the components fit in one block");
    for ((step, &x), column) in steps.iter().zip(x).zip(&mut *columns) {
        let loadings = get_loadings(step);
        column.0[..STATE_COUNT].copy_from_slice(&earlier);
        earlier = map_states!(i => (earlier[i] + loadings[i] * x) * step.decays[i]);
    }
    for ((step, &x), column) in steps.iter().zip(x).zip(columns).rev() {
        let loadings = get_loadings(step);
        later = map_states!(i => later[i] * step.decays[i] + loadings[i] * x);
        let [short, long, a, b, drift, day] =
            map_states!(i => loadings[i] * (column.0[i] + later[i]));
        for (component, sum) in
            [step.sd * step.sd * x, short, long, a + b, drift, day].into_iter().enumerate()
        {
            column.0[component] = variances[component] as f32 * sum;
        }
    }
    products
}

#[pulp::with_simd(whiten_rows = arch())]
#[inline(always)]
fn whiten_rows_with<S: Simd, F: Element>(
    simd: S,
    steps: &[FilterStep<F>],
    is_correlated: bool,
    rows: &mut BlockMatrix<F>,
) {
    for block in rows.blocks_mut() {
        let columns = block.iter_mut().zip(steps);
        if is_correlated {
            let mut whitening = Whitening::new(simd);
            for (column, step) in columns {
                *column = F::store(whitening.advance(step, F::load(simd, column)));
            }
        } else {
            for (column, step) in columns {
                *column = F::store(F::load(simd, column) * step.scale.splat(simd));
            }
        }
    }
}

#[pulp::with_simd(sum_whitened_squares = arch())]
#[inline(always)]
fn sum_whitened_squares_with<S: Simd>(
    simd: S,
    filter: &KalmanFilter<f32>,
    rows: &BlockMatrix<f32>,
) -> Vec<f32> {
    rows.reduce_blocks(
        #[inline(always)]
        |block| {
            let (mut whitening, mut sums) = (Whitening::new(simd), F32x16::splat(simd, 0.0));
            for (column, step) in block.iter().zip(&filter.steps) {
                let innovations = whitening.advance(step, F32x16::load(simd, column));
                sums = innovations.mul_add(innovations, sums);
            }
            sums.store()
        },
    )
}

/// A state of the adjoint is the sum of the later results, each times its correlation with the
/// current one. So the products of the states and the results are the off-diagonal half of `x' C x`.
#[pulp::with_simd(whiten_rows_transposed = arch())]
#[inline(always)]
fn whiten_rows_transposed_with<S: Simd>(
    simd: S,
    filter: &KalmanFilter<f32>,
    rows: &BlockMatrix<f32>,
) -> [BlockMatrix<f32>; 2] {
    let mut results = rows.clone();
    let mut forms = BlockMatrix::<f32>::zeros(rows.nrows(), COMPONENT_COUNT);
    let zero = F32x16::splat(simd, 0.0);
    for (block, forms) in results.blocks_mut().zip(forms.blocks_mut()) {
        let (mut states, mut squares) = ([zero; STATE_COUNT], zero);
        let mut cross_products = [zero; COMPONENT_COUNT];
        for (column, step) in block.iter_mut().zip(&filter.steps).rev() {
            let [a, b, c, d, e, f] = map_states!(i => (-step.gains[i]).splat(simd));
            let [short, long, first, second, drift, day] = states;
            let scaled = F32x16::load(simd, column) * step.scale.splat(simd);
            let result = long.mul_add(b, short.mul_add(a, day.mul_add(f, scaled)))
                + second.mul_add(d, first.mul_add(c, drift * e));
            *column = result.store();
            let result = result * step.sd.splat(simd);

            let [short, long, first, second, drift, day] =
                map_states!(i => states[i] * step.decays[i].splat(simd));
            let [cos, sin] = [step.cos_sin[0].splat(simd), step.cos_sin[1].splat(simd)];
            let later_sums = [short, long, first.mul_add(cos, second * sin), drift, day];
            for (product, sum) in cross_products[1..].iter_mut().zip(later_sums) {
                *product = result.mul_add(sum, *product);
            }
            squares = result.mul_add(result, squares);
            let (first, second) = (result.mul_add(cos, first), result.mul_add(sin, second));
            states = [short + result, long + result, first, second, drift + result, day + result];
        }
        for (form, product) in forms.iter_mut().zip(cross_products) {
            *form = (squares + product + product).store();
        }
    }
    [results, forms]
}

#[cfg(test)]
mod tests;
