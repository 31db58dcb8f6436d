use super::{ModifierProjections, compute_partial_correlations};
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{assert_close, draw_normals, make_rng};
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::vector::multiply_elements;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::reml::MixedFit;

#[test]
fn a_partial_correlation_gives_the_rss_of_a_dense_fit_with_its_column() {
    let (fixture, rng) = (MixedFixture::new(1), &mut make_rng(2));
    let (problem, variances) =
        (fixture.make_problem(&fixture.no_columns), fixture.make_variances());
    let data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
    let fit = MixedFit::new(&data, variances.clone()).unwrap();
    let time_count = fixture.design.time_points.len();
    let values = draw_normals(rng, 3 * time_count);
    let rows = BlockMatrix::from_fn(3, time_count, |row, t| values[row * time_count + t] as f32);
    let covariates = fixture.context.design().covariates();
    let null_rss = fixture.fit_densely(&variances, &covariates).rss;
    let factors = draw_normals(rng, data.weights.len());
    let modifier = ModifierProjections::new(&data, &fit, &factors);
    for (modifier, factors) in [(None, &vec![1.0; factors.len()]), (Some(&modifier), &factors)] {
        for (row, r) in compute_partial_correlations(&rows, &fit, modifier).iter().enumerate() {
            let values = fixture.design.expand_time_points(rows.row(row));
            let column = multiply_elements(&values, factors);
            let columns = [&covariates[..], &[&column]].concat();
            assert_close(
                fixture.fit_densely(&variances, &columns).rss / null_rss,
                1.0 - r * r,
                1e-4,
            );
        }
    }
}
