//! The marginal likelihood of a response in the mixed model, and the posterior of its coefficients.
//!
//! The coefficients of `r` and `d r` have independent normal priors, in units of the gene's standard
//! deviation over that of `r`. With their products `G` and scores `s`, and the ridge `l` that the
//! prior implies, the deviance is `df ln(1 - s' (G + l)^-1 s) + ln|1 + G / l|`.

use std::f64::consts::TAU;

use pulp::Simd;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::model::response::ResponseParams;
use crate::numeric::simd::arch;
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::design::MixedDesign;
use crate::search::context::Workspace;
use crate::search::generalised::{GeneralisedObjective, WeatherProducts};
use crate::search::prefix_sums::Resolution;
use crate::settings::define_settings;

define_settings! {
    struct EffectPosteriorSettings {
        /// The prior variance of a weather term, relative to the gene's variance. It excludes only
        /// terms that the other effects would have to cancel.
        prior_variance: f64 = 0.5,
        /// In standard deviations: about the range of a normal sample. The prior takes that of `r`
        /// as at least its range over this, so that a rare stimulus gets no huge effect.
        max_range_sds: f64 = 5.0,
        /// Of every parameter. The mixed model's variances are held at their estimates for the best
        /// response, and this allows for their uncertainty. From simulated genes.
        variance_inflation: f64 = 1.35,
        /// In deviance. The likelihood of a strong response is rough, since single readings cross its
        /// threshold, and no gene follows the model that closely. So the divisor of the deviance
        /// rises by 1 for each such gain of the best response. From simulated genes.
        gain_per_temperature: f64 = 150.0,
        /// The least `1 - R²`. Below it, the `f32` rounding of the response dominates.
        min_residual_fraction: f64 = 1e-4,
    }
}

/// One draw from the posterior of a gene's response.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub response: ResponseParams,
    /// Of `r` at the mean age, in units of expression.
    pub coefficient: f64,
    /// The coefficient times the range of `r` over the samples. It is positive if the expression
    /// rises with the factor, on either side of the threshold.
    pub effect: f64,
    /// The variance of the weather terms over the samples, as a proportion of the gene's.
    pub variance_explained: f64,
}

/// The normal posterior of the coefficients of one response, on the standardised scale.
#[derive(Clone, Copy)]
pub struct ConditionalPosterior {
    /// The mean and standard deviation of the coefficient of `r`, given 0 for that of `d r`.
    weather: [f64; 2],
    /// Those of the coefficient of `d r`.
    age_weather: [f64; 2],
    /// The fall in the first coefficient for each unit of the second.
    regression: f64,
    moments: ResponseMoments,
}

/// Over the samples of positive weight, unweighted.
#[derive(Clone, Copy)]
struct ResponseMoments {
    range: f64,
    /// The variance of `r`, its covariance with `d r`, and the variance of `d r`.
    covariances: [f64; 3],
}

pub struct EffectPosterior<'a> {
    objective: GeneralisedObjective<'a>,
    /// For each time point, the sums of 1, `d` and `d²` over its samples, divided by their total count.
    age_sums: Vec<[f64; 3]>,
    error_variance: f64,
    gene_scale: f64,
    /// Unweighted, on the standardised scale.
    gene_variance: f64,
    /// The divisor of the deviance.
    pub temperature: f64,
}

impl<'a> EffectPosterior<'a> {
    /// `error_variance` is that of the fit with the best response, and `ages` are standardised.
    pub fn new(
        objective: GeneralisedObjective<'a>,
        design: &MixedDesign,
        ages: &[f64],
        gene: &StandardisedGene,
        error_variance: f64,
    ) -> Self {
        let average = |values: &[f64], range: std::ops::Range<usize>, power| {
            let observed = range.filter(|&i| gene.weights[i] > 0.0);
            observed.map(|i| values[i].powi(power)).sum::<f64>() / gene.sample_count as f64
        };
        let age_sums = (design.time_point_ranges.iter())
            .map(|range| [0, 1, 2].map(|power| average(ages, range.clone(), power)))
            .collect();
        let [mean, mean_square] = [1, 2].map(|power| average(&gene.values, 0..ages.len(), power));
        let gene_variance = mean_square - mean * mean;
        let null = &objective.null_fit().factorisation;
        let gain = null.residual_df * (null.rss() / (null.residual_df * error_variance)).ln();
        let temperature =
            SETTINGS.variance_inflation + gain.max(0.0) / SETTINGS.gain_per_temperature;
        Self {
            objective,
            age_sums,
            error_variance,
            gene_scale: gene.scale,
            gene_variance,
            temperature,
        }
    }

