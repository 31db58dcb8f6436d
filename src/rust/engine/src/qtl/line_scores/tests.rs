use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::*;
use crate::fixtures::{assert_close, draw_normals, make_rng};

#[test]
fn random_effects_give_the_moments_under_the_dense_covariance() {
    let values = draw_normals(&mut make_rng(1), 7 * 6);
    let data = Mat::from_fn(7, 6, |row, column| values[6 * row + column]);
    let variances = [0.7, 0.0, 2.0, 2.0, 0.1];
    let covariance = Mat::from_fn(7, 7, |a, b| {
        let get_part = |c: usize| variances[c] * data[(a, c)] * data[(b, c)];
        f64::from(a == b) + (0..COLUMN_COUNT).map(get_part).sum::<f64>()
    });
    let plain = data.transpose() * &data;
    let expected = data.transpose() * covariance.partial_piv_lu().inverse() * &data;
    let moments = LineMoments {
        gram: from_fn(|a| from_fn(|b| plain[(a, b)])),
        cross: from_fn(|a| plain[(a, COLUMN_COUNT)]),
    };
    let actual = moments.add_random_effects(variances);
    for a in 0..COLUMN_COUNT {
        assert_close(actual.cross[a], expected[(a, COLUMN_COUNT)], 1e-10);
        (0..COLUMN_COUNT).for_each(|b| assert_close(actual.gram[a][b], expected[(a, b)], 1e-10));
    }
}

#[test]
fn differences_in_level_leave_the_variance_of_the_slopes_scores_at_that_of_the_errors() {
    let (line_count, sample_count) = (1000, 6000);
    let mut rng = make_rng(2);
    let [ages, errors, levels] = [(); 3].map(|()| draw_normals(&mut rng, sample_count));
    let zeros = vec![0.0; sample_count];
    let design = SampleDesign {
        line_indices: (0..sample_count).map(|i| i % line_count).collect(),
        sample_counts: &vec![6.0; line_count],
        time_indices: vec![0; sample_count],
        columns: [&ages, &zeros, &zeros],
    };
    let residuals: Vec<_> =
        (0..sample_count).map(|i| errors[i] + 5.0 * levels[i % line_count]).collect();
    let gene = GeneSamples { residuals: &residuals, weights: &[], response: &zeros };
    let result = compute_line_scores(&design, gene, &SharedNoise::empty(sample_count));
    let variance = result.scores.iter().map(|z| z[1] * z[1]).sum::<f64>() / line_count as f64;
    assert_close(variance, 1.0, 0.15);
    assert_eq!(result.is_testable, [true, true, false, false, false]);
}
