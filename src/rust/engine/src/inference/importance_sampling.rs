//! Incremental mixture importance sampling (Raftery and Bao 2010) of the points of a response space.
//!
//! The first points are an even sample of the prior, which is the same for all genes. Each round
//! then centres kernels on the points of highest weight, where the sample is too sparse, and draws
//! from them. A point's weight is its likelihood over the density of all that has been drawn from:
//!
//! ```text
//! weight(x) = likelihood(x) / (prior_count + sum_k draw_count kernel_k(x))
//! ```
//!
//! A kernel is a product of wrapped Cauchy distributions, one for each coordinate. So it needs no
//! truncation, its tails reach other modes, and its density is a rational function.

use std::f64::consts::TAU;

use faer::c64;
use pulp::Simd;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::UnitCircle;

use super::response_space::Point;
use crate::model::response::Parameter;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::{F32x16, SimdFloat, arch};
use crate::numeric::vector::{normalise_logs, sum_of_squares};
use crate::settings::define_settings;

define_settings! {
    /// They affect the efficiency, and not the limit of the sample.
    struct ImportanceSettings {
        /// The points of the prior. Each costs a gene about a quarter of a draw from a kernel.
        prior_count: usize = 1024,
        /// The kernels of a round.
        kernel_count: usize = 16,
        /// The rounds that use up the iterations. Each narrows the sample several times over.
        max_round_count: usize = 24,
        /// The points of highest weight among which a kernel has its neighbours.
        elite_count: usize = 64,
        /// The neighbours whose spread gives a kernel's widths.
        neighbour_count: usize = 12,
        /// A kernel's width, relative to that spread or to the previous kernel at the same point. A point that
        /// keeps its weight is in a mode that is narrower than its kernels.
        width_ratio: f64 = 0.7,
        /// The probability that a draw has the other sign than its kernel's centre, and likewise
        /// that it gains or loses the gate.
        flip_probability: f64 = 0.15,
        /// Sampling stops at an effective sample size of this proportion of the iterations.
        target_efficiency: f64 = 0.02,
    }
}

const DIMENSION: usize = Parameter::COUNT;
/// The coordinates before those of the gate.
const UNGATED_DIMENSION: usize = Parameter::GatePhase.index();
/// The least width of a kernel, in radians. `f32` resolves its density.
const MIN_KERNEL_WIDTH: f64 = 1e-3;

/// A point, with each coordinate as an angle on the complex unit circle.
#[derive(Clone, Copy)]
struct CirclePoint {
    angles: [c64; DIMENSION],
    /// Whether it is positive, and whether it is gated.
    flags: [bool; 2],
}

impl CirclePoint {
    fn new(point: &Point) -> Self {
        let to_angle = |coordinate: f64| {
            let (sin, cos) = (TAU * (coordinate - 0.5)).sin_cos();
            c64::new(cos, sin)
        };
        Self { angles: point.coordinates.map(to_angle), flags: [point.is_positive, point.is_gated] }
    }

    fn to_point(self) -> Point {
        let [is_positive, is_gated] = self.flags;
        let coordinates =
            self.angles.map(|z| f64::from(f32::atan2(z.im as f32, z.re as f32)) / TAU + 0.5);
        Point { coordinates, is_positive, is_gated }
    }

    fn count_active_coordinates(&self) -> usize {
        if self.flags[1] { DIMENSION } else { UNGATED_DIMENSION }
    }
}

/// Points x features: the real and imaginary part of each angle, and then each flag as 1 or -1.
fn tabulate_features(points: &[CirclePoint]) -> BlockMatrix<f32> {
    let mut features = BlockMatrix::zeros(points.len(), 2 * DIMENSION + 2);
    for (row, point) in points.iter().enumerate() {
        let parts = point.angles.iter().flat_map(|angle| [angle.re as f32, angle.im as f32]);
        features.set_row(row, parts.chain(point.flags.map(to_unit)));
    }
    features
}

fn to_unit(flag: bool) -> f32 {
    if flag { 1.0 } else { -1.0 }
}

/// In each coordinate, the density at `z` is `(1 - |a|²) / |z - a|²`, for a *pole* `a` in the unit disc.
struct Kernel {
    poles: [c64; DIMENSION],
    flags: [bool; 2],
}

