use faer::linalg::solvers::DenseSolveCore;

use super::*;
use crate::fixtures::{assert_close, draw_normals, make_rng};
use crate::progress::Progress;

#[test]
fn every_covariance_gives_the_dense_generalised_least_squares() {
    let (line_count, marker_count) = (12, 30);
    let mut rng = make_rng(1);
    let doses = draw_normals(&mut rng, line_count * marker_count);
    let covariates = [vec![1.0; line_count], draw_normals(&mut rng, line_count)].concat();
    let counts: Vec<_> = (1..=line_count).map(|count| count as f64).collect();
    let input = PopulationInput {
        markers: &doses,
        covariates: &covariates,
        sample_counts: &counts,
        uses_kinship: true,
    };
    let population = Population::new(&input, Progress::default().handle()).unwrap();
    let scale = |values: &[f64]| {
        let get_value = |l: usize, c: usize| counts[l].sqrt() * values[c * line_count + l];
        Mat::from_fn(line_count, values.len() / line_count, get_value)
    };
    let (g, x, z) = (scale(&doses), scale(&covariates), scale(&draw_normals(&mut rng, line_count)));
    let invert = |matrix: &Mat<f64>| matrix.partial_piv_lu().inverse();
    // The REML projection and log determinant.
    let project = |covariance: &Mat<f64>| {
        let weighted = invert(covariance) * &x;
        let information = x.transpose() * &weighted;
        let projection =
            invert(covariance) - &weighted * invert(&information) * weighted.transpose();
        (projection, (covariance.determinant() * information.determinant()).ln())
    };
    let kinship = &g * g.transpose();
    let rotated = population.rotate(z.as_ref());
    for (index, covariance) in population.covariances.iter().enumerate() {
        let h = SETTINGS.kinship_proportions[covariance.kinship_index];
        let c = SETTINGS.line_proportions[index % SETTINGS.line_proportions.len()];
        let own = Mat::from_fn(line_count, line_count, |a, b| {
            f64::from(a == b) * (c * counts[a] / 6.5 + 1.0 - c)
        });
        let trace: f64 = (project(&own).0 * &kinship).diagonal().column_vector().sum();
        let (projection, log_determinant) =
            project(&(&kinship * (h * 10.0 / trace) + own * (1.0 - h)));
        assert_close(covariance.log_determinant, log_determinant, 1e-8);
        let products =
            population.multiply_markers(&[covariance.apply_inverse(rotated.col_as_slice(0))]);
        for marker in 0..marker_count {
            let weighted = g.col(marker).transpose() * &projection;
            assert_close(products[(marker, 0)], &weighted * z.col(0), 1e-8);
            let information = &weighted * g.col(marker);
            assert_close(covariance.inverse_informations[marker] * information, 1.0, 1e-8);
        }
    }
}
