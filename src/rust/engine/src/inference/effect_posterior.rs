//! The marginal likelihood of a response in the mixed model, and the posterior of its coefficients.
//!
//! A response `r` enters the model as the columns `m_j r`, where the *modifiers* `m_j` are 1, and
//! any of the age and the centred indicators of the genotypes. With the generalised products `G` of
//! those columns, their scores `s` (see `regression::mixed::products`), and the diagonal ridge `l`
//! that the coefficients' normal prior implies, the response leaves the fraction
//! `f = 1 - s' (G + l)^-1 s` of the residual sum of squares, which has `df` degrees of freedom.
//!
//! The variances are estimated beside the model's own response, which leaves `f0`. The noise that
//! resembles a response has only `v` of those degrees of freedom (Satterthwaite's), so its sum of
//! squares is `g = f0 v / df + f - f0`. Its variance and the coefficients integrate to
//!
//! ```text
//! deviance(r) = v ln g + ln|I + l^-1 G|
//! ```
//!
//! Below `f0`, where `g` could vanish, the first term continues as `df ln f`, with the same slope.
//! Given `r`, the coefficients have a multivariate t distribution on `v` degrees of freedom. The
//! prior is proper, so a response that few samples saw needs no check of estimability.

use pulp::Simd;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{ChiSquared, StandardNormal};

use crate::model::response::ResponseParams;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::{AlignedF32x16, F32_LANES, F32x16, SimdFloat, arch, as_flattened};
use crate::numeric::vector::sum_of_squares;
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::kalman::Whitening;
use crate::regression::mixed::products::ModifierProjections;
use crate::regression::mixed::reml::MixedFit;
use crate::search::context::{SearchContext, Workspace};
use crate::search::objective::fill_response_values;
use crate::search::prefix_sums::Resolution;
use crate::settings::define_settings;

define_settings! {
    struct EffectPosteriorSettings {
        /// The prior variance of a weather term, relative to the gene's variance. It excludes only
        /// terms that the other effects would have to cancel.
        prior_variance: f64 = 1.0,
        /// In standard deviations: about the range of a normal sample. The prior takes the standard
        /// deviation of `r` as at least its range over this, so a rare stimulus gets no huge effect.
        max_range_sds: f64 = 5.0,
        /// The least `1 - R²`. Below it, the `f32` rounding of the response dominates.
        min_residual_fraction: f64 = 1e-4,
        /// The least range of `r`, which is of order 1, that `f32` resolves.
        min_response_range: f64 = 1e-3,
    }
}

/// One draw from the posterior of a gene's response.
#[derive(Clone, Debug)]
pub struct Draw {
    pub response: ResponseParams,
    /// For each modifier, in units of expression. The first is the coefficient of `r` at the mean
    /// age and the mean genotype.
    pub coefficients: Vec<f64>,
    /// The first coefficient times the range of `r` over the samples. It is positive if the
    /// expression rises with the factor, on either side of the threshold.
    pub effect: f64,
    /// The variance of the weather terms over the samples, as a proportion of the gene's.
    pub variance_explained: f64,
}

/// Some responses at each time point. They do not depend on a gene.
pub struct ResponseValues {
    /// Responses x time points, less each response's mean. The modifiers are fixed effects, so the
    /// centring changes only the rounding errors.
    pub centred: BlockMatrix<f32>,
    /// Those means, as one column.
    means: BlockMatrix<f32>,
}

impl ResponseValues {
    pub fn new(
        context: &SearchContext,
        responses: &[ResponseParams],
        workspace: &mut Workspace,
    ) -> Self {
        compute_values(context, responses, workspace)
    }
}

/// The posterior of the coefficients of one response, on the standardised scale. A symmetric or
/// triangular matrix is its lower triangle, row by row.
#[derive(Default)]
pub struct ConditionalPosterior {
    /// The Cholesky factor `L` of `G + l`.
    lower: Vec<f64>,
    /// `L^-1 s`.
    scores: Vec<f64>,
    /// `f`.
    residual_fraction: f64,
    /// The range of `r` over the observed samples.
    range: f64,
    /// The unweighted covariances of the columns over the observed samples.
    covariances: Vec<f64>,
}

/// What the posterior takes from the fit with the model's own response.
pub struct OwnFit {
    pub values: ResponseValues,
    pub error_variance: f64,
    /// Satterthwaite's degrees of freedom of the response's coefficient.
    pub effective_df: f64,
}

