//! Prediction.

use extendr_api::prelude::*;
use fit_engine::{
    Cancelled, LinearModel, PredictionInput, PredictionType, count_features, evaluate_responses,
    predict, predict_ensembles, predict_extrapolation_variance,
};

use crate::convert::ensemble::{read_ensembles, read_feature_spec};
use crate::convert::linear_model::{read_models, read_responses};
use crate::convert::matrix::to_r_vector_with_na;
use crate::convert::training_data::{
    read_samples, read_standardisers, read_time_points, read_weather,
};
use crate::job::Job;

/// A job whose value is a list with a vector for each model, or for each ensemble if there are any.
#[extendr]
fn start_prediction(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        type Predict = fn(&[LinearModel], PredictionInput, &mut [f64]) -> Result<(), Cancelled>;
        let (predict_models, prediction_type): (Predict, _) =
            arguments.get_choice("prediction_type", |name| match name {
                "expression" => Some((predict as Predict, PredictionType::Expression)),
                "extrapolation" => Some((predict, PredictionType::Extrapolation)),
                "variance" => Some((predict_extrapolation_variance, PredictionType::Expression)),
                _ => None,
            })?;
        let samples = read_samples(&arguments.get_list("samples"));
        let weather = read_weather(&arguments.get_list("weather"));
        let table = arguments.get_list("models");
        let mut models = read_models(&table);
        let ensembles = table.get_optional_list("ensembles").map(|table| {
            let feature_spec =
                table.get_optional_list("feature_spec").map(|list| read_feature_spec(&list));
            (read_ensembles(&table, std::mem::take(&mut models)), feature_spec)
        });
        Ok(Box::new(move |progress| {
            let column_count = ensembles.as_ref().map_or(models.len(), |(all, _)| all.len());
            let mut output = vec![0.0; column_count * samples.len()];
            let input =
                PredictionInput { samples: &samples, weather: &weather, prediction_type, progress };
            match &ensembles {
                Some((all, spec)) => predict_ensembles(all, spec.as_ref(), input, &mut output)?,
                None => predict_models(&models, input, &mut output)?,
            }
            Ok(Box::new(move || {
                List::from_values(output.chunks(samples.len()).map(to_r_vector_with_na)).into()
            }))
        }))
    }))
}

/// A job whose value is a list with the values of each of `responses` at `time_points`.
#[extendr]
fn start_response_evaluation(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let time_points = read_time_points(&arguments.get_list("time_points"));
        let weather = read_weather(&arguments.get_list("weather"));
        let table = arguments.get_list("responses");
        let responses = read_responses(&table).into_iter().map(|r| r.expect("`factor` is not NA"));
        let responses: Vec<_> =
            responses.zip(read_standardisers(&table, "factor_standardisers")).collect();
        Ok(Box::new(move |progress| {
            let columns = evaluate_responses(&responses, &weather, &time_points, progress)?;
            Ok(Box::new(move || {
                List::from_values(columns.iter().map(|c| to_r_vector_with_na(c))).into()
            }))
        }))
    }))
}

/// The number of an ensemble's ridge coefficients. `window_count` of the covariates are moving averages.
#[extendr]
fn count_ridge_features(covariate_count: i32, window_count: i32) -> i32 {
    count_features(covariate_count as usize, window_count as usize) as i32
}

extendr_module! {
    mod prediction;
    fn start_prediction;
    fn start_response_evaluation;
    fn count_ridge_features;
}
