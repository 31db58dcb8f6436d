use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};

use super::{MixedFit, Variances};
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{TestStudy, assert_close};
use crate::model::sample::{Sample, TimePoint};
use crate::regression::design::WeatherColumns;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;

#[test]
fn the_scores_and_the_average_information_are_those_of_a_dense_covariance() {
    let fixture = MixedFixture::new(1);
    let (problem, variances) =
        (fixture.make_problem(&fixture.no_columns), fixture.make_variances());
    let data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
    let fit = MixedFit::new(&data, variances.clone()).unwrap();
    let covariates = fixture.context.design().covariates();
    let (x, covariance) = (fixture.to_matrix(&covariates), fixture.build_covariance(&variances));
    let invert = |matrix: Mat<f64>| matrix.llt(Side::Lower).unwrap().inverse();
    let precision = invert(covariance.clone());
    let weighted = &precision * &x;
    let projection =
        &precision - &weighted * invert(x.transpose() * &weighted) * weighted.transpose();
    let dense = fixture.fit_densely(&variances, &covariates);
    let residuals = dense.scaled_residuals / dense.rss.sqrt();

    let (count, df) = (fit.scores.len(), fit.factorisation.residual_df);
    let mut effects = Vec::new();
    for (index, score) in fit.scores.iter().enumerate() {
        let mut doubled = variances.clone();
        *doubled.iter_mut().nth(index).unwrap() *= 2.0;
        let part = fixture.build_covariance(&doubled) - &covariance;
        assert_close(score.df, (&projection * &part).diagonal().column_vector().sum(), 1e-2);
        effects.push(part * &residuals);
        assert_close(score.squared_norm, df * (residuals.transpose() * &effects[index]), 1e-2);
    }
    let information = fit.compute_average_information();
    for (i, j) in (0..count).flat_map(|i| (0..count).map(move |j| (i, j))) {
        let [a, b] = [i, j].map(|index| residuals.transpose() * &effects[index]);
        let expected = df * (effects[i].transpose() * &projection * &effects[j] - a * b);
        assert_close(information[(i, j)], expected, 1e-3);
    }
}

#[test]
fn no_change_of_one_variance_improves_the_estimate() {
    for seed in 0..3 {
        let fixture = MixedFixture::new(seed);
        let problem = fixture.make_problem(&fixture.no_columns);
        let data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
        let start = MixedFit::new(&data, Variances::new(&fixture.design)).unwrap();
        let fit = MixedFit::estimate(&data, start.variances.clone(), 1e-3).unwrap();
        assert!(fit.objective < start.objective - 5.0);
        for index in 0..fit.scores.len() {
            for ratio in [0.3, 0.7, 1.4, 3.0] {
                let mut variances = fit.variances.clone();
                *variances.iter_mut().nth(index).unwrap() *= ratio;
                // Components that enter or leave the computation shift the objective a little.
                let change = MixedFit::new(&data, variances).unwrap().objective - fit.objective;
                assert!(change > -0.5, "seed {seed}, variance {index} times {ratio}: {change}");
            }
        }
    }
}

/// `data-raw/reml-reference.R` writes the samples and nlme's estimates.
#[test]
fn the_estimates_without_a_prior_are_those_of_nlme() {
    let parse = |line: &str| line.split(' ').map(|field| field.parse().unwrap()).collect();
    let lines: Vec<Vec<f64>> =
        include_str!("../../../fixtures/nlme.txt").lines().map(parse).collect();
    let (expected, rows) = lines.split_first().unwrap();
    let to_sample = |row: &Vec<f64>| Sample {
        time_point: TimePoint {
            weather_index: row[1] as i64 / 10,
            minute_of_day: row[1] as usize % 1440,
        },
        age: (row[1] / 1440.0).floor(),
        genotype_indicators: vec![row[0]],
        ..Sample::default()
    };
    let study = TestStudy { samples: rows.iter().map(to_sample).collect(), ..TestStudy::new(1) };
    let context = study.to_regression_context();
    let mut design = MixedDesign::new(&context.design, study.data_step);
    design.priors.iter_mut().for_each(|prior| prior.df = 1e-6);
    let values = rows.iter().map(|row| row[2]).collect();
    let gene = StandardisedGene::from_values(values, vec![1.0; rows.len()]).unwrap();
    let no_weather = WeatherColumns::default();
    let problem = LeastSquaresProblem::new(&context.design, &gene, &no_weather);
    let data = MixedData::new(&design, &problem, gene.weights.clone());
    let start = Variances {
        process: [0.1, 0.1, 0.0, 0.1, 0.0, 0.0],
        effects: vec![0.0; design.effects.len()],
    };
    let [point, short, _, rhythm, ..] =
        MixedFit::estimate(&data, start, 1e-4).unwrap().variances.process;
    for (actual, expected) in [point, short, rhythm].iter().zip(expected) {
        assert_close(actual / expected, 1.0, 0.03);
    }
}
