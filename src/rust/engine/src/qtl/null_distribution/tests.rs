use faer::Mat;

use super::*;
use crate::fixtures::{assert_close, draw_normals, make_rng};
use crate::progress::Progress;
use crate::qtl::population::PopulationInput;

const LINE_COUNT: usize = 30;

fn simulate_null(doses: &[f64]) -> (Population<'_>, NullDistribution) {
    let input = PopulationInput {
        markers: doses,
        covariates: &[1.0; LINE_COUNT],
        sample_counts: &[1.0; LINE_COUNT],
        uses_kinship: false,
    };
    let progress = Progress::default();
    let population = Population::new(&input, progress.handle()).unwrap();
    let null =
        NullDistribution::simulate(&population, &population.covariances[0], progress.handle());
    (population, null.unwrap())
}

#[test]
fn copies_of_one_marker_have_its_pointwise_p_value() {
    let doses = draw_normals(&mut make_rng(1), LINE_COUNT).repeat(20);
    let (_, null) = simulate_null(&doses);
    // The upper 0.1% points of the chi-squared distributions.
    for (statistic, column_count) in [(10.827_566, 1), (13.815_511, 2)] {
        let hazard = null.compute_cumulative_hazard(statistic, column_count);
        assert_close(-(-hazard).exp_m1(), 0.001, 1e-8);
    }
}

#[test]
fn the_largest_statistic_of_linked_markers_has_a_uniform_p_value() {
    let (draw_count, mut rng) = (20_000, make_rng(2));
    let mut doses = draw_normals(&mut rng, 60 * LINE_COUNT);
    (LINE_COUNT..doses.len()).for_each(|i| doses[i] += 0.9 * doses[i - LINE_COUNT]);
    let (population, null) = simulate_null(&doses);
    let covariance = &population.covariances[0];
    let mut draw_statistics = || {
        let scores = draw_normals(&mut rng, LINE_COUNT);
        let rotated = population.rotate(Mat::from_fn(LINE_COUNT, 1, |l, _| scores[l]).as_ref());
        let rotated = normalise(covariance, rotated.col_as_slice(0).to_vec());
        let products = population.multiply_markers(&[covariance.apply_inverse(&rotated)]);
        let pairs = products.col(0).iter().zip(&covariance.inverse_informations);
        let scale = population.get_statistic_scale();
        pairs.map(|(x, inverse)| -scale * (-x * x * inverse).ln_1p()).collect::<Vec<_>>()
    };
    for column_count in [1, 2] {
        let draw_p_value = |_| {
            let columns: Vec<_> = (0..column_count).map(|_| draw_statistics()).collect();
            let sums = (0..60).map(|marker| columns.iter().map(|column| column[marker]).sum());
            let statistic = sums.fold(0.0, f64::max);
            -(-null.compute_cumulative_hazard(statistic, column_count)).exp_m1()
        };
        let p_values: Vec<_> = (0..draw_count).map(draw_p_value).collect();
        for level in [0.01, 0.05, 0.3] {
            let rate = p_values.iter().filter(|&&p| p <= level).count() as f64 / draw_count as f64;
            assert_close(rate / level, 1.0, 0.2);
        }
    }
}
