use super::PredictiveSd;
use crate::fixtures::{TestStudy, assert_close, draw_normals, make_rng};
use crate::regression::gene::StandardisedGene;

/// The mean variances of 400 constant genes, with errors of variance 1 and an effect of each day.
fn average_variances(day_sd: f64) -> [f64; 3] {
    let (design, rng) = (TestStudy::new(1).to_regression_context().design, &mut make_rng(1));
    let n = design.samples.len();
    let add_gene = |sums: [f64; 3], _| {
        let [effects, errors] = [n, n].map(|count| draw_normals(rng, count));
        let values = (0..n).map(|i| day_sd * effects[design.samples[i].day_index] + errors[i]);
        let gene = StandardisedGene::from_values(values.collect(), vec![1.0; n]).unwrap();
        let sd = PredictiveSd::new(&design, &gene, &gene.values, 1.0);
        let sds = [sd.typical, sd.day, sd.new_season];
        std::array::from_fn(|i| sums[i] + sds[i] * sds[i] / 400.0)
    };
    (0..400).fold([0.0; 3], add_gene)
}

#[test]
fn independent_errors_get_almost_no_variance_of_days_or_seasons() {
    let [typical, day, new_season] = average_variances(0.0);
    assert_close(typical, 1.0, 0.03);
    assert!(day < 0.02 && new_season < 0.08, "{day} and {new_season}");
}

#[test]
fn an_effect_of_days_is_recovered_and_widens_a_new_season() {
    let [typical, day, new_season] = average_variances(1.0);
    assert_close(typical, 2.0, 0.1);
    assert_close(day, 1.0, 0.1);
    assert!(new_season > 0.5 * typical, "{new_season}");
}