pub struct EffectPosterior<'a> {
    gene: &'a StandardisedGene,
    /// The fit without the response.
    null_fit: &'a MixedFit,
    modifiers: Vec<ModifierProjections>,
    /// For each modifier, its ridge for an `r` of variance 1.
    ridges: Vec<f64>,
    /// For each pair of modifiers and time point: the weighted product of their deviations from
    /// their means.
    within_products: Vec<Vec<f32>>,
    /// For each pair of modifiers and time point: the sum of their product over the observed samples,
    /// divided by their total count. The first modifier is 1, so its pairs hold the plain sums.
    sample_products: Vec<Vec<f32>>,
    /// Unweighted, on the standardised scale.
    gene_variance: f64,
    /// `v`.
    effective_df: f64,
    /// `f0`.
    own_fraction: f64,
    /// For each response that was evaluated: its range, `s`, `G` and its columns' covariances.
    statistics: Vec<f32>,
}

impl<'a> EffectPosterior<'a> {
    /// `null_fit` is of `data`, whose fixed effects include each of `modifiers` and no column of the
    /// response. The first modifier is 1.
    pub fn new(
        gene: &'a StandardisedGene,
        data: &MixedData,
        null_fit: &'a MixedFit,
        modifiers: &[Vec<f64>],
        own_fit: &OwnFit,
    ) -> Self {
        let ranges = &data.design.time_point_ranges;
        let project = |values: &Vec<f64>| ModifierProjections::new(data, null_fit, values);
        let projections: Vec<_> = modifiers.iter().map(project).collect();
        let count = gene.sample_count as f64;
        let tabulate = |get_term: &dyn Fn([usize; 2], usize, usize) -> f64| {
            let sum_samples = |pair, time: usize| {
                let observed = ranges[time].clone().filter(|&i| gene.weights[i] > 0.0);
                observed.map(|i| get_term(pair, time, i)).sum::<f64>() as f32
            };
            let tabulate_pair = |pair| (0..ranges.len()).map(|t| sum_samples(pair, t)).collect();
            list_pairs(modifiers.len()).map(tabulate_pair).collect()
        };
        let within_products = tabulate(&|pair, time, i| {
            let deviations = pair.map(|j| modifiers[j][i] - projections[j].moments[time][0]);
            data.weights[i] * deviations[0] * deviations[1]
        });
        let observed = || gene.values.iter().zip(&gene.weights).filter(|&(_, &w)| w > 0.0);
        let [mean, mean_square] =
            [1, 2].map(|power| observed().map(|(y, _)| y.powi(power)).sum::<f64>() / count);
        let compute_ridge = |values: &Vec<f64>| {
            own_fit.error_variance * sum_of_squares(values)
                / values.len() as f64
                / SETTINGS.prior_variance
        };
        let mut posterior = Self {
            gene,
            null_fit,
            ridges: modifiers.iter().map(compute_ridge).collect(),
            within_products,
            sample_products: tabulate(&|[j, k], _, i| modifiers[j][i] * modifiers[k][i] / count),
            modifiers: projections,
            gene_variance: mean_square - mean * mean,
            effective_df: own_fit.effective_df,
            own_fraction: f64::INFINITY,
            statistics: Vec::new(),
        };
        posterior.evaluate(&own_fit.values);
        let mut own = ConditionalPosterior::default();
        if posterior.integrate_coefficients(0, &mut own).is_finite() {
            posterior.own_fraction = own.residual_fraction;
        }
        posterior.statistics.clear();
        posterior
    }

    /// The number of [`Self::statistics`] of one response.
    fn count_statistics(&self) -> usize {
        1 + self.modifiers.len() + 2 * self.within_products.len()
    }

    /// The deviance of each response of `values`, up to a constant, or infinity if it is constant.
    /// The responses of all calls are indexed consecutively.
    pub fn evaluate(&mut self, values: &ResponseValues) -> Vec<f64> {
        let first_index = self.statistics.len() / self.count_statistics();
        let statistics = compute_statistics(self, values);
        (0..statistics.nrows()).for_each(|row| self.statistics.extend(statistics.row(row)));
        let conditional = &mut ConditionalPosterior::default();
        let integrate = |row| self.integrate_coefficients(first_index + row, conditional);
        (0..statistics.nrows()).map(integrate).collect()
    }

