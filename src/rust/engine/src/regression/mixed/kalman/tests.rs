use crate::fixtures::assert_close;
use crate::fixtures::mixed_model::MixedFixture;

#[test]
fn the_traces_are_derivatives_of_the_log_determinant() {
    let fixture = MixedFixture::new(1);
    let precisions: Vec<_> =
        (0..fixture.design.time_points.len()).map(|t| (t % 4) as f64).collect();
    let sds: Vec<_> = (0..precisions.len()).map(|t| 0.5 + 0.5 * (t % 3) as f64).collect();
    let variances = fixture.make_variances().process;
    let filter = |variances| fixture.design.process.filter::<f64>(&precisions, &sds, variances);
    let f32_traces = fixture.design.process.filter::<f32>(&precisions, &sds, variances).traces;
    for (component, trace) in filter(variances).traces.into_iter().enumerate() {
        assert_close(f32_traces[component], trace, 1e-3 * trace);
        let [lower, upper] = [-0.01_f64, 0.01].map(|step| {
            let mut variances = variances;
            variances[component] *= step.exp();
            filter(variances).log_determinant
        });
        assert_close(trace, (upper - lower) / 0.02, 2e-3);
    }
}
