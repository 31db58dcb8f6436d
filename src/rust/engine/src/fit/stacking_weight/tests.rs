use super::{WeightEvidence, estimate_weight_prior};
use crate::fixtures::{assert_all_close, assert_close, draw_normals, make_rng};

/// The evidence of an `estimate` with the standard error `sd`.
fn make_evidence(estimate: f64, sd: f64) -> WeightEvidence {
    WeightEvidence { slope: estimate / (sd * sd), curvature: (sd * sd).recip() }
}

#[test]
fn precise_evidence_decides_and_none_leaves_the_predictor_out() {
    let prior = estimate_weight_prior(&[]);
    assert_close(make_evidence(0.5, 0.01).estimate_weight(&prior).unwrap(), 0.5, 1e-9);
    assert_close(make_evidence(7.0, 0.001).estimate_weight(&prior).unwrap(), 1.0, 1e-9);
    assert_eq!(make_evidence(-1.0, 0.01).estimate_weight(&prior), None);
    assert_eq!(WeightEvidence::default().estimate_weight(&prior), None);
}

#[test]
fn the_prior_recovers_the_proportions_of_a_mixture() {
    let errors = draw_normals(&mut make_rng(1), 2000).into_iter().enumerate();
    let draw = |(i, error): (usize, f64)| {
        make_evidence(if i % 4 == 0 { 0.0 } else { 0.75 } + 0.15 * error, 0.15)
    };
    let prior = estimate_weight_prior(&errors.map(draw).collect::<Vec<_>>());
    assert_all_close(&prior, &[0.25, 0.0, 0.0, 0.75, 0.0], 0.05);
}

#[test]
fn a_gene_with_weak_evidence_follows_the_others() {
    let prior = estimate_weight_prior(&[make_evidence(0.75, 0.1); 100]);
    assert_close(make_evidence(0.1, 1.0).estimate_weight(&prior).unwrap(), 0.75, 0.06);
}
