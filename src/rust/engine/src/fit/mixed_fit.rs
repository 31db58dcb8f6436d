//! The steps that the fits with a test have in common: the choice of a response, of the shapes and
//! of the terms, all under the gene's mixed model.

use super::linear_fit::{FittedShapes, LinearFit};
use super::method::FitInput;
use super::tested_gene::TestedGene;
use crate::model::gate::Gate;
use crate::model::response::ResponseParams;
use crate::model::term::{INTERCEPT_INDEX, Term};
use crate::numeric::gram::Cholesky;
use crate::numeric::order_statistics::min_by_cost;
use crate::regression::criterion::QuasiLikelihood;
use crate::regression::design::WeatherColumns;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::profiled::{EffectPredictor, integrate_effects};
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::shape_selection::select_effects;
use crate::regression::mixed::variances::Variances;
use crate::regression::modifier::Modifier;
use crate::regression::selection::select_terms_among;
use crate::regression::weighting_bias::estimate_weighting_bias;
use crate::search::context::Workspace;
use crate::search::generalised::GeneralisedObjective;
use crate::search::local_search::LocalSearch;
use crate::settings::define_settings;

define_settings! {
    /// In units of deviance, unless stated otherwise.
    struct MixedFitSettings {
        /// For the three parameters of a gate: about what they gain by chance once in 20 times.
        gate_penalty: f64 = 8.0,
        /// A start is optimised unless it trails the best by more than this, which six parameters
        /// gain by chance, plus the following fraction.
        prune_margin: f64 = 10.0,
        /// A proportion of the best start's gain, since a start misses more of a strong signal.
        prune_gain_fraction: f64 = 0.25,
        /// The divisor of deviance differences between factors. The likelihood's own is 2, but the
        /// optima are approximate.
        softmax_temperature: f64 = 3.0,
        /// The least gain of the shapes in a gene that would otherwise be constant. It allows for
        /// their multiplicity.
        min_non_null_gain: f64 = 14.0,
        /// In time points: about as many as share one value of the time process.
        correlated_time_points: f64 = 2.0,
    }
}

/// A gene's response, and how well the data determine its factor.
pub struct ResponseChoice {
    /// For each factor in contention, the best first. Empty if there is no factor.
    pub responses: Vec<ResponseParams>,
    /// For every factor. Empty if none has an estimable response.
    pub factor_probabilities: Vec<f64>,
}

/// One gene's mixed model, while its response and its terms are chosen.
pub struct MixedFitter<'a> {
    input: FitInput<'a>,
    test: &'a TestedGene<'a>,
    data: MixedData<'a>,
    variances: Variances,
    /// The effective degrees of freedom of the shapes.
    shape_df: f64,
    /// The design effect of any correlation that the variances leave out.
    dispersion: f64,
}

/// Generalised least squares for one response.
pub struct GeneralisedProblem<'a> {
    pub problem: LeastSquaresProblem<'a>,
    predictor: EffectPredictor,
}

impl<'a> MixedFitter<'a> {
    pub fn new(input: FitInput<'a>) -> Self {
        let test = input.test.expect("the method has a test");
        let no_weather = WeatherColumns::default();
        let problem = LeastSquaresProblem::new(input.context.design(), input.gene(), &no_weather);
        Self {
            input,
            test,
            data: test.build_data(&problem),
            variances: test.result.variances.clone(),
            shape_df: 0.0,
            dispersion: 1.0,
        }
    }

    pub fn is_responsive(&self) -> bool {
        self.test.is_responsive
    }

    /// The result of the search, without its gate if the design cannot identify one.
    pub fn get_searched_response(&self) -> Option<ResponseParams> {
        self.input.response.map(|response| match self.input.context.bounds.is_gate_identifiable {
            true => response,
            false => ResponseParams { gate: Gate::OPEN, ..response },
        })
    }

