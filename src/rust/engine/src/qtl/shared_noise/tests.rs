use super::*;
use crate::fixtures::{assert_close, draw_normals, make_rng};
use crate::numeric::vector::{dot, sum_of_squares};
use crate::progress::Progress;

#[test]
fn a_factor_and_the_noisier_samples_are_recovered() {
    let (sample_count, gene_count, mut rng) = (200, 600, make_rng(1));
    let [factor, loadings, errors] = [sample_count, gene_count, sample_count * gene_count]
        .map(|count| draw_normals(&mut rng, count));
    let residuals = Mat::from_fn(sample_count, gene_count, |i, gene| {
        let sd = if i < 20 { 2.0 } else { 1.0 };
        0.7 * factor[i] * loadings[gene] + sd * errors[gene * sample_count + i]
    });
    let noise =
        SharedNoise::estimate(residuals.clone(), residuals, 0, Progress::default().handle())
            .unwrap();
    assert_eq!(noise.factors.len(), 1);
    let norms = sum_of_squares(&noise.factors[0]) * sum_of_squares(&factor);
    assert!(dot(&noise.factors[0], &factor).powi(2) / norms > 0.98);
    let (noisy, precise) = noise.sample_weights.split_at(20);
    let ratio = (precise.iter().sum::<f64>() / 180.0) / (noisy.iter().sum::<f64>() / 20.0);
    assert_close(ratio, 4.0, 0.7);
}