    /// The tempered deviance of each of `responses`, up to a constant. `None` if it is not estimable.
    pub fn evaluate<const N: usize>(
        &mut self,
        responses: &[ResponseParams; N],
        workspace: &mut Workspace,
    ) -> [Option<(f64, ConditionalPosterior)>; N] {
        let (products, values) =
            self.objective.compute_products(responses, Resolution::Coarse, workspace);
        let moments = compute_moments(values, &self.age_sums);
        std::array::from_fn(|i| self.integrate_coefficients(products[i]?, moments[i]))
    }

    fn integrate_coefficients(
        &self,
        products: WeatherProducts,
        moments: ResponseMoments,
    ) -> Option<(f64, ConditionalPosterior)> {
        let spread = moments.covariances[0].max((moments.range / SETTINGS.max_range_sds).powi(2));
        let ridge = self.error_variance * spread / SETTINGS.prior_variance;
        let (score, information) = (products.score, products.information + ridge);
        let (age_score, age_information, regression) =
            products.modified.map_or((0.0, ridge, 0.0), |age| {
                let regression = age.cross_product / information;
                let restored =
                    age.cross_product * (age.cross_product / products.information - regression);
                (
                    age.score - regression * score,
                    age.residual_information + restored + ridge,
                    regression,
                )
            });
        let r_squared = score * score / information + age_score * age_score / age_information;
        let residual_fraction = (1.0 - r_squared).max(0.0) + SETTINGS.min_residual_fraction;
        let null = &self.objective.null_fit().factorisation;
        let deviance = null.residual_df * residual_fraction.ln() / self.temperature
            + (information * age_information / (ridge * ridge)).ln();
        let variance =
            SETTINGS.variance_inflation * null.rss() * residual_fraction / null.residual_df;
        let to_normal = |score: f64, information: f64| {
            [null.rss().sqrt() * score / information, (variance / information).sqrt()]
        };
        let age_weather =
            products.modified.map_or([0.0; 2], |_| to_normal(age_score, age_information));
        let weather = to_normal(score, information);
        let posterior = ConditionalPosterior { weather, age_weather, regression, moments };
        deviance.is_finite().then_some((deviance, posterior))
    }

    /// Completes `response` with a draw of its coefficients.
    pub fn draw_effect(
        &self,
        response: ResponseParams,
        posterior: &ConditionalPosterior,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Draw {
        let ConditionalPosterior { weather, age_weather, regression, moments } = *posterior;
        // Two standard normal variates, by Box and Muller's transform.
        let radius = (-2.0 * (-rng.random::<f64>()).ln_1p()).sqrt();
        let (sin, cos) = (TAU * rng.random::<f64>()).sin_cos();
        let second = age_weather[0] + age_weather[1] * radius * sin;
        let first = weather[0] + weather[1] * radius * cos - regression * second;
        let [xx, xy, yy] = moments.covariances;
        let variance = first * first * xx + 2.0 * first * second * xy + second * second * yy;
        let coefficient = first * self.gene_scale;
        Draw {
            response,
            coefficient,
            effect: coefficient * response.stimulus.sign * moments.range,
            variance_explained: (variance / self.gene_variance).min(1.0),
        }
    }
}

/// `values` has `r` of `N` responses at each time point.
#[pulp::with_simd(compute_moments = arch())]
#[inline(always)]
fn compute_moments_with<S: Simd, const N: usize>(
    _simd: S,
    values: &[[f64; N]],
    age_sums: &[[f64; 3]],
) -> [ResponseMoments; N] {
    let (mut min, mut max) = ([f64::INFINITY; N], [f64::NEG_INFINITY; N]);
    let [mut r, mut dr, mut rr, mut drr, mut ddrr] = [[0.0; N]; 5];
    let observed = values.iter().zip(age_sums).filter(|(_, [count, ..])| *count > 0.0);
    for (values, &[count, age, squared_age]) in observed {
        for (i, &value) in values.iter().enumerate() {
            min[i] = if value < min[i] { value } else { min[i] };
            max[i] = if value > max[i] { value } else { max[i] };
            r[i] += count * value;
            dr[i] += age * value;
            rr[i] += count * (value * value);
            drr[i] += age * (value * value);
            ddrr[i] += squared_age * (value * value);
        }
    }
    std::array::from_fn(|i| ResponseMoments {
        range: max[i] - min[i],
        covariances: [rr[i] - r[i] * r[i], drr[i] - r[i] * dr[i], ddrr[i] - dr[i] * dr[i]],
    })
}
