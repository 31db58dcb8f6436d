//! Whether a gene's mean, age trend, clock or response to the weather differs between groups.
//!
//! If the groups together have a response, its coefficients are compared. Otherwise they may have
//! responses that cancel, so the difference is tested for every candidate response.
//!
//! The other terms are tested beside the derivatives of the response by its parameters, as in
//! nonlinear least squares, since an error in its shape would pass for a difference in the clock.

use super::bayes_factor::Evidence;
use super::group_contrasts::{GroupFit, WaldTest};
use super::weather_test::WeatherTest;
use crate::model::response::{Parameter, ResponseParams};
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::gram::Gram;
use crate::numeric::order_statistics::argmax;
use crate::numeric::vector::{add_scaled, dot, multiply_elements};
use crate::regression::design::WeatherColumns;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::group_design::GroupDesign;
use crate::regression::mixed::products::{ModifierProjections, compute_partial_correlations};
use crate::regression::mixed::reml::{self, MixedFit};
use crate::regression::mixed::variances::Variances;
use crate::search::context::{SearchContext, Workspace};
use crate::search::generalised;
use crate::search::local_search::{self, LocalSearch};
use crate::settings::define_settings;

define_settings! {
    struct ComparisonSettings {
        /// For the response in which the groups differ. Nelder-Mead starts near its optimum.
        max_evaluations: usize = 300,
        /// The half-widths of the central differences of a response, about one standard error of
        /// each [`Parameter`]. That of the period is relative.
        difference_steps: [f64; Parameter::COUNT] = [0.3, 1.0, 0.3, 60.0, 1.0, 0.2],
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupComparison {
    /// Of the mean, the age trend, the clock and the coefficient of `response`.
    pub tests: [WaldTest; 4],
    /// It replaces the last test if the response was not known in advance.
    pub scan_p_value: Option<f64>,
    /// That of all groups, or else the candidate in which they differ significantly.
    pub response: Option<ResponseParams>,
    pub groups: Vec<GroupEstimates>,
}

/// In units of expression, at the mean age and the mean response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupEstimates {
    pub mean: f64,
    /// For each standard deviation of the age.
    pub age_slope: f64,
    /// The coefficients of the first harmonic's cosine and sine, as in a model.
    pub clock: [f64; 2],
    /// For each standard deviation of the response. NaN without one.
    pub response_effect: f64,
}

/// The state that the comparisons of all genes have in common.
pub struct GroupTest<'a> {
    pub context: &'a SearchContext,
    pub weather_test: &'a WeatherTest,
    pub design: &'a GroupDesign,
    /// The highest p-value at which the groups get a response in which they differ.
    pub significance_level: f64,
}

