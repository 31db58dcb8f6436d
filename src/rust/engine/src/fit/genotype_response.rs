//! A response whose size differs between genotypes.

use super::fitted_gene::FittedGene;
use super::method::FitInput;
use super::tested_gene::TestedGene;
use crate::model::shape::MAX_CURVED_GENOTYPES;
use crate::model::term::Term;
use crate::numeric::gram::Gram;
use crate::numeric::vector::dot;
use crate::regression::design::WeatherColumns;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::factorisation::Factorisation;
use crate::search::context::Workspace;
use crate::settings::define_settings;

define_settings! {
    /// In units of deviance. Equal responses reach the threshold about once in 500 times.
    struct GenotypeResponseSettings {
        /// For two genotypes.
        min_gain: f64 = 9.5,
        /// For each further genotype.
        min_gain_increment: f64 = 2.3,
    }
}

/// The result of `fit`, with a response for each genotype if they differ.
pub fn fit_with_genotype_responses(
    input: FitInput,
    workspace: &mut Workspace,
    fit: impl Fn(FitInput, &mut Workspace) -> Option<FittedGene>,
) -> Option<FittedGene> {
    let fitted = fit(input, workspace)?;
    Some(refit_by_genotype(fit, input, &fitted, workspace).unwrap_or(fitted))
}

/// Refits the model of `fitted` with a coefficient of its response for each genotype, if they
/// differ. The model's own coefficient is then the samples' average, and each genotype's deviation
/// from it follows the coefficients of the shapes.
fn refit_by_genotype(
    fit: impl Fn(FitInput, &mut Workspace) -> Option<FittedGene>,
    input: FitInput,
    fitted: &FittedGene,
    workspace: &mut Workspace,
) -> Option<FittedGene> {
    let test = input.test.filter(|test| test.is_responsive && test.given_columns.is_empty())?;
    let design = input.context.design();
    let count = design.samples[0].genotype_indicators.len();
    if count == 0 || count > MAX_CURVED_GENOTYPES {
        return None;
    }
    let (response, _) = fitted.model.response?;
    let weather_columns = input.context.build_weather_columns(&response, workspace);
    let problem = LeastSquaresProblem::new(design, input.gene(), &weather_columns);
    let response_values = problem.response_values()?;
    let indicators = |index| design.samples.iter().map(move |s| s.genotype_indicators[index]);
    let means: Vec<_> =
        (0..count).map(|i| indicators(i).sum::<f64>() / design.samples.len() as f64).collect();
    let build_interaction = |index| {
        indicators(index).zip(response_values).map(|(x, r)| (x - means[index]) * r).collect()
    };
    let interactions = WeatherColumns::new((0..count).map(build_interaction).collect());

    let mut columns = problem.columns[..problem.outcome_index()].to_vec();
    let first_interaction = columns.len();
    columns.extend(interactions.iter());
    let estimable = Gram::from_columns(&columns, &input.gene().weights).cholesky(0..columns.len());
    if !(first_interaction..columns.len()).all(|column| estimable.columns.contains(&column)) {
        return None;
    }
    let mut data = test.build_data(&problem);
    data.append_columns(&interactions);
    let unequal = Factorisation::new(&data, &test.result.variances)?;
    let outcome = unequal.outcome_index();
    let explained = unequal.lower.get(outcome, outcome - count..outcome).squared_norm_l2();
    let gain = (unequal.residual_df - (count + 2) as f64) * (explained / unequal.rss()).ln_1p();
    if gain < SETTINGS.min_gain + SETTINGS.min_gain_increment * (count - 1) as f64 {
        return None;
    }

    let test = TestedGene {
        given_columns: interactions,
        required_terms: &[Term::Weather],
        ..test.clone()
    };
    let test = Some(&test);
    let input = FitInput { response: Some(response), max_evaluations: 0, test, ..input };
    let mut refitted = fit(input, workspace)?;
    let coefficients = &mut refitted.model.coefficients;
    let differences = coefficients.split_off(coefficients.len() - count);
    let first_deviation = -dot(&differences, &means);
    coefficients.push(first_deviation);
    coefficients.extend(differences.iter().map(|difference| first_deviation + difference));
    let factor_probabilities = fitted.factor_probabilities.clone();
    Some(FittedGene { factor_probabilities, ..refitted })
}
