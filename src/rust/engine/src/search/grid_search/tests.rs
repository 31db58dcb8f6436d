use super::{AtomicArgmax, search_grid};
use crate::fixtures::{
    TRUE_RESPONSE, TestStudy, draw_normals, draw_response, draw_weights, make_grid_spec, make_rng,
};
use crate::regression::gene::StandardisedGene;
use crate::search::context::Workspace;
use crate::search::covariate_residuals::PreparedGene;
use crate::search::grid::Grid;
use crate::search::objective::compute_partial_r_squared;
use crate::search::prefix_sums::Resolution;
use crate::{Cancelled, Progress};

#[test]
fn pruned_search_finds_the_brute_force_optimum_for_mixed_weights() {
    let (study, rng) = (TestStudy::new(1), &mut make_rng(1));
    let (context, n) = (study.to_search_context(), study.samples.len());
    let grids = [0, 1].map(|factor| Grid::new(&context, factor, &make_grid_spec(factor)));
    // The 70 unweighted genes fill more than one panel.
    let draw_gene = |index: usize| {
        let weights = match index % 10 {
            0 => draw_weights(rng, n),
            1 => draw_weights(rng, n).iter().map(|&weight| f64::from(weight > 0.0)).collect(),
            2 => draw_normals(rng, n).iter().map(|z| (0.6 * z).exp()).collect(),
            _ => vec![1.0; n],
        };
        let gene = if index.is_multiple_of(3) {
            StandardisedGene::from_values(draw_normals(rng, n), weights).unwrap()
        } else {
            study.simulate_gene(&draw_response(rng), Some(weights), rng)
        };
        PreparedGene::new(gene)
    };
    let genes: Vec<_> = (0..100).map(draw_gene).collect();
    let residuals: Vec<_> = genes.iter().map(|gene| gene.get_residuals(&context)).collect();
    let results = search_grid(&context, &grids, &residuals, Progress::default().handle()).unwrap();
    let workspace = &mut Workspace::default();
    for (index, (residuals, points)) in residuals.iter().zip(results).enumerate() {
        for (grid, point) in grids.iter().zip(points) {
            let mut score = |point| {
                compute_partial_r_squared(&context, residuals, &point, Resolution::Full, workspace)
            };
            let maximum =
                (0..grid.point_count() as u32).map(|i| score(grid.point(i))).fold(0.0, f32::max);
            assert_eq!((point.factor, score(point)), (grid.factor, maximum), "gene {index}");
        }
    }
}

#[test]
fn ties_go_to_the_lowest_index_in_any_order() {
    for updates in [[(0.5, 9), (0.5, 4), (0.25, 1)], [(0.25, 1), (0.5, 4), (0.5, 9)]] {
        let best = AtomicArgmax::new();
        assert_eq!((best.value(), best.index()), (0.0, 0));
        updates.into_iter().for_each(|(value, index)| best.update(value, index));
        assert_eq!((best.value(), best.index()), (0.5, 4));
    }
}

#[test]
fn cancellation_skips_the_remaining_blocks() {
    let study = TestStudy::new(1);
    let context = study.to_search_context();
    let grids = [Grid::new(&context, 0, &make_grid_spec(0))];
    let gene = PreparedGene::new(study.simulate_gene(&TRUE_RESPONSE, None, &mut make_rng(1)));
    let progress = Progress::default();
    progress.cancel();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let result = pool.install(|| {
        search_grid(&context, &grids, &[gene.get_residuals(&context)], progress.handle())
    });
    assert_eq!(result, Err(Cancelled));
    assert!(progress.fraction() <= 1.0 / grids[0].blocks().count() as f64);
}
