use super::GroupFit;
use crate::fixtures::assert_close;
use crate::fixtures::mixed_model::MixedFixture;
use crate::inference::candidates::Candidates;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::factorisation::Factorisation;
use crate::regression::mixed::group_design::GroupDesign;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::variances::Variances;

#[test]
fn a_score_is_the_gain_of_a_refit_with_the_interaction() {
    let fixture = MixedFixture::new(1);
    let design = GroupDesign::new(fixture.context.design(), fixture.study.data_step);
    let candidates = Candidates::new(&fixture.context, &design.mixed, 0.0);
    let (problem, variances) =
        (fixture.make_problem(&fixture.no_columns), Variances::new(&design.mixed));
    let make_data = || MixedData::new(&design.mixed, &problem, fixture.gene.weights.clone());
    let data = make_data();
    let fit = GroupFit::new(&design, &data, MixedFit::new(&data, variances.clone()).unwrap());
    let scan = fit.build_interaction(2).scan_candidates(&candidates);
    for index in (0..candidates.responses.len()).step_by(97) {
        let mut interaction = design.contrasts[1].clone();
        for (time, range) in design.mixed.time_point_ranges.iter().enumerate() {
            range
                .clone()
                .for_each(|i| interaction[i] *= f64::from(candidates.values[(index, time)]));
        }
        let mut data = make_data();
        data.add_adjustment(design.response_rows.start, &interaction);
        let ratio =
            fit.fit.factorisation.rss() / Factorisation::new(&data, &variances).unwrap().rss();
        let expected = scan.bartlett_factor * fit.fit.factorisation.residual_df * ratio.ln();
        // The scan omits rows of low leverage.
        assert_close(scan.statistics[index], expected, 0.02);
    }
}
