//! Tables of responses and of linear models.

use extendr_api::prelude::*;
use fit_engine::{LinearModel, PredictionLimits, ResponseParams};

use super::matrix::{from_r_index, to_column_major, to_padded_matrix, to_r_index};
use super::training_data::read_standardisers;
use crate::r_list::ListReader;

/// A `factor` of NA means that the model has no response.
pub fn read_responses(table: &ListReader) -> Vec<Option<ResponseParams>> {
    let signs_and_params = table.get_f64_slice("sign").iter().zip(table.get_columns("params"));
    (table.get_i32_vec("factor").into_iter().zip(signs_and_params))
        .map(|(factor, (&sign, &params))| {
            (!factor.is_na())
                .then(|| ResponseParams::from_array(from_r_index(factor), sign, params))
        })
        .collect()
}

pub fn read_models(table: &ListReader) -> Vec<LinearModel> {
    let age_standardisers = read_standardisers(table, "age_standardisers");
    let factor_standardisers = read_standardisers(table, "factor_standardisers");
    let coefficients = table.get_f64_slice("coefs");
    let coefficient_count = coefficients.len() / age_standardisers.len();
    let limits = table.get_columns("limits").as_chunks().0;
    let read_model = |(i, response): (usize, Option<_>)| LinearModel {
        coefficients: coefficients[i * coefficient_count..][..coefficient_count].to_vec(),
        age_standardiser: age_standardisers[i],
        response: response.map(|response| (response, factor_standardisers[i])),
        limits: PredictionLimits::from_matrix(limits[i]),
    };
    read_responses(table).into_iter().enumerate().map(read_model).collect()
}

/// The inverse of [`read_responses`].
pub fn responses_to_list(responses: impl Iterator<Item = Option<ResponseParams>> + Clone) -> List {
    list!(
        factor = to_column_major(responses.clone(), |r| [r.map(|r| to_r_index(r.factor))]),
        sign = to_column_major(responses.clone(), |r| [r.map_or(1.0, |r| r.stimulus.sign)]),
        params = to_column_major(responses, |r| r.map_or([f64::na(); _], |r| r.to_array())),
    )
}

/// The elements of [`responses_to_list`], and then the `coefs` and the `limits`.
pub fn models_to_list<'a>(models: impl Iterator<Item = &'a LinearModel> + Clone) -> List {
    let responses = responses_to_list(models.clone().map(|model| model.response.map(|(r, _)| r)));
    let others = [
        ("coefs", to_padded_matrix(models.clone().map(|model| &model.coefficients))),
        ("limits", to_column_major(models, |model| model.limits.to_matrix().into_iter().flatten())),
    ];
    List::from_pairs(Vec::from_iter(responses.iter().chain(others)))
}
