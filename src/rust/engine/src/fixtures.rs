//! Seeded test data, and reference implementations that use none of the engine's algorithms.

pub mod mixed_model;

use std::f64::consts::{SQRT_2, TAU};
use std::sync::Arc;

use faer::linalg::solvers::SolveLstsq;
use faer::{Col, Mat};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::regression::context::RegressionContext;
use crate::regression::gene::StandardisedGene;
use crate::search::context::SearchContext;
use crate::{
    Gate, GridSpec, LinearModel, PredictionInput, PredictionLimits, PredictionType, Progress,
    ResponseParams, Sample, Standardiser, Stimulus, TimePoint, TrainingData, Weather,
};

/// Runs `$body` with `$simd` bound to each instruction set that this machine supports.
macro_rules! for_each_instruction_set {
    (|$simd:ident| $body:block) => {{
        let $simd = pulp::Scalar;
        $body
        #[cfg(target_arch = "x86_64")]
        if let Some($simd) = pulp::x86::V3::try_new() $body
        #[cfg(target_arch = "x86_64")]
        if let Some($simd) = pulp::x86::V4::try_new() $body
        #[cfg(target_arch = "aarch64")]
        if let Some($simd) = pulp::aarch64::Neon::try_new() $body
    }};
}

pub(crate) use for_each_instruction_set;

pub type Rng = Xoshiro256PlusPlus;

