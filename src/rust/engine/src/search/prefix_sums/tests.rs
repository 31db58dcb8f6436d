use pulp::Simd;

use super::{Resolution, ResponseTables, Stimuli};
use crate::fixtures::{
    TRUE_RESPONSE, TestStudy, assert_all_close, draw_response, for_each_instruction_set, make_rng,
};
use crate::numeric::simd::{AlignedF32x16, as_flattened};
use crate::search::context::SearchContext;
use crate::{Gate, ResponseParams, Stimulus};

/// The `f32` response of each sample.
fn compute_responses(
    simd: impl Simd,
    context: &SearchContext,
    response: &ResponseParams,
    resolution: Resolution,
) -> Vec<f64> {
    let period_steps = context.bounds.period_to_steps(response.period);
    let series = context.series_cache.get_series(period_steps, resolution);
    let [stimuli, gate_values] =
        &mut [(); 2].map(|()| vec![AlignedF32x16::default(); series.vector_count()]);
    series.fill_stimuli(simd, response.factor, response.stimulus, stimuli);
    series.fill_gate_values(simd, response.gate, gate_values);
    let normalising_constant = response.stimulus.normalising_constant();
    let computed = Stimuli::Computed { factor: response.factor, stimulus: response.stimulus };
    let [tabulated, computed]: [Vec<f64>; 2] =
        [Stimuli::Tabulated(stimuli), computed].map(|stimuli| {
            let tables =
                ResponseTables { period_steps, normalising_constant, stimuli, gate_values };
            // A reused buffer has arbitrary contents, which must not reach the result.
            let buffer = &mut vec![AlignedF32x16([f32::NAN; 16]); 5000];
            let mut values =
                vec![AlignedF32x16([f32::NAN; 16]); context.collapsed_design.vector_count()];
            series.sum_windows(simd, tables, buffer, &mut values);
            assert!(as_flattened(&values).iter().all(|value| value.is_finite()));
            let time_points = &context.collapsed_design.time_points;
            let rows = context
                .design()
                .samples
                .iter()
                .map(|sample| time_points.binary_search(&sample.time_point));
            rows.map(|row| as_flattened(&values)[row.unwrap()].into()).collect()
        });
    assert_eq!(tabulated, computed);
    computed
}

#[test]
fn f32_responses_match_the_f64_formula_for_each_step_and_instruction_set() {
    for (data_step, time_step) in [(10, 10), (1, 7), (10, 30), (60, 720)] {
        let study = TestStudy::with_steps(1, data_step, time_step);
        let context = study.to_search_context();
        for seed in 0..10 {
            let response = context.bounds.clamp(draw_response(&mut make_rng(seed)));
            let expected = study.compute_reference_responses(&response);
            for_each_instruction_set!(|simd| {
                assert_all_close(
                    &compute_responses(simd, &context, &response, Resolution::Full),
                    &expected,
                    1e-3,
                );
            });
        }
    }
}

#[test]
fn every_window_length_is_summed_correctly_across_lanes_and_buckets() {
    let study = TestStudy::with_steps(2, 60, 60);
    let context = study.to_search_context();
    for period_steps in 1..=context.bounds.max_period_steps {
        let response = ResponseParams { period: 60.0 * period_steps as f64, ..TRUE_RESPONSE };
        let values = compute_responses(pulp::Scalar, &context, &response, Resolution::Full);
        assert_all_close(&values, &study.compute_reference_responses(&response), 1e-3);
    }
}

#[test]
fn overlapping_windows_with_different_utc_offsets_keep_their_own_gate() {
    let mut study = TestStudy::new(3);
    for sample in study.samples.iter_mut().filter(|s| s.time_point.weather_index % 2 == 0) {
        sample.time_point.minute_of_day = (sample.time_point.minute_of_day + 180) % 1440;
    }
    let context = study.to_search_context();
    let expected =
        context.regression.compute_response_values(&TRUE_RESPONSE, &mut Default::default());
    assert_all_close(
        &compute_responses(pulp::Scalar, &context, &TRUE_RESPONSE, Resolution::Full),
        &expected,
        1e-3,
    );
}

#[test]
fn the_coarse_resolution_downsamples_only_long_windows_and_stays_close() {
    let context = TestStudy::with_steps(4, 1, 1).to_search_context();
    for period in [15.0, 420.0, 2880.0] {
        let response = ResponseParams { period, ..TRUE_RESPONSE };
        let [coarse, full] = [Resolution::Coarse, Resolution::Full]
            .map(|resolution| compute_responses(pulp::Scalar, &context, &response, resolution));
        assert_eq!(coarse == full, period == 15.0);
        assert_all_close(&coarse, &full, 0.08);
    }
}

#[test]
fn downsampled_windows_of_a_linear_trend_have_the_exact_mean_at_any_alignment() {
    let stimulus = Stimulus { sign: 1.0, log_steepness: -9.0, threshold: -1.0 };
    for (data_step, time_step) in [(10, 10), (1, 10), (1, 7)] {
        let mut study = TestStudy::with_steps(5, data_step, time_step);
        // The trend is 0.007 standard deviations in half an hour.
        for (row, reading) in study.series[0].iter_mut().enumerate() {
            *reading = 20.0 + 5.0 * (row * data_step) as f64 / 4320.0;
        }
        let context = study.to_search_context();
        for period_steps in (1..=context.bounds.max_period_steps).rev().step_by(13) {
            let period = (period_steps * time_step) as f64;
            let response = ResponseParams { factor: 0, period, stimulus, gate: Gate::OPEN };
            let expected = study.compute_reference_responses(&response);
            let values = compute_responses(pulp::Scalar, &context, &response, Resolution::Coarse);
            assert_all_close(&values, &expected, 1.5e-3);
        }
    }
}

#[test]
fn a_downsampled_gate_keeps_its_phase_for_each_utc_offset() {
    let mut study = TestStudy::new(6);
    study.series[1].fill(72.0);
    for sample in study.samples.iter_mut().filter(|s| s.time_point.weather_index % 2 == 0) {
        sample.time_point.minute_of_day = (sample.time_point.minute_of_day + 180) % 1440;
    }
    let context = study.to_search_context();
    let response = ResponseParams { period: 870.0, ..TRUE_RESPONSE };
    let expected = context.regression.compute_response_values(&response, &mut Default::default());
    let values = compute_responses(pulp::Scalar, &context, &response, Resolution::Coarse);
    assert_all_close(&values, &expected, 5e-3);
}