    /// The objective with the covariates, and `d r`, of the terms for which `includes_term` holds.
    /// If the test found a response in one genotype, its product with that takes the place of `d r`.
    pub fn make_objective(
        &mut self,
        includes_term: impl Fn(Term) -> bool,
    ) -> Option<GeneralisedObjective<'a>> {
        let (context, no_weather) = (self.input.context, WeatherColumns::default());
        let problem = LeastSquaresProblem::new(context.design(), self.input.gene(), &no_weather);
        let mut columns = problem.full_model.columns.clone();
        columns.retain(|&column| includes_term(problem.term(column)));
        self.data.set_columns(&problem, &columns);
        let modifier = match self.test.result.modifier {
            genotype @ Some(Modifier::Genotype(_)) => genotype,
            _ => includes_term(Term::AgeWeather).then_some(Modifier::Age),
        };
        GeneralisedObjective::new(context, &self.data, &self.variances, modifier)
    }

    /// The searched response as it is, if it may not be refined. Otherwise the test's best candidate,
    /// or for a significant gene the best optimum from the candidates and the searched response, at
    /// coarse resolution, since every method goes on from there.
    pub fn choose_response(&mut self, workspace: &mut Workspace) -> Option<ResponseChoice> {
        let FitInput { context, max_evaluations, .. } = self.input;
        let factor_count = context.regression.weather.factor_count();
        let mut factors: Vec<_> = self.test.result.factors.iter().collect();
        factors.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut probabilities = self.test.result.list_by_factor(factor_count, |e| e.probability);
        let searched = self.get_searched_response();
        if max_evaluations == 0 || !self.test.is_responsive {
            let best_candidate = factors.first().map(|evidence| evidence.responses[0]);
            let response = best_candidate.filter(|_| max_evaluations > 0).or(searched);
            let responses = Vec::from_iter(response);
            return Some(ResponseChoice { responses, factor_probabilities: probabilities });
        }

        let mut objective = self.make_objective(|_| true)?;
        let candidates = factors.iter().flat_map(|evidence| evidence.responses.iter().copied());
        let mut starts: Vec<_> = searched.into_iter().chain(candidates).collect();
        starts.extend(searched.map(|response| ResponseParams { gate: Gate::OPEN, ..response }));
        let get_group = |start: &ResponseParams| (start.factor, start.gate.is_open());
        starts.sort_by_key(get_group);
        let mut searches: Vec<_> = (starts.chunk_by(|a, b| get_group(a) == get_group(b)))
            .map(|starts| {
                let starts = starts.iter().flat_map(|&start| [start, start.with_flipped_sign()]);
                objective.start_search(starts, max_evaluations, workspace)
            })
            .collect();
        let compute_criterion = |objective: &GeneralisedObjective, search: &LocalSearch| {
            let is_gated = !search.response().gate.is_open();
            objective.to_deviance(search.cost()) + f64::from(is_gated) * SETTINGS.gate_penalty
        };
        let lowest = searches.iter().map(|s| compute_criterion(&objective, s)).fold(0.0, f64::min);
        let cutoff = lowest * (1.0 - SETTINGS.prune_gain_fraction) + SETTINGS.prune_margin;
        for search in &mut searches {
            if compute_criterion(&objective, search) <= cutoff {
                objective.minimise_coarsely(search, workspace);
            }
        }

        let mut ranked: Vec<_> = searches
            .chunk_by(|a, b| a.response().factor == b.response().factor)
            .map(|searches| *min_by_cost(searches, |search| compute_criterion(&objective, search)))
            .map(|search| (compute_criterion(&objective, &search), search))
            .collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        probabilities.fill(0.0);
        for (criterion, search) in &ranked {
            let log_odds = (ranked[0].0 - criterion) / SETTINGS.softmax_temperature;
            probabilities[search.response().factor] = log_odds.exp();
        }
        let total: f64 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|probability| *probability /= total);
        objective.minimise_finely(&mut ranked[0].1, workspace);
        let responses = ranked.iter().map(|(_, search)| search.response()).collect();
        Some(ResponseChoice { responses, factor_probabilities: probabilities })
    }

    /// The weather columns of `response`: none unless the weather is significant.
    pub fn build_columns(
        &self,
        response: Option<ResponseParams>,
        workspace: &mut Workspace,
    ) -> WeatherColumns {
        let response = response.filter(|_| self.test.is_responsive);
        response
            .map(|r| self.input.context.build_weather_columns(&r, workspace))
            .unwrap_or_default()
    }

    /// Estimates the variances beside the weather `columns`, and keeps only the shapes that the gene
    /// needs. Returns false if it needs no shape and no term.
    pub fn select_shapes(&mut self, columns: &WeatherColumns) -> Option<bool> {
        let problem =
            LeastSquaresProblem::new(self.input.context.design(), self.input.gene(), columns);
        self.data.set_columns(&problem, &problem.full_model.columns);
        self.variances.exclude_noise(self.data.design);
        let start = MixedFit::new(&self.data, self.variances.clone());
        let selected = select_effects(&self.data, start?)?;
        if !self.test.is_responsive && selected.gain < SETTINGS.min_non_null_gain {
            self.variances = selected.variances_without_shapes;
            let (problem, _) = integrate_effects(problem, &mut self.data, &self.variances)?;
            if self.select_terms(&problem).columns == [INTERCEPT_INDEX] {
                return Some(false);
            }
        }
        (self.variances, self.shape_df) = (selected.variances, selected.df);
        Some(true)
    }

    /// Counts the time process as independent errors from here on (working independence).
    ///
    /// Generalised least squares estimates an effect mostly from the differences between nearby
    /// samples, and leaves the rest to a time process that a new season does not have. Where the
    /// model is only an approximation, that shrinks the effect and predicts worse.
    pub fn assume_independence(&mut self) {
        let process_variance: f64 = self.variances.process.iter().sum();
        let observed_count = self.data.precisions().iter().filter(|&&sum| sum > 0.0).count();
        let mean_replicates = self.data.sample_count as f64 / observed_count as f64;
        let correlation = process_variance / (1.0 + process_variance);
        self.dispersion = 1.0 + correlation * (mean_replicates - 1.0);
        // The shapes keep their shrinkage, as if the process were common to a few time points.
        let inflation = 1.0 + process_variance * mean_replicates * SETTINGS.correlated_time_points;
        self.variances.process = [0.0; _];
        self.variances.effects.iter_mut().for_each(|variance| *variance /= inflation);
    }

    pub fn make_problem<'b>(
        &mut self,
        columns: &'b WeatherColumns,
    ) -> Option<GeneralisedProblem<'b>>
    where
        'a: 'b,
    {
        let problem =
            LeastSquaresProblem::new(self.input.context.design(), self.input.gene(), columns);
        let (problem, predictor) = integrate_effects(problem, &mut self.data, &self.variances)?;
        Some(GeneralisedProblem { problem, predictor })
    }

    /// The terms that the selected shapes and the given columns need.
    pub fn list_required_terms(&self) -> Vec<Term> {
        let effects = self.data.design.effects.iter().zip(&self.variances.effects);
        let shapes = effects.filter(|&(_, &variance)| variance > 0.0).filter_map(|(e, _)| e.shape);
        shapes
            .flat_map(|shape| shape.spec().required_terms)
            .chain(self.test.required_terms)
            .copied()
            .collect()
    }

    /// The likelihood of a generalised problem. Its degrees of freedom are the same for every
    /// response, so that their deviances are comparable.
    pub fn make_likelihood(&self) -> QuasiLikelihood {
        let weather_count = if self.test.is_responsive { 2 } else { 0 };
        let column_count = self.data.covariate_count + weather_count;
        QuasiLikelihood::with_dispersion(self.data.sample_count, column_count, self.dispersion)
    }

    pub fn select_terms(&self, problem: &LeastSquaresProblem) -> Cholesky {
        let (likelihood, required_terms) = (self.make_likelihood(), self.list_required_terms());
        select_terms_among(problem, &problem.full_model, likelihood, &required_terms)
    }

    /// The model with standardised `coefficients` for the design columns, and the shapes' BLUP.
    pub fn build_fit(
        &self,
        response: Option<ResponseParams>,
        GeneralisedProblem { problem, predictor }: &GeneralisedProblem,
        coefficients: &[f64],
    ) -> LinearFit {
        let (shape_coefficients, values) = predictor.predict_shapes(&self.data, coefficients);
        let mut residuals = problem.compute_residuals(coefficients);
        residuals.iter_mut().zip(values.iter()).for_each(|(residual, value)| *residual -= value);
        let mut coefficients = coefficients.to_vec();
        let is_used = |&column: &usize| column == INTERCEPT_INDEX || coefficients[column] != 0.0;
        let indices: Vec<_> = (0..coefficients.len()).filter(is_used).collect();
        let columns: Vec<_> = indices.iter().map(|&index| problem.columns[index]).collect();
        let biases = estimate_weighting_bias(&columns, &residuals, &self.data.weights);
        indices.into_iter().zip(biases).for_each(|(index, bias)| coefficients[index] += bias);
        let shapes = FittedShapes { coefficients: shape_coefficients, values, df: self.shape_df };
        let context = &self.input.context.regression;
        LinearFit::from_coefficients(context, response, problem, &coefficients, Some(shapes))
    }
}
