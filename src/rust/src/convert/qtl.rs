//! The input and the result of a genome scan.

use extendr_api::prelude::*;
use fit_engine::{
    GeneQtl, GeneSamples, PopulationInput, QtlInput, QtlResult, SampleDesign, SharedNoise,
    TermProfile,
};

use crate::convert::matrix::{from_r_index, to_column_major, to_r_index, to_r_vector};
use crate::r_list::ListReader;

pub fn read_qtl_input<'a>(arguments: &ListReader<'a>) -> QtlInput<'a> {
    let read_indices =
        |name| arguments.get_i32_vec(name).into_iter().map(from_r_index).collect::<Vec<_>>();
    let line_indices = read_indices("line_indices");
    let sample_count = line_indices.len();
    let sample_counts = arguments.get_f64_slice("sample_counts");
    let read_columns = |name| arguments.get_f64_slice(name).chunks(sample_count);
    let weights = read_columns("weights").chain(std::iter::repeat(&[][..]));
    let genes = read_columns("residuals").zip(read_columns("responses")).zip(weights);
    QtlInput {
        design: SampleDesign {
            line_indices,
            sample_counts,
            time_indices: read_indices("time_indices"),
            columns: ["age", "cosine", "sine"].map(|name| arguments.get_f64_slice(name)),
        },
        population: PopulationInput {
            markers: arguments.get_f64_slice("markers"),
            covariates: arguments.get_f64_slice("covariates"),
            sample_counts,
            uses_kinship: arguments.get_bool("uses_kinship"),
        },
        genes: genes
            .map(|((residuals, response), weights)| GeneSamples { residuals, weights, response })
            .collect(),
        chromosomes: arguments.get_i32_vec("chromosomes"),
        shared_noise: arguments.get_optional_list("shared_noise").map(|noise| SharedNoise {
            factors: noise.get_f64_slices("factors").into_iter().map(Vec::from).collect(),
            sample_weights: noise.get_f64_slice("sample_weights").to_vec(),
        }),
        profile_level: arguments.get_f64_slice("profile_level").first().copied(),
    }
}

fn write_profile(profile: &TermProfile) -> List {
    list!(
        term = to_r_index(profile.term),
        lod = to_r_vector(&profile.lod_scores),
        threshold = profile.threshold
    )
}

/// `tested` has the indices of the genes with a result. The matrices have no dimensions, and a
/// column for each of those genes. `profiles` has those of all genes in turn.
pub fn write_qtl_result(result: &QtlResult) -> Robj {
    let tested = result.genes.iter().enumerate().filter(|(_, gene)| gene.is_some());
    let genes: Vec<&GeneQtl> = result.genes.iter().flatten().collect();
    let profiles: Vec<_> = genes.iter().flat_map(|gene| &gene.profiles).collect();
    let noise = &result.shared_noise;
    list!(
        tested = to_column_major(tested, |(index, _)| [to_r_index(index)]),
        marker = to_column_major(&genes, |gene| [to_r_index(gene.marker)]),
        term = to_column_major(&genes, |gene| [to_r_index(gene.term)]),
        lod = to_column_major(&genes, |gene| [gene.lod_score]),
        p_value = to_column_major(&genes, |gene| [gene.p_value]),
        support = to_column_major(&genes, |gene| gene.support.map(to_r_index)),
        estimates = to_column_major(&genes, |gene| gene.effects.estimates),
        is_selected = to_column_major(&genes, |gene| gene.effects.is_selected),
        covariances = to_column_major(&genes, |gene| gene.effects.covariance.concat()),
        profiles = List::from_values(profiles.into_iter().map(write_profile)),
        shared_noise = list!(
            factors = List::from_values(noise.factors.iter().map(|factor| to_r_vector(factor))),
            sample_weights = to_r_vector(&noise.sample_weights)
        ),
    )
    .into()
}
