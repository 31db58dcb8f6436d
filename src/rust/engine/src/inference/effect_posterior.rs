//! The marginal likelihood of a response in the mixed model, and the posterior of its coefficients.
//!
//! A response `r` enters the model as the columns `m_j r`, where the *modifiers* `m_j` are 1, and
//! any of the age and the centred indicators of the genotypes. With the generalised products `G` of
//! those columns, their scores `s` (see `regression::mixed::products`), and the diagonal ridge `l`
//! that the coefficients' normal prior implies, the coefficients and the error variance integrate to
//!
//! ```text
//! deviance(r) = df ln(1 - s' (G + l)^-1 s) + ln|I + l^-1 G|
//! ```
//!
//! Given `r`, the coefficients have a multivariate t distribution on `df` degrees of freedom. The
//! prior is proper, so a response that few samples saw needs no check of estimability.

use pulp::Simd;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{ChiSquared, StandardNormal};

use crate::model::response::ResponseParams;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::{arch, as_flattened};
use crate::numeric::vector::{dot, sum_of_squares};
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::data::MixedData;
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

/// The posterior of the coefficients of one response, on the standardised scale. A symmetric or
/// triangular matrix is its lower triangle, row by row.
pub struct ConditionalPosterior {
    /// The Cholesky factor `L` of `G + l`.
    lower: Vec<f64>,
    /// `L^-1 s`.
    scores: Vec<f64>,
    /// `1 - s' (G + l)^-1 s`.
    residual_fraction: f64,
    /// The range of `r` over the observed samples.
    range: f64,
    /// The unweighted covariances of the columns over the observed samples.
    covariances: Vec<f64>,
}

pub struct EffectPosterior<'a> {
    context: &'a SearchContext,
    gene: &'a StandardisedGene,
    /// The fit without the response.
    null_fit: &'a MixedFit,
    modifiers: Vec<ModifierProjections>,
    /// For each modifier, its ridge for an `r` of variance 1.
    ridges: Vec<f64>,
    /// Pairs of modifiers x time points: the weighted product of their deviations from their means.
    within_products: BlockMatrix<f32>,
    /// Modifiers x time points: the sum over the observed samples, divided by their total count.
    sample_sums: BlockMatrix<f32>,
    /// Pairs of modifiers x time points: the sum of their product, divided by that count.
    sample_products: BlockMatrix<f32>,
    /// Whether each time point has an observed sample.
    is_observed: Vec<bool>,
    /// Unweighted, on the standardised scale.
    gene_variance: f64,
}

impl<'a> EffectPosterior<'a> {
    /// `null_fit` is of `data`, whose fixed effects include each of `modifiers` and no column of the
    /// response. The first modifier is 1. `error_variance` is that of the fit with the response.
    pub fn new(
        context: &'a SearchContext,
        gene: &'a StandardisedGene,
        data: &MixedData,
        null_fit: &'a MixedFit,
        modifiers: &[Vec<f64>],
        error_variance: f64,
    ) -> Self {
        let ranges = &data.design.time_point_ranges;
        let project = |values: &Vec<f64>| ModifierProjections::new(data, null_fit, values);
        let projections: Vec<_> = modifiers.iter().map(project).collect();
        let pairs: Vec<_> = list_pairs(modifiers.len()).collect();
        let count = gene.sample_count as f64;
        let tabulate = |row_count, get_term: &dyn Fn(usize, usize, usize) -> f64| {
            BlockMatrix::from_fn(row_count, ranges.len(), |row, time| {
                let observed = ranges[time].clone().filter(|&i| gene.weights[i] > 0.0);
                observed.map(|i| get_term(row, time, i)).sum::<f64>() as f32
            })
        };
        let within_products = tabulate(pairs.len(), &|row, time, i| {
            let deviations = pairs[row].map(|j| modifiers[j][i] - projections[j].moments[time][0]);
            data.weights[i] * deviations[0] * deviations[1]
        });
        let observed = || gene.values.iter().zip(&gene.weights).filter(|&(_, &w)| w > 0.0);
        let [mean, mean_square] =
            [1, 2].map(|power| observed().map(|(y, _)| y.powi(power)).sum::<f64>() / count);
        let compute_ridge = |values: &Vec<f64>| {
            error_variance * sum_of_squares(values) / values.len() as f64 / SETTINGS.prior_variance
        };
        Self {
            context,
            gene,
            null_fit,
            ridges: modifiers.iter().map(compute_ridge).collect(),
            within_products,
            sample_sums: tabulate(modifiers.len(), &|row, _, i| modifiers[row][i] / count),
            sample_products: tabulate(pairs.len(), &|row, _, i| {
                modifiers[pairs[row][0]][i] * modifiers[pairs[row][1]][i] / count
            }),
            modifiers: projections,
            is_observed: data.precisions().iter().map(|&precision| precision > 0.0).collect(),
            gene_variance: mean_square - mean * mean,
        }
    }

