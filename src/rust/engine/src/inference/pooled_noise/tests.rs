use super::{GeneNoise, PooledNoise};
use crate::fixtures::{TestStudy, assert_close, draw_normals, make_rng};
use crate::numeric::vector::{dot, sum_of_squares};

/// The estimate from `gene_count` genes, and the true factor. The first
/// sample has three times the others' error.
fn estimate_noise(gene_count: usize, bayes_factor: f64) -> (PooledNoise, Vec<f64>) {
    let (context, rng) = (TestStudy::new(1).to_search_context(), &mut make_rng(1));
    let sample_count = context.design().samples.len();
    let factor = draw_normals(rng, sample_count);
    let simulate_gene = |_| {
        let loading = 0.7 * draw_normals(rng, 1)[0];
        let mut errors = draw_normals(rng, sample_count);
        errors[0] *= 3.0;
        errors
            .iter_mut()
            .zip(&factor)
            .for_each(|(e, x)| *e = (*e + loading * x) / loading.hypot(1.0));
        GeneNoise { values: errors.clone(), errors, df: sample_count as f64, bayes_factor }
    };
    let genes: Vec<_> = (0..gene_count).map(simulate_gene).collect();
    (PooledNoise::estimate(context.design(), &Vec::from_iter(&genes), 10), factor)
}

#[test]
fn a_shared_factor_and_a_noisy_sample_are_found() {
    let (noise, factor) = estimate_noise(400, 0.7);
    let scores = &noise.latent_factors[..factor.len()];
    let cosine = dot(scores, &factor) / (sum_of_squares(scores) * sum_of_squares(&factor)).sqrt();
    assert_close(cosine.abs(), 1.0, 0.03);
    assert!(noise.latent_factors.len() <= 2 * factor.len());
    assert!(noise.sample_weights[1..].iter().all(|weight| (0.7..1.4).contains(weight)));
}

#[test]
fn few_genes_or_only_responders_give_no_factor() {
    assert_eq!(estimate_noise(400, 3.0).0, PooledNoise::default());
    assert_eq!(estimate_noise(10, 0.7).0, PooledNoise::default());
}