impl Kernel {
    /// The width in each coordinate is `scale` times the spread of the nearest of `elite` about `centre`.
    /// `spreads` are the circular variances of `elite`, which standardise the distances.
    fn new(
        centre: &CirclePoint,
        elite: &[CirclePoint],
        spreads: &[f64; DIMENSION],
        scale: f64,
    ) -> Self {
        let active_count = centre.count_active_coordinates();
        let get_square =
            |point: &CirclePoint, i: usize| (point.angles[i] - centre.angles[i]).norm_sqr();
        let measure_distance = |point: &CirclePoint| {
            let distance: f64 = (0..active_count).map(|i| get_square(point, i) / spreads[i]).sum();
            (point.flags[1] != centre.flags[1], distance.to_bits())
        };
        let mut neighbours: Vec<_> = elite.iter().map(measure_distance).zip(0..).collect();
        // The centre is its own nearest neighbour.
        neighbours.select_nth_unstable(SETTINGS.neighbour_count);
        let compute_pole = |i: usize| {
            let nearest = neighbours[..=SETTINGS.neighbour_count].iter();
            let sum: f64 = nearest.map(|&(_, index)| get_square(&elite[index], i)).sum();
            // Uniform neighbours have a mean square of 2, and a width of 1 gives a uniform kernel.
            let width = scale * (sum / (2 * SETTINGS.neighbour_count) as f64).sqrt();
            centre.angles[i]
                * if i < active_count { 1.0 - width.clamp(MIN_KERNEL_WIDTH, 1.0) } else { 0.0 }
        };
        Self { poles: std::array::from_fn(compute_pole), flags: centre.flags }
    }

    /// A Möbius transformation of uniform angles.
    fn draw_point(&self, rng: &mut Xoshiro256PlusPlus) -> CirclePoint {
        let angles = self.poles.map(|pole| {
            let [cos, sin] = rng.sample(UnitCircle);
            let uniform = c64::new(cos, sin);
            (uniform + pole) / (pole.conj() * uniform + 1.0)
        });
        let flags = self.flags.map(|flag| flag != rng.random_bool(SETTINGS.flip_probability));
        CirclePoint { angles, flags }
    }
}

/// For each row of `features`, the sum of the densities of `kernels`, relative to the prior.
#[pulp::with_simd(sum_densities = arch())]
#[inline(always)]
fn sum_densities_with<S: Simd>(
    simd: S,
    features: &BlockMatrix<f32>,
    kernels: &[Kernel],
) -> Vec<f32> {
    let one = F32x16::splat(simd, 1.0);
    let flag_weight = 1.0 - 2.0 * SETTINGS.flip_probability as f32;
    let round_kernel = |Kernel { poles, flags }: &Kernel| {
        let normaliser: f64 = poles.iter().map(|pole| 1.0 - pole.norm_sqr()).product();
        let parts = poles.map(|pole| [pole.re as f32, pole.im as f32]);
        (normaliser.recip() as f32, parts, flags.map(|flag| flag_weight * to_unit(flag)))
    };
    let kernels: Vec<_> = kernels.iter().map(round_kernel).collect();
    features.reduce_blocks(
        #[inline(always)]
        |block| {
            let block: &[_; 2 * DIMENSION + 2] = block.as_array().expect("a row has all features");
            let mut sum = F32x16::splat(simd, 0.0);
            for (scale, poles, flags) in &kernels {
                let (mut numerator, mut denominator) = (one, F32x16::splat(simd, *scale));
                for (i, &[re, im]) in poles.iter().enumerate() {
                    let x = F32x16::load(simd, &block[2 * i]) - F32x16::splat(simd, re);
                    let y = F32x16::load(simd, &block[2 * i + 1]) - F32x16::splat(simd, im);
                    denominator = denominator * x.mul_add(x, y * y);
                }
                for (values, &flag) in block[2 * DIMENSION..].iter().zip(flags) {
                    let values = F32x16::load(simd, values);
                    numerator = numerator * values.mul_add(F32x16::splat(simd, flag), one);
                }
                sum = sum + numerator / denominator;
            }
            sum.store()
        },
    )
}

/// The first points of every sample.
pub struct PriorSample {
    points: Vec<CirclePoint>,
    features: BlockMatrix<f32>,
}

