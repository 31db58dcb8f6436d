use super::{DEFAULT_PRIOR, VarianceLikelihood, VariancePrior, estimate_priors};
use crate::fixtures::{assert_close, draw_normals, make_rng};
use crate::numeric::vector::sum_of_squares;

/// The prior from genes that each have 40 group means with a sampling variance of 1.
fn estimate_prior(gene_count: usize, variance: f64) -> VariancePrior {
    let rng = &mut make_rng(1);
    let simulate_gene = |_| {
        [Some(VarianceLikelihood {
            estimate: variance,
            df: 40.0,
            sampling_variance: 1.0,
            sum_of_squares: (1.0 + variance) * sum_of_squares(&draw_normals(rng, 40)),
            slopes: Vec::new(),
        })]
    };
    let genes: Vec<_> = (0..gene_count).map(simulate_gene).collect();
    estimate_priors(&Vec::from_iter(genes.iter().map(|gene| gene.as_slice())), &[1e-3])[0]
}

#[test]
fn many_genes_move_the_mode_to_their_variance() {
    for variance in [2.0, 6.0] {
        let prior = estimate_prior(300, variance);
        assert_close((prior.mode / variance).ln(), 0.0, 0.4);
        assert!(prior.df > 0.9, "{prior:?}");
    }
}

#[test]
fn few_genes_leave_the_prior_nearly_flat() {
    assert_eq!(estimate_prior(0, 3.0), DEFAULT_PRIOR);
    assert!(estimate_prior(2, 3.0).df < 2.0 * DEFAULT_PRIOR.df);
}
