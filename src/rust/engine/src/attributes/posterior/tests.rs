use super::*;
use crate::progress::Progress;

#[test]
fn probabilities_match_the_gaussian_density() {
    let projection = Projection {
        templates: faer::mat![[-2.0, 1.0], [0.0, -2.0], [2.0, 1.0]],
        scores: faer::mat![[0.5, -0.3]],
        score_variances: faer::mat![[1.0, 2.0]],
        noise_variances: vec![1.0],
        offset_variance: 0.0,
    };
    let progress = Progress::default();
    let posterior = Posterior::fit(&projection, vec![0.0; 2], progress.handle()).unwrap();
    // The templates' variances are 8 / 3 and 2. A single sample has no offset.
    let variances = [1.0 + posterior.scale * 8.0 / 3.0, 2.0 + posterior.scale * 4.0 / 3f64.sqrt()];
    let densities = [[-2.0, 1.0], [0.0, -2.0], [2.0, 1.0]].map(|[a, b]: [f64; 2]| {
        (-((0.5 - a).powi(2) / variances[0] + (-0.3 - b).powi(2) / variances[1]) / 2.0).exp()
    });
    let actual = posterior.summarise_samples(<[f64]>::to_vec).remove(0);
    for (actual, density) in actual.iter().zip(densities) {
        assert!((actual - density / densities.iter().sum::<f64>()).abs() < 1e-12);
    }
}

#[test]
fn scale_estimate_approaches_the_mean_square() {
    let scale = estimate_scale(0.06, |scale| 1e4 * compute_deviance(0.5, scale));
    assert!((scale / 0.5).ln().abs() < 0.2, "scale = {scale}");
}
