use super::estimate_candidate_weights;
use crate::ResponseParams;
use crate::fixtures::{TRUE_RESPONSE, assert_all_close};
use crate::inference::bayes_factor::Evidence;
use crate::inference::candidates::Candidate;

/// The weights of a candidate for each of two factors, after genes that respond to the first.
fn estimate_weights(gene_count: usize) -> [f64; 2] {
    let mut candidates = [0, 1].map(|factor| Candidate {
        response: ResponseParams { factor, ..TRUE_RESPONSE },
        weight: 0.5,
    });
    let evidence = Evidence::new(&[0.6, 0.0], &[0.5, 0.5], 200.0);
    estimate_candidate_weights(&mut candidates, &vec![&evidence; gene_count]);
    candidates.map(|candidate| candidate.weight)
}

#[test]
fn the_weights_are_the_dirichlet_posterior_mixed_with_the_initial_ones() {
    let super::CandidatePriorSettings { prior_gene_count, min_initial_proportion, .. } =
        super::SETTINGS;
    for gene_count in [0, 1, 300] {
        let posterior = prior_gene_count / 2.0 / (prior_gene_count + gene_count as f64);
        let unused = min_initial_proportion / 2.0 + (1.0 - min_initial_proportion) * posterior;
        assert_all_close(&estimate_weights(gene_count), &[1.0 - unused, unused], 1e-6);
    }
}
