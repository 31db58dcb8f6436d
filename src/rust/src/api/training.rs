//! Training.

use extendr_api::prelude::*;
use fit_engine::{
    Cancelled, GeneInput, ProgressHandle, TrainingConfig, TrainingData, compare_groups,
    estimate_pooled_state, test_genes, train,
};

use crate::convert::comparison::comparisons_to_list;
use crate::convert::config::read_config;
use crate::convert::gene::{read_genes, training_to_list};
use crate::convert::pooled_state::pooled_state_to_list;
use crate::convert::test_record::tests_to_list;
use crate::convert::training_data::{read_training_data, read_weather};
use crate::job::Job;
use crate::r_list::ListReader;

/// The minutes of weather without a missing value before each of `weather_indices`.
#[extendr]
fn compute_lookback_minutes(weather: List, weather_indices: &[i32]) -> Vec<f64> {
    let weather = read_weather(&ListReader::new(&weather));
    weather_indices
        .iter()
        .map(|&row| weather.available_lookback_minutes(row.into()) as f64)
        .collect()
}

/// A job whose value is the list of [`training_to_list`].
#[extendr]
fn start_training(arguments: List) -> ExternalPtr<Job> {
    start_gene_job(arguments, train, training_to_list)
}

/// A job whose value is the list of [`pooled_state_to_list`].
#[extendr]
fn start_pooling(arguments: List) -> ExternalPtr<Job> {
    start_gene_job(arguments, estimate_pooled_state, pooled_state_to_list)
}

/// A job whose value is the list of [`comparisons_to_list`]. The genotypes are the groups.
#[extendr]
fn start_group_comparison(arguments: List) -> ExternalPtr<Job> {
    start_gene_job(arguments, compare_groups, |comparisons| comparisons_to_list(comparisons))
}

/// A job whose value is a list of `records`, with a column for each gene.
#[extendr]
fn start_weather_test(arguments: List) -> ExternalPtr<Job> {
    start_gene_job(arguments, test_genes, tests_to_list)
}

type GeneFunction<T> =
    fn(TrainingData, &TrainingConfig, &[GeneInput], ProgressHandle) -> Result<T, Cancelled>;

fn start_gene_job<T: Send + 'static>(
    arguments: List,
    run: GeneFunction<T>,
    to_list: fn(&T) -> List,
) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let config = read_config(&arguments.get_list("config"))?;
        let data = read_training_data(arguments);
        let genes = read_genes(arguments, data.samples.len());
        Ok(Box::new(move |progress| {
            let result = run(data, &config, &genes, progress)?;
            Ok(Box::new(move || to_list(&result).into()))
        }))
    }))
}

extendr_module! {
    mod training;
    fn compute_lookback_minutes;
    fn start_training;
    fn start_pooling;
    fn start_group_comparison;
    fn start_weather_test;
}