    /// The deviance of the evaluated response at `index`. If it is finite, `conditional` becomes the
    /// posterior of that response's coefficients.
    pub fn integrate_coefficients(
        &self,
        index: usize,
        conditional: &mut ConditionalPosterior,
    ) -> f64 {
        let ConditionalPosterior { lower, scores, residual_fraction, range, covariances } =
            conditional;
        let statistics = &self.statistics[index * self.count_statistics()..];
        let (raw_scores, matrices) = statistics[1..].split_at(self.modifiers.len());
        let (products, raw_covariances) = matrices.split_at(self.within_products.len());
        *range = statistics[0].into();
        if *range < SETTINGS.min_response_range {
            return f64::INFINITY;
        }
        covariances.clear();
        covariances.extend(raw_covariances[..products.len()].iter().map(|&x| f64::from(x)));
        let spread = covariances[0].max((*range / SETTINGS.max_range_sds).powi(2));

        lower.clear();
        scores.clear();
        let mut determinant = 1.0;
        for (j, (&score, ridge)) in raw_scores.iter().zip(&self.ridges).enumerate() {
            let row = to_index(j, 0);
            for k in 0..j {
                let entry =
                    subtract_products(products[row + k], &lower[row..], &lower[to_index(k, 0)..]);
                lower.push(entry / lower[to_index(k, k)]);
            }
            let entry = subtract_products(products[row + j], &lower[row..], &lower[row..]);
            let pivot = entry.max(0.0) + ridge * spread;
            determinant *= pivot / (ridge * spread);
            scores.push(subtract_products(score, &lower[row..], scores) / pivot.sqrt());
            lower.push(pivot.sqrt());
        }
        *residual_fraction =
            subtract_products(1.0, scores, scores).max(0.0) + SETTINGS.min_residual_fraction;
        let [least, ratio] = self.factorise_noise(*residual_fraction);
        let deviance = self.null_fit.factorisation.residual_df * least.ln()
            + self.effective_df * ratio.ln()
            + determinant.ln();
        if deviance.is_finite() { deviance } else { f64::INFINITY }
    }

    /// Splits `g` into two factors: the lesser of `f` and `f0`, and the ratio by which `f` raises it.
    /// A third factor is `v / df`.
    fn factorise_noise(&self, residual_fraction: f64) -> [f64; 2] {
        let df_ratio = self.null_fit.factorisation.residual_df / self.effective_df;
        let least = residual_fraction.min(self.own_fraction);
        [least, 1.0 + df_ratio * (residual_fraction / least - 1.0)]
    }

    /// Completes `response` with a draw of its coefficients.
    pub fn draw_effect(
        &self,
        response: ResponseParams,
        posterior: &ConditionalPosterior,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Draw {
        let ConditionalPosterior { lower, scores, residual_fraction, range, covariances } =
            posterior;
        let null = &self.null_fit.factorisation;
        let chi_squared = ChiSquared::new(self.effective_df).expect("`effective_df` is positive");
        let [least, ratio] = self.factorise_noise(*residual_fraction);
        let noise_fraction = least * ratio * self.effective_df / null.residual_df;
        let sd = (noise_fraction / rng.sample(chi_squared)).sqrt();
        let mut coefficients = vec![0.0; scores.len()];
        for j in (0..scores.len()).rev() {
            let later = (j + 1..scores.len()).map(|k| lower[to_index(k, j)] * coefficients[k]);
            let draw = null.rss().sqrt() * (scores[j] + sd * rng.sample::<f64, _>(StandardNormal));
            coefficients[j] = (draw - later.sum::<f64>()) / lower[to_index(j, j)];
        }
        let compute_term = |([j, k], covariance): ([usize; 2], &f64)| {
            (1.0 + f64::from(j != k)) * coefficients[j] * coefficients[k] * covariance
        };
        let variance: f64 = list_pairs(scores.len()).zip(covariances).map(compute_term).sum();
        coefficients.iter_mut().for_each(|coefficient| *coefficient *= self.gene.scale);
        Draw {
            response,
            effect: coefficients[0] * response.stimulus.sign * range,
            coefficients,
            variance_explained: (variance / self.gene_variance).clamp(0.0, 1.0),
        }
    }
}

/// The row and the column of each entry of a lower triangle with `count` rows.
fn list_pairs(count: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..count).flat_map(|row| (0..=row).map(move |column| [row, column]))
}

