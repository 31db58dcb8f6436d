use crate::fixtures::{TRUE_RESPONSE, TestStudy, assert_close, make_true_model};
use crate::{TermLayout, TimePoint};

#[test]
fn the_clock_curve_is_the_sum_of_the_clock_terms() {
    let study = TestStudy::new(1);
    let (model, columns) = (make_true_model(), study.build_reference_columns(&TRUE_RESPONSE));
    for (i, sample) in study.samples.iter().enumerate() {
        let expected = (3..7).map(|j| columns[j][i] * model.coefficients[j]).sum();
        let minute = sample.time_point.minute_of_day;
        assert_close(model.evaluate_clock(2, sample.age, &[minute])[0], expected, 1e-12);
    }
}

#[test]
fn the_dose_response_is_the_weather_terms_under_constant_weather() {
    let (mut study, model) = (TestStudy::with_steps(1, 5, 10), make_true_model());
    // The readings from 595 to 1005 minutes are centred on the phase of 800.
    study.samples[0].time_point = TimePoint { weather_index: 1015 / 5, minute_of_day: 1015 };
    for reading in [40.0, 65.0, 90.0] {
        study.series[1].fill(reading);
        let columns = study.build_reference_columns(&TRUE_RESPONSE);
        let expected = (7..9).map(|j| columns[j][0] * model.coefficients[j]).sum();
        let curve =
            model.evaluate_dose_response(&TermLayout::new(2), study.samples[0].age, &[reading], 10);
        assert_close(curve[0], expected, 1e-11);
    }
}
