//! Models with two responses, by backfitting: each response in turn is tested and fitted
//! given the other.

use crate::fit::fitted_gene::{FittedGene, SecondResponse};
use crate::fit::method::{FitInput, FitMethod};
use crate::fit::mixed_fit::MixedFitter;
use crate::fit::tested_gene::TestedGene;
use crate::inference::pair_test::ConditionalTest;
use crate::inference::weather_test::WeatherTest;
use crate::model::limits::{ClampRange, PredictionLimits};
use crate::model::linear::LinearModel;
use crate::model::response::ResponseParams;
use crate::model::term::Term;
use crate::regression::design::WeatherColumns;
use crate::search::context::Workspace;
use crate::settings::define_settings;

define_settings! {
    struct PairSearchSettings {
        /// The level at which the search goes on, unless the recipe's is higher. Responses of
        /// opposite sign to correlated factors mask each other while either is inaccurate. The last
        /// two tests decide, at the recipe's level.
        screening_level: f64 = 0.05,
    }
}

pub struct PairSearch<'a> {
    pub test: &'a WeatherTest,
    /// The highest p-value of each response, given the other.
    pub significance_level: f64,
    pub method: &'a dyn FitMethod,
    /// That of the gene's fit with one response.
    pub input: FitInput<'a>,
}

/// The test and the fit of one response, given another.
struct ConditionalFit<'a> {
    test: TestedGene<'a>,
    /// Without the given response.
    fitted: FittedGene,
    /// Of `test.given_columns`, on the original scale.
    given_coefficients: Vec<f64>,
}

impl<'a> PairSearch<'a> {
    /// The model with two responses, if each is significant given the other. The search starts from
    /// the response of `single`.
    pub fn fit_two_responses(
        &self,
        single: &FittedGene,
        workspace: &mut Workspace,
    ) -> Option<FittedGene> {
        let marginal_test =
            self.input.test.filter(|test| test.is_responsive && self.input.max_evaluations > 0)?;
        // Each step is more exact than the last, since each response absorbs the other's errors.
        let screening = self.test_given(marginal_test, &self.to_given(single, workspace)?)?;
        let candidate = screening.result.get_best_response()?;
        let test = self.test_given(&screening, &self.make_given(candidate, 1, workspace)?)?;
        let input = self.make_input(&test, get_response(single));
        let first = *MixedFitter::new(input).choose_response(workspace)?.responses.first()?;
        let given = self.make_given(first, self.count_columns(single), workspace)?;
        let previous = self.fit_given(&test, &given, candidate, workspace)?;
        let given = self.to_given(&previous.fitted, workspace)?;
        let last = self.fit_given(&previous.test, &given, first, workspace)?;
        // The last fit has both coefficients, and the one before has the given response.
        let mut p_values = [last.test.result.p_value?, previous.test.result.p_value?];
        if p_values.iter().any(|&p_value| p_value > self.significance_level) {
            return None;
        }

        let layout = &self.input.context.design().layout;
        let weather_columns = layout.columns().iter().filter(|column| column.term.is_weather());
        let indices: Vec<_> = weather_columns.map(|column| column.coefficient_index).collect();
        let mut other = LinearModel {
            coefficients: vec![0.0; layout.coefficient_count()],
            limits: PredictionLimits {
                expression: ClampRange::UNBOUNDED,
                ..previous.fitted.model.limits
            },
            ..previous.fitted.model
        };
        for (&index, &coefficient) in indices.iter().zip(&last.given_coefficients) {
            other.coefficients[index] = coefficient;
        }
        let mut fitted = last.fitted;
        // The response with the stronger evidence is the model's own.
        if p_values[1] < p_values[0] {
            let model = &mut fitted.model;
            std::mem::swap(&mut model.response, &mut other.response);
            std::mem::swap(&mut model.limits.response, &mut other.limits.response);
            for index in indices {
                std::mem::swap(&mut model.coefficients[index], &mut other.coefficients[index]);
            }
            fitted.factor_probabilities = previous.fitted.factor_probabilities;
            p_values.reverse();
        }
        Some(FittedGene {
            second_response: Some(SecondResponse { model: other, p_values }),
            ..fitted
        })
    }

    /// The test of a further response beside the `given` columns, if it passes the screening level.
    fn test_given(
        &self,
        previous: &TestedGene<'a>,
        given: &WeatherColumns,
    ) -> Option<TestedGene<'a>> {
        let (context, gene) = (self.input.context, self.input.gene());
        let TestedGene { design, weights, result, .. } = previous;
        let result = ConditionalTest { context, test: self.test, design, gene, weights }
            .test_given(given, &result.variances)?;
        let level = SETTINGS.screening_level.max(self.significance_level);
        (result.p_value? <= level).then(|| TestedGene {
            result,
            given_columns: given.clone(),
            ..previous.clone()
        })
    }

    /// The input of a fit after `test`, with `start` among its initial values.
    fn make_input<'t>(
        &'t self,
        test: &'t TestedGene,
        start: Option<ResponseParams>,
    ) -> FitInput<'t> {
        FitInput { response: start, test: Some(test), ..self.input }
    }

    /// Fits a response beside the `given` one, if it passes the screening level.
    fn fit_given(
        &self,
        previous_test: &TestedGene<'a>,
        given: &WeatherColumns,
        start: ResponseParams,
        workspace: &mut Workspace,
    ) -> Option<ConditionalFit<'a>> {
        let test = self.test_given(previous_test, given)?;
        let input = self.make_input(&test, Some(start));
        let mut fitted = self.method.fit_gene(input, workspace)?;
        let coefficients = &mut fitted.model.coefficients;
        let given_coefficients = coefficients.split_off(coefficients.len() - given.iter().count());
        let has_response = self.has_term(&fitted.model, Term::Weather);
        has_response.then_some(ConditionalFit { test, fitted, given_coefficients })
    }

    fn to_given(&self, fitted: &FittedGene, workspace: &mut Workspace) -> Option<WeatherColumns> {
        self.make_given(get_response(fitted)?, self.count_columns(fitted), workspace)
    }

    /// 1 for `r`, or 2 if the model has `d r` too.
    fn count_columns(&self, fitted: &FittedGene) -> usize {
        1 + usize::from(self.has_term(&fitted.model, Term::AgeWeather))
    }

    fn make_given(
        &self,
        response: ResponseParams,
        column_count: usize,
        workspace: &mut Workspace,
    ) -> Option<WeatherColumns> {
        let context = self.input.context;
        let columns = context.build_weather_columns(&response, workspace);
        Some(context.design().build_weather_columns(columns.iter().next()?, column_count))
    }

    fn has_term(&self, model: &LinearModel, term: Term) -> bool {
        let mut columns = self.input.context.design().layout.columns().iter();
        columns.any(|c| c.term == term && model.coefficients[c.coefficient_index] != 0.0)
    }
}

fn get_response(fitted: &FittedGene) -> Option<ResponseParams> {
    fitted.model.response.map(|(response, _)| response)
}
