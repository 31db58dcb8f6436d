use super::{Window, compute_covariates};
use crate::fixtures::{FACTOR_STANDARDISERS, TestStudy};

#[test]
fn a_long_window_without_weather_takes_the_mean_of_the_shorter_one() {
    let study = TestStudy::new(1);
    let windows = [4320.0, 12_960.0].map(|period| Window {
        factor: 0,
        period,
        factor_standardiser: FACTOR_STANDARDISERS[0],
    });
    let columns =
        compute_covariates(&windows, &study.samples, &study.to_regression_context().evaluator);
    let [.., short, long] = &columns[..] else { panic!("each window has a column") };
    for (i, sample) in study.samples.iter().enumerate() {
        assert!(long[i].is_finite());
        assert_eq!(long[i] == short[i], sample.day_index < 9, "on day {}", sample.day_index);
    }
}
