//! Tables of ensembles, and the specification of their features.

use extendr_api::prelude::*;
use fit_engine::{
    ClampRange, CovariateScaling, Ensemble, EnsembleMember, FeatureSpec, FittedEnsemble,
    LinearModel, Window,
};

use super::linear_model::models_to_list;
use super::matrix::{from_r_index, to_column_major, to_padded_matrix, to_r_index, to_r_vector};
use super::training_data::read_standardisers;
use crate::r_list::ListReader;

/// `member_models` has the members of all ensembles, in order.
pub fn read_ensembles(table: &ListReader, member_models: Vec<LinearModel>) -> Vec<Ensemble> {
    let mut members = (table.get_f64_slice("member_weights").iter().zip(member_models))
        .map(|(&weight, model)| EnsembleMember { weight, model });
    let ridge_coefficients = table.get_f64_slices("ridge_coefficients");
    let expression_ranges = table.get_columns("expression_ranges");
    let read_ensemble = |(i, member_count): (usize, i32)| Ensemble {
        members: members.by_ref().take(member_count as usize).collect(),
        ridge_coefficients: ridge_coefficients[i].to_vec(),
        expression_range: ClampRange::from_array(expression_ranges[i]),
    };
    table.get_i32_vec("member_counts").into_iter().enumerate().map(read_ensemble).collect()
}

pub fn read_feature_spec(list: &ListReader) -> FeatureSpec {
    let ranges = list.get_columns("covariate_ranges").iter().copied().map(ClampRange::from_array);
    let covariates = (read_standardisers(list, "covariate_standardisers").into_iter().zip(ranges))
        .map(|(standardiser, range)| CovariateScaling { standardiser, range })
        .collect();
    let periods = list.get_f64_slice("window_periods");
    let factor_standardisers = read_standardisers(list, "window_standardisers");
    let read_window = |(i, factor)| Window {
        factor: from_r_index(factor),
        period: periods[i],
        factor_standardiser: factor_standardisers[i],
    };
    let windows =
        list.get_i32_vec("window_factors").into_iter().enumerate().map(read_window).collect();
    FeatureSpec { covariates, windows }
}

pub fn ensembles_to_list(fitted: &[&FittedEnsemble], feature_spec: &FeatureSpec) -> List {
    let ensembles = fitted.iter().map(|fitted| &fitted.ensemble);
    let members = ensembles.clone().flat_map(|ensemble| &ensemble.members);
    let FeatureSpec { covariates, windows } = feature_spec;
    list!(
        member_counts =
            to_column_major(ensembles.clone(), |ensemble| [ensemble.members.len() as i32]),
        members = models_to_list(members.clone().map(|member| &member.model)),
        member_weights = to_column_major(members, |member| [member.weight]),
        ridge_coefficients =
            List::from_values(ensembles.map(|e| to_r_vector(&e.ridge_coefficients))),
        shape_coefficients =
            to_padded_matrix(fitted.iter().map(|fitted| &fitted.shape_coefficients)),
        factor_proportions = to_column_major(fitted, |fitted| fitted.factor_proportions.clone()),
        covariates = to_column_major(covariates, |CovariateScaling { standardiser, range }| {
            [standardiser.mean, standardiser.sd].into_iter().chain(range.to_array())
        }),
        window_factors = to_column_major(windows, |window| [to_r_index(window.factor)]),
        window_periods = to_column_major(windows, |window| [window.period]),
    )
}