pub fn make_rng(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

pub fn draw_normals(rng: &mut Rng, count: usize) -> Vec<f64> {
    (0..count).map(|_| rng.sample(StandardNormal)).collect()
}

/// Weights from 0 to 3, of which about a tenth are 0.
pub fn draw_weights(rng: &mut Rng, count: usize) -> Vec<f64> {
    (0..count).map(|_| rng.random_range(-0.3..3.0_f64).max(0.0)).collect()
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let is_close = (actual - expected).abs() <= tolerance || (actual.is_nan() && expected.is_nan());
    assert!(is_close, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_all_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (&actual, &expected) in actual.iter().zip(expected) {
        assert_close(actual, expected, tolerance);
    }
}

pub fn as_slices(columns: &[Vec<f64>]) -> Vec<&[f64]> {
    columns.iter().map(Vec::as_slice).collect()
}

pub struct ReferenceFit {
    pub coefficients: Vec<f64>,
    pub residuals: Vec<f64>,
    pub rss: f64,
}

/// Weighted least squares by a QR decomposition.
pub fn fit_by_qr(columns: &[impl AsRef<[f64]>], outcome: &[f64], weights: &[f64]) -> ReferenceFit {
    let x = Mat::from_fn(outcome.len(), columns.len(), |i, j| columns[j].as_ref()[i]);
    let scaled_x = Mat::from_fn(x.nrows(), x.ncols(), |i, j| weights[i].sqrt() * x[(i, j)]);
    let scaled_y = Col::from_fn(x.nrows(), |i| weights[i].sqrt() * outcome[i]);
    let coefficients = scaled_x.qr().solve_lstsq(&scaled_y);
    let fitted = &x * &coefficients;
    let residuals: Vec<_> = outcome.iter().zip(fitted.iter()).map(|(y, fit)| y - fit).collect();
    let rss = residuals.iter().zip(weights).map(|(e, w)| w * e * e).sum();
    ReferenceFit { coefficients: coefficients.iter().copied().collect(), residuals, rss }
}

/// Equation 12, literally.
pub fn compute_reference_gate(gate: Gate, minute: f64) -> f64 {
    if gate == Gate::OPEN {
        return 1.0;
    }
    let curve = |cosine: f64| (gate.log_steepness.exp() * (cosine - gate.threshold)).tanh();
    let cosine = (TAU * (minute - gate.phase) / 1440.0).cos();
    (curve(cosine) - curve(-1.0)) / (curve(1.0) - curve(-1.0))
}

/// Equations 10 and 11, literally.
pub fn compute_reference_stimulus(stimulus: Stimulus, standardised_reading: f64) -> f64 {
    let Stimulus { sign, log_steepness, threshold } = stimulus;
    let curve = (log_steepness.exp() * (sign * standardised_reading - threshold)).tanh();
    curve.max(0.0) * ((-2.0 * log_steepness).exp() + 1.0).sqrt()
}

/// A response with a period of whole hours, up to two days.
pub fn draw_response(rng: &mut Rng) -> ResponseParams {
    ResponseParams {
        factor: rng.random_range(0..2),
        period: 60.0 * f64::from(rng.random_range(1..=48)),
        stimulus: Stimulus {
            sign: if rng.random() { 1.0 } else { -1.0 },
            log_steepness: rng.random_range(-2.0..2.5),
            threshold: rng.random_range(-1.0..0.5),
        },
        gate: Gate {
            phase: f64::from(rng.random_range(0..1440)),
            log_steepness: rng.random_range(-1.0..2.5),
            threshold: rng.random_range(-0.9..0.5),
        },
    }
}

pub const AGE_STANDARDISER: Standardiser = Standardiser { mean: 45.0, sd: 8.0 };
pub const FACTOR_STANDARDISERS: [Standardiser; 2] =
    [Standardiser { mean: 20.0, sd: 5.0 }, Standardiser { mean: 60.0, sd: 12.0 }];

/// Thirty days of two weather factors, and samples from the fourth day on.
pub struct TestStudy {
    pub series: Vec<Vec<f64>>,
    pub data_step: usize,
    pub time_step: usize,
    /// In the design's order, with three genotypes, and with replicates at a third of the times.
    pub samples: Vec<Sample>,
}

impl TestStudy {
    pub fn new(seed: u64) -> Self {
        Self::with_steps(seed, 10, 10)
    }

    pub fn with_steps(seed: u64, data_step: usize, time_step: usize) -> Self {
        let rng = &mut make_rng(seed);
        let row_count = 30 * 1440 / data_step;
        // A daily cycle, plus an AR(1) process with a memory of six hours.
        let ar_coefficient = (-(data_step as f64) / 360.0).exp();
        let mut simulate_factor = |Standardiser { mean, sd }| {
            let mut anomaly = 0.0;
            let to_reading = |(row, innovation): (usize, f64)| {
                anomaly =
                    ar_coefficient * anomaly + (1.0 - ar_coefficient.powi(2)).sqrt() * innovation;
                mean + sd * (0.9 * anomaly - 0.6 * (TAU * (row * data_step) as f64 / 1440.0).cos())
            };
            draw_normals(rng, row_count).into_iter().enumerate().map(to_reading).collect()
        };
        let series = FACTOR_STANDARDISERS.map(&mut simulate_factor).to_vec();
        let mut samples = Vec::new();
        for index in 0..90 {
            let row = rng.random_range(3 * 1440 / data_step..row_count);
            let (day, minute_of_day) = (row * data_step / 1440, row * data_step % 1440);
            for replicate in 0..if index % 3 == 0 { 3 } else { 1 } {
                let genotype = (index / 3 + replicate / 2) % 3;
                samples.push(Sample {
                    time_point: TimePoint { weather_index: row as i64, minute_of_day },
                    age: 30.0 + day as f64,
                    genotype_indicators: vec![f64::from(genotype == 1), f64::from(genotype == 2)],
                    day_index: day,
                    date: Some(18_400.0 + (row * data_step) as f64 / 1440.0),
                    ..Sample::default()
                });
            }
        }
        samples.sort_by(|a, b| a.partial_cmp(b).unwrap());
        Self { series, data_step, time_step, samples }
    }

    pub fn to_weather(&self) -> Weather {
        Weather::new(&as_slices(&self.series), self.data_step, self.time_step)
    }

    pub fn to_training_data(&self) -> TrainingData {
        TrainingData {
            samples: self.samples.clone(),
            weather: self.to_weather(),
            age_standardiser: AGE_STANDARDISER,
            factor_standardisers: FACTOR_STANDARDISERS.to_vec(),
        }
    }

    pub fn to_regression_context(&self) -> RegressionContext {
        RegressionContext::new(self.to_training_data())
    }

    pub fn to_search_context(&self) -> SearchContext {
        SearchContext::new(Arc::new(self.to_regression_context()), 0.0)
    }

    /// The engine's prediction for the samples.
    pub fn predict(&self, model: &LinearModel, prediction_type: PredictionType) -> Vec<f64> {
        self.run_prediction(prediction_type, |input, output| {
            crate::predict(std::slice::from_ref(model), input, output)
        })
    }

    pub fn run_prediction(
        &self,
        prediction_type: PredictionType,
        fill_column: impl FnOnce(PredictionInput, &mut [f64]) -> Result<(), crate::Cancelled>,
    ) -> Vec<f64> {
        let (samples, weather, progress) = (&self.samples, &self.to_weather(), Progress::default());
        let mut output = vec![0.0; samples.len()];
        let input =
            PredictionInput { samples, weather, prediction_type, progress: progress.handle() };
        fill_column(input, &mut output).unwrap();
        output
    }

    /// The standardised readings in the `period` before `sample`, each with its minute.
    pub fn list_window(&self, sample: &Sample, factor: usize, period: f64) -> Vec<(f64, f64)> {
        let start = sample.time_point.weather_index as usize * self.data_step - period as usize;
        let to_reading = |minute: usize| {
            let Standardiser { mean, sd } = FACTOR_STANDARDISERS[factor];
            ((self.series[factor][minute / self.data_step] - mean) / sd, minute as f64)
        };
        (start..start + period as usize).step_by(self.time_step).map(to_reading).collect()
    }

    /// The mean of gate times stimulus over each sample's window, one reading at a time.
    pub fn compute_reference_responses(&self, response: &ResponseParams) -> Vec<f64> {
        let compute_response = |sample| {
            let window = self.list_window(sample, response.factor, response.period);
            let products = window.into_iter().map(|(reading, minute)| {
                compute_reference_stimulus(response.stimulus, reading)
                    * compute_reference_gate(response.gate, minute)
            });
            products.sum::<f64>() * self.time_step as f64 / response.period
        };
        self.samples.iter().map(compute_response).collect()
    }

    /// The columns of the nine released coefficients, and that of the third genotype.
    pub fn build_reference_columns(&self, response: &ResponseParams) -> Vec<Vec<f64>> {
        let responses = self.compute_reference_responses(response);
        let build_row = |(sample, r): (&Sample, f64)| {
            let d = (sample.age - AGE_STANDARDISER.mean) / AGE_STANDARDISER.sd;
            let angle = TAU * sample.time_point.minute_of_day as f64 / 1440.0;
            let (cos, sin) = (SQRT_2 * angle.cos(), SQRT_2 * angle.sin());
            let genotypes = &sample.genotype_indicators;
            [1.0, d, genotypes[0], cos, sin, d * cos, d * sin, r, d * r, genotypes[1]]
        };
        let rows: Vec<_> = self.samples.iter().zip(responses).map(build_row).collect();
        (0..10).map(|j| rows.iter().map(|row| row[j]).collect()).collect()
    }

    /// The reference columns times `coefficients`, plus Gaussian noise.
    pub fn simulate_expression(
        &self,
        response: &ResponseParams,
        coefficients: &[f64],
        noise_sd: f64,
        rng: &mut Rng,
    ) -> Vec<f64> {
        let columns = self.build_reference_columns(response);
        let predict =
            |i: usize| columns.iter().zip(coefficients).map(|(x, b)| x[i] * b).sum::<f64>();
        let noise = draw_normals(rng, self.samples.len());
        noise.into_iter().enumerate().map(|(i, error)| predict(i) + noise_sd * error).collect()
    }

    /// A gene with every released term, under `weights` or under equal weights.
    pub fn simulate_gene(
        &self,
        response: &ResponseParams,
        weights: Option<Vec<f64>>,
        rng: &mut Rng,
    ) -> StandardisedGene {
        let values = self.simulate_expression(response, &COEFFICIENTS, 0.3, rng);
        StandardisedGene::from_values(values, weights.unwrap_or(vec![1.0; self.samples.len()]))
            .unwrap()
    }
}

/// In the order of [`TestStudy::build_reference_columns`]. All differ, so a permutation shows.
pub const COEFFICIENTS: [f64; 10] = [5.0, 0.8, 0.5, 0.6, -0.4, 0.2, 0.1, 3.0, -0.7, -0.9];

/// A response that is well estimable in every [`TestStudy`], and is not on the test grid.
pub const TRUE_RESPONSE: ResponseParams = ResponseParams {
    factor: 1,
    period: 420.0,
    stimulus: Stimulus { sign: 1.0, log_steepness: 0.0, threshold: -0.3 },
    gate: Gate { phase: 800.0, log_steepness: 0.5, threshold: -0.5 },
};

/// A grid of 1,152 points.
pub fn make_grid_spec(factor: usize) -> GridSpec {
    let Standardiser { mean, sd } = FACTOR_STANDARDISERS[factor];
    GridSpec {
        periods: vec![60.0, 300.0, 1440.0],
        log_steepnesses: vec![-1.0, 2.0],
        thresholds: [-1.0, -0.5, 0.0, 0.5, 1.0, 1.5].map(|z| mean + z * sd).to_vec(),
        gate_phases: vec![0.0, 360.0, 720.0, 1080.0],
        gate_log_steepnesses: vec![0.0, 2.0],
        gate_thresholds: vec![-0.8, 0.2],
    }
}

/// The model of [`COEFFICIENTS`] and [`TRUE_RESPONSE`], without limits.
pub fn make_true_model() -> LinearModel {
    LinearModel {
        coefficients: COEFFICIENTS.to_vec(),
        age_standardiser: AGE_STANDARDISER,
        response: Some((TRUE_RESPONSE, FACTOR_STANDARDISERS[TRUE_RESPONSE.factor])),
        limits: PredictionLimits::UNBOUNDED,
    }
}

/// Profiles of mean 0 and norm 1. Gene `i` is the pattern `i % cluster_count`, plus noise.
pub fn draw_profiles(
    seed: u64,
    gene_count: usize,
    cluster_count: usize,
    noise_sd: f64,
) -> Vec<Vec<f64>> {
    const SAMPLE_COUNT: usize = 25;
    let rng = &mut make_rng(seed);
    let patterns: Vec<_> = (0..cluster_count).map(|_| draw_normals(rng, SAMPLE_COUNT)).collect();
    let draw_profile = |pattern: &Vec<f64>| {
        let noise = draw_normals(rng, SAMPLE_COUNT);
        let values: Vec<_> =
            pattern.iter().zip(noise).map(|(x, error)| x + noise_sd * error).collect();
        let mean = values.iter().sum::<f64>() / SAMPLE_COUNT as f64;
        let norm = values.iter().map(|x| (x - mean).powi(2)).sum::<f64>().sqrt();
        values.iter().map(|x| (x - mean) / norm).collect()
    };
    patterns.iter().cycle().take(gene_count).map(draw_profile).collect()
}
