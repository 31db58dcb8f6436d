use pulp::Scalar;

use super::{PreparedGene, UpperBound};
use crate::fixtures::{
    TRUE_RESPONSE, TestStudy, draw_normals, draw_weights, make_grid_spec, make_rng,
};
use crate::numeric::simd::{AlignedF32x16, F32x16, as_flattened};
use crate::search::grid::{Grid, WeatherBasisBlock};
use crate::search::weather_basis::WeatherBasis;

/// Checks at every grid point that the bound exceeds the partial R². Returns how many genes used
/// `expected_bound`.
fn check_bounds(expected_bound: UpperBound, draw: impl Fn(u64, usize) -> Vec<f64>) -> usize {
    let study = TestStudy::new(1);
    let context = study.to_search_context();
    let grid = Grid::new(&context, 1, &make_grid_spec(1));
    let (mut bases, mut columns) = (WeatherBasisBlock::default(), Vec::new());
    for block in grid.blocks() {
        bases.fill(&context, &block);
        columns.extend_from_slice(&bases.columns);
    }
    let mut expected_count = 0;
    for seed in 0..10 {
        let weights = Some(draw(seed, study.samples.len()));
        let gene = study.simulate_gene(&TRUE_RESPONSE, weights, &mut make_rng(100 + seed));
        let gene = PreparedGene::new(gene);
        let residuals = gene.get_residuals(&context);
        let correction = residuals.weight_correction.as_ref().unwrap();
        expected_count += usize::from(correction.upper_bound == expected_bound);
        let mut pruned_count = 0;
        for storage in columns.chunks(2 * context.collapsed_design.vector_count()) {
            let basis @ WeatherBasis { first: x, second: y } = WeatherBasis::from_storage(storage);
            let sum_products = |factors: &[&[AlignedF32x16]]| {
                let multiply = |row| factors.iter().map(|f| as_flattened(f)[row]).product::<f32>();
                F32x16::splat(Scalar, (0..context.collapsed_design.row_count()).map(multiply).sum())
            };
            let (v, m) = (&residuals.values[..], &correction.bound_diagonal[..]);
            let projections = [sum_products(&[x, v]), sum_products(&[y, v])];
            let gram = [[x, m, x], [x, m, y], [y, m, y]].map(|factors| sum_products(&factors));
            let compute_margin = |threshold| {
                correction
                    .upper_bound
                    .compute_margin(projections, gram, F32x16::splat(Scalar, threshold))
                    .lanes[0]
            };
            let r_squared = residuals.partial_r_squared(Scalar, basis);
            assert!(
                r_squared == 0.0 || compute_margin(r_squared / 1.001) > 0.0,
                "{r_squared}, seed {seed}"
            );
            pruned_count += usize::from(compute_margin(0.7) <= 0.0);
        }
        assert!(pruned_count > 500, "the bound prunes only {pruned_count} points");
    }
    expected_count
}

#[test]
fn the_inverse_weight_bound_is_an_upper_bound_that_prunes() {
    let draw = |seed, count| {
        draw_normals(&mut make_rng(seed), count).iter().map(|z| (0.6 * z).exp()).collect()
    };
    assert!(check_bounds(UpperBound::InverseWeights, draw) >= 5);
}

#[test]
fn the_deflated_weight_bound_is_an_upper_bound_that_prunes() {
    let draw = |seed, count| {
        draw_weights(&mut make_rng(seed), count).iter().map(|&w| f64::from(w > 0.0)).collect()
    };
    assert!(check_bounds(UpperBound::DeflatedWeights, draw) >= 5);
}
