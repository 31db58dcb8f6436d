//! The genes that are trained, and their results.

use extendr_api::prelude::*;
use fit_engine::{
    FittedGene, GeneError, GeneInput, GeneResult, Observations, PredictiveSd, TrainingResult,
};

use super::ensemble::ensembles_to_list;
use super::linear_model::{models_to_list, read_responses};
use super::matrix::{from_r_index, to_column_major, to_r_index, to_r_vector};
use super::test_record::decode_record;
use crate::r_list::ListReader;

/// The expression and the optional weights are matrices with a column for each gene.
pub fn read_genes<'a>(list: &ListReader<'a>, sample_count: usize) -> Vec<GeneInput<'a>> {
    let mut weights = list.get_f64_slice("weights").chunks(sample_count);
    let to_gene = |values| GeneInput::new(Observations { values, weights: weights.next() });
    let mut genes: Vec<_> =
        list.get_f64_slice("expression").chunks(sample_count).map(to_gene).collect();
    let initial_values = list.get_list("initial_values");
    let responses = read_responses(&initial_values);
    for (gene, response) in initial_values.get_i32_vec("gene").into_iter().zip(responses) {
        genes[from_r_index(gene)].initial_responses.extend(response);
    }
    if let Some(tests) = list.get_optional_list("tests") {
        let factor_count = list.get_columns::<2>("factor_standardisers").len();
        let records = tests.get_f64_slice("records");
        let records = records.chunks(records.len() / genes.len());
        for ((gene, record), flag) in
            genes.iter_mut().zip(records).zip(tests.get_i32_vec("is_responsive"))
        {
            (gene.test, gene.is_responsive) = (decode_record(record, factor_count), flag == 1);
        }
    }
    genes
}

/// `genes` has an entry for each gene. The other tables have one for each fitted model, in order.
pub fn training_to_list(result: &TrainingResult) -> List {
    let fits: Vec<_> = result.genes.iter().flat_map(get_fits).collect();
    let ensembles: Vec<_> = fits.iter().filter_map(|fit| fit.ensemble.as_ref()).collect();
    let ensembles = result.feature_spec.as_ref().map(|spec| ensembles_to_list(&ensembles, spec));
    list!(
        genes = genes_to_list(&result.genes),
        models = models_to_list(fits.iter().map(|fit| &fit.model)),
        fits = list!(
            deviance = to_column_major(&fits, |fit| [fit.deviance]),
            sigma = to_column_major(&fits, |fit| predictive_sd_to_array(fit.predictive_sd)),
            expression_sd = to_column_major(&fits, |fit| [fit.expression_sd]),
            p_value = to_column_major(&fits, |fit| [fit.p_value]),
            factor_scores =
                List::from_values(fits.iter().map(|fit| to_r_vector(&fit.factor_scores))),
            factor_probabilities =
                List::from_values(fits.iter().map(|fit| to_r_vector(&fit.factor_probabilities))),
        ),
        ensembles = Nullable::from(ensembles),
        second_responses = second_responses_to_list(&fits),
    )
}

/// `model_index` identifies the fits that have a second response.
fn second_responses_to_list(fits: &[&FittedGene]) -> List {
    let responses = fits.iter().filter_map(|fit| fit.second_response.as_ref());
    let indices = (0..fits.len()).filter(|&index| fits[index].second_response.is_some());
    list!(
        model_index = to_column_major(indices, |index| [to_r_index(index)]),
        models = models_to_list(responses.clone().map(|response| &response.model)),
        p_values = to_column_major(responses, |response| response.p_values),
    )
}

/// The numbers of the constant model are NA, except for an unexpressed gene.
fn genes_to_list(genes: &[GeneResult]) -> List {
    let get_status = |gene: &GeneResult| match gene {
        GeneResult::Trained(_) => "trained",
        GeneResult::Unexpressed { .. } => "unexpressed",
        GeneResult::Failed(GeneError::NoSamples) => "no_samples",
        GeneResult::Failed(GeneError::Overflow) => "overflow",
        GeneResult::Failed(GeneError::Singular) => "singular",
    };
    let constants = genes.iter().map(|gene| match *gene {
        GeneResult::Unexpressed { median, deviance, predictive_sd } => {
            (median, deviance, predictive_sd_to_array(predictive_sd))
        }
        _ => (f64::na(), f64::na(), [f64::na(); _]),
    });
    list!(
        state = genes.iter().map(get_status).collect::<Vec<_>>(),
        model_count = to_column_major(genes, |gene| [get_fits(gene).len() as i32]),
        median = to_column_major(constants.clone(), |(median, ..)| [median]),
        deviance = to_column_major(constants.clone(), |(_, deviance, _)| [deviance]),
        sigma = to_column_major(constants, |(.., predictive_sd)| predictive_sd),
    )
}

fn get_fits(gene: &GeneResult) -> &[FittedGene] {
    if let GeneResult::Trained(fits) = gene { fits } else { &[] }
}

/// In the order of a model's `sigma` and `drift.sd`.
fn predictive_sd_to_array(sd: PredictiveSd) -> [f64; 5] {
    [sd.typical, sd.at_unit_weight, sd.df, sd.day, sd.new_season]
}
