use super::{EvaluatorWorkspace, ResponseEvaluator, sum_windows_with};
use crate::fixtures::{
    FACTOR_STANDARDISERS, TRUE_RESPONSE, TestStudy, assert_all_close, draw_response,
    for_each_instruction_set, make_rng,
};
use crate::{ResponseParams, Sample};

fn evaluate(study: &TestStudy, samples: &[Sample], response: &ResponseParams) -> Vec<f64> {
    let (standardiser, workspace) =
        (FACTOR_STANDARDISERS[response.factor], &mut Default::default());
    ResponseEvaluator::new(&study.to_weather(), samples).compute_response_values(
        response,
        standardiser,
        workspace,
    )
}

#[test]
fn responses_match_the_formula_for_each_step_and_instruction_set() {
    // A step of 7 minutes does not divide the day, and one of 720 has cycles shorter than a vector.
    for (data_step, time_step) in [(10, 10), (1, 7), (10, 30), (60, 720)] {
        let study = TestStudy::with_steps(1, data_step, time_step);
        let evaluator = ResponseEvaluator::new(&study.to_weather(), &study.samples);
        let workspace = &mut EvaluatorWorkspace::default();
        for seed in 0..8 {
            let response = draw_response(&mut make_rng(seed));
            let expected = study.compute_reference_responses(&response);
            let standardiser = FACTOR_STANDARDISERS[response.factor];
            for_each_instruction_set!(|simd| {
                let sums = sum_windows_with(simd, &evaluator, &response, standardiser, workspace);
                let values: Vec<_> =
                    evaluator.time_point_indices.iter().map(|&i| sums[i]).collect();
                assert_all_close(&values, &expected, 1e-11);
            });
        }
    }
}

#[test]
fn a_sample_has_the_same_bits_alone_as_among_others() {
    let study = TestStudy::with_steps(2, 10, 30);
    let together = evaluate(&study, &study.samples, &TRUE_RESPONSE);
    for (sample, expected) in study.samples.chunks(1).zip(together) {
        assert_eq!(evaluate(&study, sample, &TRUE_RESPONSE), [expected]);
    }
}

#[test]
fn exactly_the_windows_with_a_missing_reading_are_nan() {
    let mut study = TestStudy::new(3);
    let mut sample = study.samples[0].clone();
    study.series[TRUE_RESPONSE.factor][1000] = f64::NAN;
    let row_count = study.series[0].len() as i64;
    for row in (-2..50).chain(990..1050).chain(row_count - 2..row_count + 3) {
        sample.time_point.weather_index = row;
        let window = row - 42..row;
        let is_missing = window.start < 0 || window.contains(&1000) || window.end > row_count;
        let values = evaluate(&study, std::slice::from_ref(&sample), &TRUE_RESPONSE);
        assert_eq!(values[0].is_nan(), is_missing, "row {row}");
    }
}

#[test]
fn window_means_are_arithmetic_means() {
    let study = TestStudy::with_steps(4, 10, 30);
    let evaluator = ResponseEvaluator::new(&study.to_weather(), &study.samples);
    for period in [30.0, 540.0, 4320.0] {
        let compute_mean = |sample| {
            let window = study.list_window(sample, 1, period);
            window.iter().map(|(reading, _)| reading).sum::<f64>() / window.len() as f64
        };
        let expected: Vec<_> = study.samples.iter().map(compute_mean).collect();
        let means = evaluator.compute_window_means(
            1,
            period,
            FACTOR_STANDARDISERS[1],
            &mut Default::default(),
        );
        assert_all_close(&means, &expected, 1e-9);
    }
}