/// The index of an entry in [`list_pairs`].
fn to_index(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

/// `value` less the products of `a` and `b`, which are too short for SIMD.
fn subtract_products(value: f32, a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(value.into(), |difference, (a, b)| difference - a * b)
}

#[pulp::with_simd(compute_values = arch())]
#[inline(always)]
fn compute_values_with<S: Simd>(
    simd: S,
    context: &SearchContext,
    responses: &[ResponseParams],
    workspace: &mut Workspace,
) -> ResponseValues {
    let rows = &context.collapsed_design.time_point_rows;
    let mut centred = BlockMatrix::zeros(responses.len(), rows.len());
    for (index, response) in responses.iter().enumerate() {
        let storage = fill_response_values(simd, context, response, Resolution::Coarse, workspace);
        let values = as_flattened(storage);
        centred.set_row(index, rows.iter().map(|&row| values[row]));
    }
    let mut means = BlockMatrix::zeros(responses.len(), 1);
    for (block, slot) in centred.blocks_mut().zip(means.blocks_mut()) {
        let mut sum = F32x16::splat(simd, 0.0);
        for column in &*block {
            sum = sum + F32x16::load(simd, column);
        }
        let mean = sum / F32x16::splat(simd, rows.len() as f32);
        for column in block {
            *column = (F32x16::load(simd, column) - mean).store();
        }
        slot[0] = mean.store();
    }
    ResponseValues { centred, means }
}

/// Responses x [`EffectPosterior::statistics`]. Each response has a SIMD lane.
#[pulp::with_simd(compute_statistics = arch())]
#[inline(always)]
fn compute_statistics_with<S: Simd>(
    simd: S,
    posterior: &EffectPosterior<'_>,
    ResponseValues { centred, means }: &ResponseValues,
) -> BlockMatrix<f32> {
    let EffectPosterior { null_fit, modifiers, within_products, sample_products, .. } = posterior;
    let (count, time_count) = (modifiers.len(), centred.ncols());
    let (steps, outcome) =
        (&null_fit.factorisation.filter.steps, null_fit.factorisation.outcome_index());
    let project =
        |modifier: &ModifierProjections| centred.multiply_transposed(&modifier.projections);
    let projections: Vec<_> = modifiers.iter().map(project).collect();
    let mut projection_blocks: Vec<_> = projections.iter().map(BlockMatrix::blocks).collect();
    let mut statistics = BlockMatrix::zeros(centred.nrows(), posterior.count_statistics());
    let mut whitened = vec![vec![AlignedF32x16::default(); time_count]; count];
    let zero = F32x16::splat(simd, 0.0);
    let mut column_means = vec![zero; count];
    for ((slots, block), mean) in statistics.blocks_mut().zip(centred.blocks()).zip(means.blocks())
    {
        let mean = F32x16::load(simd, &mean[0]);
        let projected: Vec<_> = projection_blocks.iter_mut().filter_map(Iterator::next).collect();
        let [mut min, mut max] = [f32::MAX, f32::MIN].map(|x| F32x16::new(simd, [x; F32_LANES]));
        for (column, _) in block.iter().zip(&sample_products[0]).filter(|&(_, &share)| share > 0.0)
        {
            (min, max) = (min.min(F32x16::load(simd, column)), max.max(F32x16::load(simd, column)));
        }
        slots[0] = (max - min).store();

        for (j, modifier) in modifiers.iter().enumerate() {
            let (mut whitening, mut sum) = (Whitening::<S, f32>::new(simd), zero);
            let terms = block.iter().zip(&modifier.moments).zip(&sample_products[to_index(j, 0)]);
            for ((slot, step), ((column, moments), &share)) in
                whitened[j].iter_mut().zip(steps).zip(terms)
            {
                let values = F32x16::load(simd, column);
                *slot = whitening
                    .advance(step, values * F32x16::splat(simd, moments[0] as f32))
                    .store();
                sum = (values + mean).mul_add(F32x16::splat(simd, share), sum);
            }
            (slots[1 + j], column_means[j]) = (projected[j][outcome], sum);
        }

        let (products, covariances) = slots[1 + count..].split_at_mut(within_products.len());
        for (pair, [j, k]) in list_pairs(count).enumerate() {
            let [mut between, mut within, mut mean_square, mut explained] = [zero; _];
            let weights = within_products[pair].iter().zip(&sample_products[pair]);
            for ((column, (a, b)), (&weight, &share)) in
                block.iter().zip(whitened[j].iter().zip(&whitened[k])).zip(weights)
            {
                let values = F32x16::load(simd, column);
                let uncentred = values + mean;
                between = F32x16::load(simd, a).mul_add(F32x16::load(simd, b), between);
                within = (values * values).mul_add(F32x16::splat(simd, weight), within);
                mean_square =
                    (uncentred * uncentred).mul_add(F32x16::splat(simd, share), mean_square);
            }
            for (a, b) in projected[j][..outcome].iter().zip(projected[k]) {
                explained = F32x16::load(simd, a).mul_add(F32x16::load(simd, b), explained);
            }
            products[pair] = (between + within - explained).store();
            covariances[pair] = (mean_square - column_means[j] * column_means[k]).store();
        }
    }
    statistics
}

#[cfg(test)]
mod tests;
