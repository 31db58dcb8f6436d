use super::{CountedObjective, NelderMead, Termination, Vertex};
use crate::fixtures::{assert_all_close, assert_close};

fn compute_rosenbrock([x, y]: [f64; 2]) -> f64 {
    1.0 + 100.0 * (y - x * x).powi(2) + (1.0 - x).powi(2)
}

/// The best vertex, the termination reason and the number of calls.
fn minimise(
    cost: impl Fn([f64; 2]) -> f64,
    step_sizes: [f64; 2],
    mut limit: usize,
) -> (Vertex<2>, Termination, usize) {
    let mut call_count = 0;
    let cost = |point| {
        call_count += 1;
        cost(point)
    };
    let mut objective = CountedObjective { cost, remaining_evaluations: &mut limit };
    let mut simplex = NelderMead::new(objective.evaluate([-1.2, 1.0]), step_sizes, &mut objective);
    let termination = simplex.minimise(1e-10, f64::INFINITY, &mut objective);
    (simplex.best(), termination, call_count)
}

/// R's `optim()` takes 195 evaluations from the same simplex to come within 1e-7.
#[test]
fn rosenbrock_converges_in_about_as_many_evaluations_as_in_r() {
    let (best, termination, call_count) = minimise(compute_rosenbrock, [0.12; 2], 1000);
    assert_all_close(&best.point, &[1.0, 1.0], 1e-4);
    assert_eq!(termination, Termination::Converged);
    assert!(call_count < 250, "{call_count}");
}

#[test]
fn the_evaluation_limit_is_kept_and_reported() {
    for limit in 1..60 {
        let (best, termination, call_count) = minimise(compute_rosenbrock, [0.12; 2], limit);
        assert_eq!((termination, call_count), (Termination::EvaluationLimit, limit));
        assert!(best.cost <= compute_rosenbrock([-1.2, 1.0]));
    }
}

#[test]
fn only_a_target_below_the_minimum_is_abandoned() {
    let [(reachable, all_calls), (unreachable, fewer_calls)] = [1.01, 0.5].map(|target_cost| {
        let mut remaining = 1000;
        let cost = |[x, y]: [f64; 2]| 1.0 + x * x + 3.0 * y * y;
        let mut objective = CountedObjective { cost, remaining_evaluations: &mut remaining };
        let mut simplex = NelderMead::new(objective.evaluate([2.0, 1.0]), [1.0; 2], &mut objective);
        (simplex.minimise(1e-10, target_cost, &mut objective), 1000 - remaining)
    });
    assert_eq!((reachable, unreachable), (Termination::Converged, Termination::Abandoned));
    assert!(2 * fewer_calls < all_calls, "{fewer_calls} and {all_calls}");
}

#[test]
fn an_infinite_cost_acts_as_a_constraint() {
    let constrained =
        |point: [f64; 2]| if point[0] > 0.5 { f64::INFINITY } else { compute_rosenbrock(point) };
    assert_close(minimise(constrained, [0.12; 2], 1000).0.cost, 1.25, 1e-3);
}

#[test]
fn an_axis_with_a_step_of_zero_is_fixed() {
    let (best, ..) = minimise(compute_rosenbrock, [0.0, 0.1], 1000);
    assert_all_close(&best.point, &[-1.2, 1.44], 1e-4);
}

/// The vertices (0, 0), (2, 0) and (0, 2) cost 1, 2 and 3, so the centroid is (1, 0). Each case
/// gives the costs of the successive trial points, and the points that a textbook iteration visits.
#[test]
fn one_iteration_reflects_expands_contracts_or_shrinks() {
    let (reflected, expanded, outside, inside) =
        ([2.0, -2.0], [3.0, -4.0], [1.5, -1.0], [0.5, 1.0]);
    let (best, second) = ([0.0, 0.0], [2.0, 0.0]);
    let check =
        |trial_costs: &[f64], expected_trials: &[[f64; 2]], expected_vertices: [[f64; 2]; 3]| {
            let mut costs = [1.0, 2.0, 3.0].iter().chain(trial_costs);
            let mut points = Vec::new();
            let cost = |point| {
                points.push(point);
                *costs.next().unwrap()
            };
            let mut objective = CountedObjective { cost, remaining_evaluations: &mut 100 };
            let mut simplex = NelderMead::new(objective.evaluate(best), [2.0; 2], &mut objective);
            simplex.iterate(&mut objective);
            assert_eq!(&points[3..], expected_trials);
            assert_eq!(Vec::from_iter(simplex.vertices.iter().map(|v| v.point)), expected_vertices);
        };
    check(&[1.5], &[reflected], [best, reflected, second]);
    check(&[0.5, 0.4], &[reflected, expanded], [expanded, best, second]);
    check(&[0.5, 0.6], &[reflected, expanded], [reflected, best, second]);
    check(&[2.5, 2.4], &[reflected, outside], [best, second, outside]);
    check(&[4.0, 2.9], &[reflected, inside], [best, second, inside]);
    let shrunk = [[1.0, 0.0], [0.0, 1.0]];
    check(
        &[4.0, 3.5, 5.0, 6.0],
        &[reflected, inside, shrunk[0], shrunk[1]],
        [best, shrunk[0], shrunk[1]],
    );
}