impl PriorSample {
    /// A Kronecker sequence, which is more even than a random sample.
    pub fn new() -> Self {
        let steps = [2.0, 3.0, 5.0, 7.0, 11.0, 13.0].map(f64::sqrt);
        let make_point = |index: usize| Point {
            coordinates: steps.map(|step| (step * (index as f64 + 0.5)).fract()),
            is_positive: index % 2 == 1,
            is_gated: index / 2 % 2 == 1,
        };
        let points = (0..SETTINGS.prior_count).map(|index| CirclePoint::new(&make_point(index)));
        let points: Vec<_> = points.collect();
        Self { features: tabulate_features(&points), points }
    }

    pub fn list_points(&self) -> impl Iterator<Item = Point> {
        self.points.iter().map(|point| point.to_point())
    }

    /// The normalised weight of each point. `deviances` has those of the prior's points, and gains
    /// those of `start` and of up to about `iteration_count` draws, from `evaluate`. A likelihood of 0
    /// is an infinite deviance. `start` marks a mode that may be too narrow to find.
    pub fn sample_posterior(
        &self,
        deviances: &mut Vec<f64>,
        start: &Point,
        iteration_count: usize,
        rng: &mut Xoshiro256PlusPlus,
        mut evaluate: impl FnMut(&[Point]) -> Vec<f64>,
    ) -> Vec<f64> {
        let ImportanceSettings { prior_count, kernel_count, max_round_count, .. } = SETTINGS;
        let draw_count = iteration_count.div_ceil(max_round_count * kernel_count);
        let (mut points, mut kernels) = (self.points.clone(), Vec::new());
        let (mut batches, mut width_scales) = (Vec::new(), Vec::new());
        let mut densities = vec![0.0; prior_count];
        let mut new_points = vec![CirclePoint::new(start)];
        loop {
            deviances.extend(evaluate(&Vec::from_iter(new_points.iter().map(|p| p.to_point()))));
            let features = tabulate_features(&new_points);
            densities.extend(sum_densities(&features, &kernels));
            batches.push(features);
            points.append(&mut new_points);
            width_scales.resize(points.len(), 1.0);

            let compute_log_weight = |(deviance, density): (&f64, &f32)| {
                -deviance / 2.0 - f64::from((prior_count as f32 + draw_count as f32 * density).ln())
            };
            let log_weights: Vec<_> =
                deviances.iter().zip(&densities).map(compute_log_weight).collect();
            let weights = normalise_logs(log_weights.iter().copied());
            let effective_size = sum_of_squares(&weights).recip();
            if effective_size >= SETTINGS.target_efficiency * iteration_count as f64
                || kernels.len() == max_round_count * kernel_count
            {
                return weights;
            }

            let new_kernels = build_kernels(&points, log_weights, &mut width_scales);
            let old_batches = std::iter::once(&self.features).chain(&batches);
            let added = old_batches.flat_map(|features| sum_densities(features, &new_kernels));
            densities.iter_mut().zip(added).for_each(|(density, added)| *density += added);
            for kernel in new_kernels {
                new_points.extend((0..draw_count).map(|_| kernel.draw_point(rng)));
                kernels.push(kernel);
            }
        }
    }
}

/// The kernels of one round, at those of `points` that have the highest `log_weights`. It lowers the
/// `width_scales` of those points.
fn build_kernels(
    points: &[CirclePoint],
    log_weights: Vec<f64>,
    width_scales: &mut [f64],
) -> Vec<Kernel> {
    let mut ranked: Vec<_> = log_weights.into_iter().zip(0..).collect();
    let compare = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    let (ranked, ..) = ranked.select_nth_unstable_by(SETTINGS.elite_count, compare);
    ranked.sort_unstable_by(compare);
    let elite: Vec<_> = ranked.iter().map(|&(_, index)| points[index]).collect();
    let spreads = std::array::from_fn(|i| {
        let mean = elite.iter().map(|point| point.angles[i]).sum::<c64>() / elite.len() as f64;
        (1.0 - mean.norm_sqr()).max(f64::EPSILON)
    });
    let build_kernel = |&(_, index): &(f64, usize)| {
        width_scales[index] *= SETTINGS.width_ratio;
        Kernel::new(&points[index], &elite, &spreads, width_scales[index])
    };
    ranked[..SETTINGS.kernel_count].iter().map(build_kernel).collect()
}

#[cfg(test)]
mod tests;
