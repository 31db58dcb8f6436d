//! What training learns from all genes. R passes it on, and reads only the latent factors.

use extendr_api::prelude::*;
use fit_engine::{
    Candidate, EnsemblePrior, NullDistribution, PooledNoise, PooledState, SurfacePrior, TestState,
    VariancePrior,
};

use super::linear_model::{read_responses, responses_to_list};
use super::matrix::{to_column_major, to_r_vector};
use crate::r_list::ListReader;

pub fn pooled_state_to_list(state: &PooledState) -> List {
    let TestState { noise, candidates, null_distribution } = &state.test;
    let EnsemblePrior { surface_prior, weight_prior } = &state.ensemble;
    list!(
        test = list!(
            latent_factors = to_r_vector(&noise.latent_factors),
            sample_weights = to_r_vector(&noise.sample_weights),
            variance_priors =
                to_column_major(&noise.variance_priors, |p| [p.mode, p.df, p.initial_variance]),
            candidates = responses_to_list(candidates.iter().map(|c| Some(c.response))),
            candidate_weights = to_column_major(candidates, |candidate| [candidate.weight]),
            null_knots = to_r_vector(null_distribution.knots.as_flattened()),
        ),
        ensemble = list!(
            window_periods = to_r_vector(&surface_prior.window_periods),
            loadings = to_r_vector(&surface_prior.loadings),
            offset_count = surface_prior.offset_count as f64,
            time_point_variance = surface_prior.time_point_variance,
            weight_prior = to_r_vector(weight_prior),
        ),
    )
}

pub fn read_pooled_state(list: &ListReader) -> PooledState {
    PooledState {
        test: read_test_state(&list.get_list("test")),
        ensemble: read_ensemble_prior(&list.get_list("ensemble")),
    }
}

pub fn read_pooled_noise(list: &ListReader) -> PooledNoise {
    let to_prior =
        |&[mode, df, initial_variance]: &[f64; 3]| VariancePrior { mode, df, initial_variance };
    PooledNoise {
        latent_factors: list.get_f64_slice("latent_factors").to_vec(),
        sample_weights: list.get_f64_slice("sample_weights").to_vec(),
        variance_priors: list.get_columns("variance_priors").iter().map(to_prior).collect(),
    }
}

fn read_test_state(list: &ListReader) -> TestState {
    let responses = read_responses(&list.get_list("candidates")).into_iter().flatten();
    let candidates = responses.zip(list.get_f64_slice("candidate_weights"));
    TestState {
        noise: read_pooled_noise(list),
        candidates: candidates.map(|(response, &weight)| Candidate { response, weight }).collect(),
        null_distribution: NullDistribution { knots: list.get_columns("null_knots").to_vec() },
    }
}

fn read_ensemble_prior(list: &ListReader) -> EnsemblePrior {
    let surface_prior = SurfacePrior {
        window_periods: list.get_f64_slice("window_periods").to_vec(),
        loadings: list.get_f64_slice("loadings").to_vec(),
        offset_count: list.get_usize("offset_count"),
        time_point_variance: list.get_f64("time_point_variance"),
    };
    EnsemblePrior { surface_prior, weight_prior: list.get_columns("weight_prior")[0] }
}