impl GroupTest<'_> {
    /// The robust `weights` and any `response` are those of all groups together.
    /// `None` if the gene has too few samples, or its covariance cannot be factorised.
    pub fn compare_gene(
        &self,
        gene: &StandardisedGene,
        weights: &[f64],
        response: Option<ResponseParams>,
        workspace: &mut Workspace,
    ) -> Option<GroupComparison> {
        let no_weather = WeatherColumns::default();
        let problem = LeastSquaresProblem::new(self.context.design(), gene, &no_weather);
        let mut data = MixedData::new(&self.design.mixed, &problem, weights.to_vec());
        let columns = response.map(|r| self.build_standardised_columns(&r, 2, workspace));
        let columns = columns.unwrap_or_default();
        let fit = self.fit_groups(&mut data, gene, &columns, None)?;
        let mut comparison =
            self.summarise_fit(&mut data, gene, &fit, response, &columns, workspace)?;
        let candidates = &self.weather_test.alternatives.candidates;
        if response.is_some() || candidates.members.is_empty() {
            return Some(comparison);
        }

        // With two groups, the second's contrast with the rest is also the first's.
        let contrast_count = self.design.contrasts.len();
        let groups = usize::from(contrast_count == 1)..=contrast_count;
        let scan = |data: &MixedData, fit: &MixedFit, dispersion: f64| {
            let scan_group = |group| {
                let modifier = self.project_group(data, fit, group);
                compute_partial_correlations(&candidates.values, fit, Some(&modifier))
            };
            let correlations = groups.clone().flat_map(scan_group).map(|r| r / dispersion.sqrt());
            let count = groups.clone().count();
            let weights = candidates.list_weights().repeat(count);
            let df = fit.factorisation.residual_df;
            let evidence = Evidence::new(&Vec::from_iter(correlations), &weights, df);
            (evidence.compute_log_total() - (count as f64).ln(), argmax(&evidence.terms))
        };
        // As in the test of weather, the variances are estimated again with the best candidate.
        let (mut log_bayes_factor, best) = scan(&data, &fit.fit, fit.cell_dispersion);
        let (mut variances, null_objective) = (fit.fit.variances, fit.fit.objective);
        let count = candidates.members.len();
        let (group, candidate) =
            (groups.start() + best / count, candidates.members[best % count].response);
        if log_bayes_factor > 0.0 {
            let columns = self.build_standardised_columns(&candidate, 1, workspace);
            let refit = self.fit_groups(&mut data, gene, &columns, Some(&variances))?;
            let dispersion = refit.cell_dispersion;
            variances = refit.fit.variances;
            self.set_fixed_effects(&mut data, gene, &no_weather, &[])?;
            let null = MixedFit::new(&data, variances.clone())?;
            let penalty = (null.objective - null_objective).max(0.0) / 2.0;
            log_bayes_factor = log_bayes_factor.max(scan(&data, &null, dispersion).0 - penalty);
        }
        let p_value = self.weather_test.null_distribution.compute_p_value(log_bayes_factor);
        if p_value <= self.significance_level {
            // The other terms would take up what the candidate misses of the difference.
            let null = MixedFit::new(&data, variances.clone())?;
            let modifier = self.project_group(&data, &null, group);
            let response = self.optimise_response(&null, &modifier, candidate, workspace);
            let columns = self.build_standardised_columns(&response, 1, workspace);
            let fit = self.fit_groups(&mut data, gene, &columns, Some(&variances))?;
            comparison =
                self.summarise_fit(&mut data, gene, &fit, Some(response), &columns, workspace)?;
        }
        Some(GroupComparison { scan_p_value: Some(p_value), ..comparison })
    }

    /// The modifier that contrasts `group` with the other groups.
    fn project_group(&self, data: &MixedData, fit: &MixedFit, group: usize) -> ModifierProjections {
        ModifierProjections::new(data, fit, &self.design.residual_indicators[group])
    }

    /// The response near `start` whose product with `modifier` adds most to the fit `null`.
    fn optimise_response(
        &self,
        null: &MixedFit,
        modifier: &ModifierProjections,
        start: ResponseParams,
        workspace: &mut Workspace,
    ) -> ResponseParams {
        let residual_df = null.factorisation.residual_df;
        let ranges = &self.design.mixed.time_point_ranges;
        let mut cost = |response: &ResponseParams| {
            let regression = &self.context.regression;
            let values = regression.compute_response_values(response, &mut workspace.evaluator);
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            let values = BlockMatrix::from_fn(1, ranges.len(), |_, t| {
                (values[ranges[t].start] - mean) as f32
            });
            (1.0 - compute_partial_correlations(&values, null, Some(modifier))[0].powi(2)).max(0.0)
        };
        let start_cost = cost(&start);
        let mut search =
            LocalSearch::new(&self.context.bounds, start, start_cost, SETTINGS.max_evaluations);
        let tolerance = local_search::SETTINGS.fine_tolerance / residual_df;
        let step_scale = generalised::SETTINGS.step_scale;
        search.minimise(-step_scale, tolerance, &mut cost);
        search.minimise(step_scale, tolerance, &mut cost);
        search.response()
    }

    /// Up to `max_count` weather columns of `response`, with `r` scaled to a mean of 0 and a mean
    /// square of 1.
    fn build_standardised_columns(
        &self,
        response: &ResponseParams,
        max_count: usize,
        workspace: &mut Workspace,
    ) -> WeatherColumns {
        let columns = self.context.build_weather_columns(response, workspace);
        let Some(values) = columns.iter().next() else { return WeatherColumns::default() };
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let sd = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        let values: Vec<_> = values.iter().map(|value| (value - mean) / sd).collect();
        self.context.design().build_weather_columns(&values, columns.iter().count().min(max_count))
    }

    fn fit_groups<'d>(
        &'d self,
        data: &mut MixedData<'d>,
        gene: &StandardisedGene,
        weather_columns: &WeatherColumns,
        start: Option<&Variances>,
    ) -> Option<GroupFit<'d>> {
        self.set_fixed_effects(data, gene, weather_columns, &[])?;
        let variances = start.cloned().unwrap_or_else(|| Variances::new(&self.design.mixed));
        let fit = MixedFit::estimate(data, variances, reml::SETTINGS.fine_tolerance)?;
        Some(GroupFit::new(self.design, data, fit))
    }

    /// Gives `data` the weather columns, and those differences between the groups and `derivatives`
    /// that the gene's samples can estimate.
    /// `None` if they leave under two degrees of freedom.
    fn set_fixed_effects(
        &self,
        data: &mut MixedData,
        gene: &StandardisedGene,
        weather_columns: &WeatherColumns,
        derivatives: &[Vec<f64>],
    ) -> Option<()> {
        let design = self.design;
        let problem = LeastSquaresProblem::new(self.context.design(), gene, weather_columns);
        data.set_columns(&problem, &problem.full_model.columns);
        let interactions: Vec<_> = (problem.response_values().into_iter())
            .flat_map(|values| {
                let contrasts = design.contrasts.iter().chain(&design.predicted_contrasts);
                contrasts.map(|contrast| multiply_elements(contrast, values))
            })
            .collect();
        let mut columns = problem.columns[..problem.outcome_index()].to_vec();
        let first_adjustment = columns.len();
        columns.extend(design.fixed_columns.iter().map(|(_, values)| values.as_slice()));
        columns.extend(interactions.iter().chain(derivatives).map(Vec::as_slice));
        let estimable = Gram::from_columns(&columns, &gene.weights).cholesky(0..columns.len());
        if estimable.columns.len() + 2 > gene.sample_count {
            return None;
        }
        data.adjustment_rows.clear();
        for &column in estimable.columns.iter().filter(|&&column| column >= first_adjustment) {
            let row = design.mixed.adjustment_rows.start + column - first_adjustment;
            if row >= design.response_rows.start {
                data.add_adjustment(row, columns[column]);
            } else {
                data.adjustment_rows.push(row);
            }
        }
        Some(())
    }

    /// The change in the weather term with each parameter of `response`, beyond a change of scale.
    /// `values` is the standardised response, and `slopes` its coefficient at each sample.
    fn differentiate_term(
        &self,
        response: &ResponseParams,
        values: &[f64],
        slopes: &[f64],
        workspace: &mut Workspace,
    ) -> Vec<Vec<f64>> {
        let differentiate = |parameter: Parameter| {
            let [mut change, lower] = [1.0, -1.0].map(|direction| {
                let mut params = response.to_array();
                let unit = if parameter == Parameter::Period { response.period } else { 1.0 };
                params[parameter.index()] +=
                    direction * unit * SETTINGS.difference_steps[parameter.index()];
                let moved =
                    ResponseParams::from_array(response.factor, response.stimulus.sign, params);
                let moved = self.context.bounds.clamp(moved);
                self.context.regression.compute_response_values(&moved, &mut workspace.evaluator)
            });
            add_scaled(&mut change, 1.0, &lower, -1.0);
            let count = values.len() as f64;
            let (mean, slope) = (change.iter().sum::<f64>() / count, dot(&change, values) / count);
            let terms = change.iter().zip(values).zip(slopes);
            let term: Vec<_> = terms.map(|((x, r), b)| (x - mean - slope * r) * b).collect();
            let sd = (dot(&term, &term) / count).sqrt();
            (sd > f64::EPSILON.sqrt()).then(|| term.iter().map(|x| x / sd).collect())
        };
        Parameter::ALL.into_iter().filter_map(differentiate).collect()
    }

    /// `fit` is of `data`, with the `columns` of any `response`. With one, `data` gains fixed effects.
    fn summarise_fit(
        &self,
        data: &mut MixedData,
        gene: &StandardisedGene,
        fit: &GroupFit,
        response: Option<ResponseParams>,
        columns: &WeatherColumns,
        workspace: &mut Workspace,
    ) -> Option<GroupComparison> {
        let GroupDesign { mean_rows, age_rows, clock_rows, response_rows, .. } = self.design;
        let coefficients = -fit.fit.compute_residual_coefficients(&self.design.mixed);
        let baseline = self.design.compute_baseline(&coefficients);
        let response_row = self.context.design().covariates().len();
        let shared_effect = response.map_or(f64::NAN, |_| coefficients[response_row]);
        let contrast_count = self.design.contrasts.len();
        let estimate_group = |group: usize| {
            let sample = self.design.group_indices.iter().position(|&index| index == group);
            let add_difference = |shared: f64, first_row: usize| {
                let contrasts = self.design.contrasts.iter().zip(first_row..);
                let terms = contrasts.map(|(contrast, row)| {
                    sample.map_or(f64::NAN, |sample| contrast[sample] * coefficients[row])
                });
                gene.scale * (shared + terms.sum::<f64>())
            };
            GroupEstimates {
                mean: gene.mean + add_difference(baseline[0], mean_rows.start),
                age_slope: add_difference(baseline[1], age_rows.start),
                clock: [0, 1].map(|i| {
                    add_difference(baseline[2 + i], clock_rows.start + i * contrast_count)
                }),
                response_effect: add_difference(shared_effect, response_rows.start),
            }
        };
        let groups: Vec<_> = (0..=contrast_count).map(estimate_group).collect();
        let weather_test = fit.test_rows(data, response_rows.clone());
        let mut linearised = None;
        if let Some((response, values)) = response.zip(columns.iter().next()) {
            let get_slope = |&group: &usize| groups[group].response_effect / gene.scale;
            let slopes: Vec<_> = self.design.group_indices.iter().map(get_slope).collect();
            let derivatives = self.differentiate_term(&response, values, &slopes, workspace);
            // Too few samples for the derivatives leave `data` as it was.
            if self.set_fixed_effects(data, gene, columns, &derivatives).is_some() {
                let refit = MixedFit::new(data, fit.fit.variances.clone())?;
                linearised = Some(GroupFit::new(self.design, data, refit));
            }
        }
        let fit = linearised.as_ref().unwrap_or(fit);
        let [mean, age, clock] =
            [mean_rows, age_rows, clock_rows].map(|rows| fit.test_rows(data, rows.clone()));
        let tests = [mean, age, clock, weather_test];
        Some(GroupComparison { tests, scan_p_value: None, response, groups })
    }
}
