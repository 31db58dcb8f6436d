use super::estimate_weighting_bias;
use crate::fixtures::{assert_close, draw_normals, make_rng};

const SAMPLE_COUNT: usize = 4000;

/// The bias of an intercept and a slope, where `to_shift` of the predictor is added to the samples
/// of odd index, which have `low_weight`.
fn estimate_bias(low_weight: f64, to_shift: impl Fn(f64) -> f64) -> Vec<f64> {
    let rng = &mut make_rng(1);
    let [predictor, mut residuals] = [(); 2].map(|()| draw_normals(rng, SAMPLE_COUNT));
    let weights = [1.0, low_weight].repeat(SAMPLE_COUNT / 2);
    for index in (1..SAMPLE_COUNT).step_by(2) {
        residuals[index] = residuals[index] / low_weight.sqrt() + to_shift(predictor[index]);
    }
    estimate_weighting_bias(&[&[1.0; SAMPLE_COUNT], &predictor], &residuals, &weights)
}

#[test]
fn the_bias_is_that_of_informative_weights_alone() {
    // The low weights are half of the samples and a fifth of the weight.
    let biases = estimate_bias(0.25, |predictor| 0.5 * predictor - 1.0);
    assert_close(biases[0], -(0.5 - 0.2), 0.06);
    assert_close(biases[1], 0.5 * (0.5 - 0.2), 0.06);
    estimate_bias(0.25, |_| 0.0).into_iter().for_each(|bias| assert_close(bias, 0.0, 0.03));
}

#[test]
fn an_outlier_of_low_weight_moves_no_coefficient() {
    let (mut residuals, mut weights) = (draw_normals(&mut make_rng(1), 50), [1.0; 50]);
    (residuals[0], weights[0]) = (100.0, 1e-3);
    assert_close(estimate_weighting_bias(&[&[1.0; 50]], &residuals, &weights)[0], 0.0, 0.05);
}