    /// The deviance of each of `responses`, up to a constant. `None` if it is constant. Several at
    /// once are faster, in SIMD lanes.
    pub fn evaluate<const N: usize>(
        &self,
        responses: &[ResponseParams; N],
        workspace: &mut Workspace,
    ) -> [Option<(f64, ConditionalPosterior)>; N] {
        let count = self.modifiers.len();
        let values = responses.map(|response| compute_values(self.context, &response, workspace));
        // The modifiers are fixed effects, so centring changes only the rounding errors.
        let centred = values.each_ref().map(|values| {
            let mean = values.iter().fold(0.0_f32, |sum, &value| sum.algebraic_add(value))
                / values.len() as f32;
            Vec::from_iter(values.iter().map(|value| value - mean))
        });
        let mut means = BlockMatrix::zeros(N * count, self.is_observed.len());
        for (lane, values) in centred.iter().enumerate() {
            for (j, modifier) in self.modifiers.iter().enumerate() {
                let terms = values.iter().zip(&modifier.moments);
                means.set_row(lane * count + j, terms.map(|(r, &[mean, _])| r * mean as f32));
            }
        }
        self.null_fit.factorisation.filter.whiten(&mut means);
        let between_products = means.compute_lower_gram();
        std::array::from_fn(|lane| {
            let get_between = |j, k| between_products[(lane * count + j, lane * count + k)];
            self.integrate_coefficients(&values[lane], &centred[lane], get_between)
        })
    }

    /// `values` has `r` at each time point, and `centred` has it less its mean. `get_between` gives
    /// the product of the whitened means of two columns.
    fn integrate_coefficients(
        &self,
        values: &[f32],
        centred: &[f32],
        get_between: impl Fn(usize, usize) -> f32,
    ) -> Option<(f64, ConditionalPosterior)> {
        let observed =
            values.iter().zip(&self.is_observed).filter(|&(_, &is_observed)| is_observed);
        let [min, max] = observed.fold([f32::MAX, f32::MIN], |[min, max], (&r, _)| {
            [if r < min { r } else { min }, if r > max { r } else { max }]
        });
        let range = f64::from(max - min);
        if range < SETTINGS.min_response_range {
            return None;
        }
        let count = self.modifiers.len();
        let square = |values: &[f32]| Vec::from_iter(values.iter().map(|r| r * r));
        let means = self.sample_sums.multiply_vector(values);
        let products = self.sample_products.multiply_vector(&square(values));
        let covariances: Vec<_> = (list_pairs(count).zip(products))
            .map(|([j, k], product)| f64::from(product - means[j] * means[k]))
            .collect();
        let spread = covariances[0].max((range / SETTINGS.max_range_sds).powi(2));

        let outcome = self.null_fit.factorisation.outcome_index();
        let project = |modifier: &ModifierProjections| {
            Vec::from_iter(modifier.projections.multiply_vector(centred).into_iter().map(f64::from))
        };
        let projections: Vec<_> = self.modifiers.iter().map(project).collect();
        let within_products = self.within_products.multiply_vector(&square(centred));
        let (mut lower, mut scores) = (Vec::with_capacity(covariances.len()), Vec::new());
        let mut log_determinant = 0.0;
        for ([j, k], within) in list_pairs(count).zip(within_products) {
            let entry = f64::from(get_between(j, k) + within)
                - dot(&projections[j][..outcome], &projections[k][..outcome])
                - dot(&lower[to_index(j, 0)..][..k], &lower[to_index(k, 0)..][..k]);
            if k < j {
                lower.push(entry / lower[to_index(k, k)]);
                continue;
            }
            let ridge = self.ridges[j] * spread;
            let pivot = entry.max(0.0) + ridge;
            log_determinant += (pivot / ridge).ln();
            let score = projections[j][outcome] - dot(&lower[to_index(j, 0)..], &scores);
            scores.push(score / pivot.sqrt());
            lower.push(pivot.sqrt());
        }
        let residual_fraction =
            (1.0 - sum_of_squares(&scores)).max(0.0) + SETTINGS.min_residual_fraction;
        let deviance =
            self.null_fit.factorisation.residual_df * residual_fraction.ln() + log_determinant;
        let posterior =
            ConditionalPosterior { lower, scores, residual_fraction, range, covariances };
        deviance.is_finite().then_some((deviance, posterior))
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
        let chi_squared = ChiSquared::new(null.residual_df).expect("`residual_df` is at least 1");
        let sd = (residual_fraction / rng.sample(chi_squared)).sqrt();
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

/// `response` at each time point.
#[pulp::with_simd(compute_values = arch())]
#[inline(always)]
fn compute_values_with<S: Simd>(
    simd: S,
    context: &SearchContext,
    response: &ResponseParams,
    workspace: &mut Workspace,
) -> Vec<f32> {
    let storage = fill_response_values(simd, context, response, Resolution::Coarse, workspace);
    let values = as_flattened(storage);
    context.collapsed_design.time_point_rows.iter().map(|&row| values[row]).collect()
}

#[cfg(test)]
mod tests;
