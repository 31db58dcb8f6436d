//! The genes whose intervals are estimated, and those intervals.

use extendr_api::prelude::*;
use fit_engine::{
    Draw, GeneIntervals, IntervalConfig, Observations, ResponseIntervals, TrainedGene,
};

use super::linear_model::read_responses;
use super::matrix::{to_column_major, to_r_vector_with_na};
use crate::r_list::ListReader;

pub fn read_interval_config(list: &ListReader) -> IntervalConfig {
    IntervalConfig {
        level: list.get_f64("level"),
        critical_deviance: list.get_f64("critical_deviance"),
        iteration_count: list.get_usize("iteration_count"),
        min_gate_open_minutes: list.get_f64("min_gate_open_minutes"),
        kept_draw_count: list.get_usize("kept_draw_count"),
        estimates_coefficients: list.get_bool("estimates_coefficients"),
    }
}

/// The expression, the optional weights and the `coefs` of `models` have a column for each gene.
pub fn read_trained_genes<'a>(list: &ListReader<'a>, sample_count: usize) -> Vec<TrainedGene<'a>> {
    let models = list.get_list("models");
    let (responses, coefficients) = (read_responses(&models), models.get_f64_slice("coefs"));
    let coefficients = coefficients.chunks(coefficients.len() / responses.len());
    let mut weights = list.get_f64_slice("weights").chunks(sample_count);
    let mut other_responses = read_responses(&list.get_list("other_responses")).into_iter();
    let mut genotype_flags = models.get_f64_slice("has_genotype_responses").iter();
    let to_gene = |((values, response), coefficients)| TrainedGene {
        observations: Observations { values, weights: weights.next() },
        response,
        other_response: other_responses.next().flatten(),
        has_genotype_responses: genotype_flags.next() == Some(&1.0),
        coefficients,
    };
    let values = list.get_f64_slice("expression").chunks(sample_count);
    values.zip(responses).zip(coefficients).map(to_gene).collect()
}

/// Each element has a column or an element for each gene. A gene without a response has NA.
pub fn intervals_to_list(genes: &[GeneIntervals]) -> List {
    let coefficients =
        genes.iter().map(|gene| to_r_vector_with_na(gene.coefficients.as_flattened()));
    let draws =
        genes.iter().map(|gene| draws_to_list(gene.response.as_ref().map_or(&[], |r| &r.draws)));
    list!(
        sign = to_matrix(genes, |response| [response.sign]),
        effect = to_matrix(genes, |response| response.effect),
        variance_explained = to_matrix(genes, |response| response.variance_explained),
        threshold = to_matrix(genes, |response| response.threshold),
        period = to_matrix(genes, |response| response.period),
        period_range = to_matrix(genes, |response| response.period_range),
        coefficients = List::from_values(coefficients),
        draws = List::from_values(draws),
    )
}

fn to_matrix<const N: usize>(
    genes: &[GeneIntervals],
    get_column: fn(&ResponseIntervals) -> [f64; N],
) -> Robj {
    to_column_major(genes, |gene| gene.response.as_ref().map_or([f64::na(); N], get_column))
}

fn draws_to_list(draws: &[Draw]) -> List {
    list!(
        sign = to_column_major(draws, |draw| [draw.response.stimulus.sign]),
        params = to_column_major(draws, |draw| draw.response.to_array()),
        coefficients = to_column_major(draws, |draw| draw.coefficients.iter().copied()),
    )
}
