use super::{Grid, WeatherBasisBlock};
use crate::fixtures::{TestStudy, make_grid_spec};
use crate::{GridSpec, ResponseParams};

#[test]
fn the_points_are_the_cartesian_product_with_both_signs() {
    let grid = Grid::new(&TestStudy::new(1).to_search_context(), 0, &make_grid_spec(0));
    let mut points: Vec<_> =
        (0..grid.point_count() as u32).map(|i| format!("{:?}", grid.point(i))).collect();
    points.sort();
    points.dedup();
    assert_eq!(points.len(), 3 * 2 * 6 * 4 * 2 * 2 * 2);
    // A threshold of 27.5 is 1.5 standard deviations above the mean.
    let expected = ResponseParams::from_array(0, -1.0, [300.0, 2.0, -1.5, 1080.0, 0.0, 0.2]);
    assert!(points.contains(&format!("{expected:?}")));
}

#[test]
fn the_blocks_visit_each_point_at_most_once() {
    let context = TestStudy::new(1).to_search_context();
    let grid = Grid::new(&context, 0, &make_grid_spec(0));
    let (mut bases, mut visit_counts) = (WeatherBasisBlock::default(), vec![0; grid.point_count()]);
    for block in grid.blocks() {
        bases.fill(&context, &block);
        bases.point_indices.iter().for_each(|&index| visit_counts[index as usize] += 1);
    }
    assert_eq!(visit_counts.iter().max(), Some(&1));
    for (index, &count) in visit_counts.iter().enumerate().filter(|(_, count)| **count == 0) {
        // Only points that are not estimable, or nearly so, may be left out.
        let columns =
            context.build_weather_columns(&grid.point(index as u32), &mut Default::default());
        assert!(columns.iter().count() < 2, "point {index} has {count} visits");
    }
}

#[test]
fn shallow_gates_are_deduplicated_and_get_surrogates() {
    let spec =
        GridSpec { gate_log_steepnesses: vec![-5.0], gate_phases: vec![0.0], ..make_grid_spec(0) };
    let grid = Grid::new(&TestStudy::new(1).to_search_context(), 0, &spec);
    let gates: Vec<_> =
        grid.gates.iter().map(|gate| (gate.log_steepness, gate.threshold)).collect();
    assert_eq!((grid.user_gate_count, gates), (1, vec![(-5.0, -0.8), (-1.0, -0.8), (-1.0, 0.2)]));
}
