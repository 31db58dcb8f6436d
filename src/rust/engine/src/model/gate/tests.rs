use super::Gate;
use crate::fixtures::{
    assert_close, compute_reference_gate, draw_response, for_each_instruction_set, make_rng,
};

#[test]
fn tabulated_values_match_the_formula_on_each_instruction_set() {
    for seed in 0..20 {
        let gate = draw_response(&mut make_rng(seed)).gate;
        for (first_minute, step) in [(0, 1), (-35, 7), (1400, 1500)] {
            for_each_instruction_set!(|simd| {
                let mut values = [0.0; 240];
                gate.tabulate(simd, first_minute, step, &mut values);
                for (i, value) in values.into_iter().enumerate() {
                    let minute = first_minute as f64 + (i * step) as f64;
                    assert_close(value, compute_reference_gate(gate, minute), 1e-11);
                }
            });
        }
    }
}

#[test]
fn thresholds_outside_the_unit_interval_match_the_formula() {
    for threshold in [-2.0, -1.1, 1.1, 2.0] {
        let gate = Gate { phase: 300.0, log_steepness: 0.5, threshold };
        for (minute, value) in gate.evaluate_by_minute().into_iter().enumerate() {
            assert_close(value, compute_reference_gate(gate, minute as f64), 1e-11);
        }
    }
}

#[test]
fn extreme_parameters_stay_finite_between_zero_and_one() {
    for log_steepness in [-1e3, 20.0, 1e3] {
        for threshold in [-50.0, -0.3, 50.0] {
            let values = Gate { phase: 0.0, log_steepness, threshold }.evaluate_by_minute();
            assert!(values.iter().all(|value| (-1e-9..=1.0 + 1e-9).contains(value)));
            assert_close(values[0], 1.0, 1e-9);
            assert_close(values[720], 0.0, 1e-9);
        }
    }
}

#[test]
fn a_steep_gate_is_open_for_the_arc_above_its_threshold() {
    // The cosine exceeds 0.49 within 242.6 minutes of the phase.
    let gate = Gate { phase: 100.0, log_steepness: 7.0, threshold: 0.49 };
    assert_eq!(gate.count_open_minutes(), 2 * 242 + 1);
}

#[test]
fn the_gate_is_one_half_where_the_cosine_equals_the_threshold() {
    let gate = Gate { phase: 0.0, log_steepness: 0.0, threshold: -1.0 };
    assert_eq!(gate.evaluate_by_minute()[720], 0.5);
}
