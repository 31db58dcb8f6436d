use std::f64::consts::{SQRT_2, TAU};

use rand::RngExt;

use super::{GroupLasso, LassoSolution};
use crate::fixtures::{assert_close, fit_by_qr, make_rng};
use crate::numeric::gram::Cholesky;
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::{Sample, Standardiser, Term, TimePoint};

struct Row {
    age: f64,
    genotype_indicators: Vec<f64>,
    minute_of_day: usize,
    response: f64,
    noise: f64,
    weight: f64,
}

/// A regression on the terms of equation 14, with its columns written out by hand.
struct TestProblem {
    design: Design,
    gene: StandardisedGene,
    weather_columns: WeatherColumns,
    columns: Vec<Vec<f64>>,
}

const PAPER_TERMS: [Term; 7] = [
    Term::Intercept,
    Term::Age,
    Term::Genotype,
    Term::Clock,
    Term::AgeClock,
    Term::Weather,
    Term::AgeWeather,
];

impl TestProblem {
    /// The gene is the columns times `true_coefficients`, plus each row's noise.
    fn new(rows: &[Row], true_coefficients: &[f64]) -> Self {
        let to_sample = |(index, row): (usize, &Row)| Sample {
            time_point: TimePoint { weather_index: index as i64, minute_of_day: row.minute_of_day },
            age: row.age,
            genotype_indicators: row.genotype_indicators.clone(),
            ..Sample::default()
        };
        let expand_row = |row: &Row| {
            let (d, r, angle) = (row.age, row.response, TAU * row.minute_of_day as f64 / 1440.0);
            let (cos, sin) = (SQRT_2 * angle.cos(), SQRT_2 * angle.sin());
            [&[1.0, d], &row.genotype_indicators[..], &[cos, sin, d * cos, d * sin, r, d * r]]
                .concat()
        };
        let simulate = |row: &Row| {
            expand_row(row).iter().zip(true_coefficients).map(|(x, b)| x * b).sum::<f64>()
                + row.noise
        };
        let samples: Vec<_> = rows.iter().enumerate().map(to_sample).collect();
        let design = Design::new(&samples, Standardiser { mean: 0.0, sd: 1.0 });
        let (values, weights) = rows.iter().map(|row| (simulate(row), row.weight)).unzip();
        let responses: Vec<_> = rows.iter().map(|row| row.response).collect();
        let build_column = |j| rows.iter().map(|row| expand_row(row)[j]).collect();
        Self {
            gene: StandardisedGene::from_values(values, weights).unwrap(),
            weather_columns: design.build_weather_columns(&responses, 2),
            columns: (0..true_coefficients.len()).map(build_column).collect(),
            design,
        }
    }

    /// Two to four genotypes, unequal weights with some of 0, and a response correlated with age.
    fn draw(seed: u64) -> Self {
        let mut rng = make_rng(seed);
        let indicator_count = rng.random_range(1..4);
        let draw_coefficient = |_| if rng.random() { rng.random_range(-2.0..2.0) } else { 0.0 };
        let true_coefficients: Vec<_> = (0..8 + indicator_count).map(draw_coefficient).collect();
        let sample_count = rng.random_range(30..200);
        let draw_row = |index: usize| {
            let (age, level) = (rng.random_range(-1.7..1.7), index % (indicator_count + 1));
            Row {
                age,
                genotype_indicators: (1..=indicator_count).map(|i| f64::from(i == level)).collect(),
                minute_of_day: rng.random_range(0..1440),
                response: 0.3 * age + rng.random_range(0.0..1.0),
                noise: rng.random_range(-1.0..1.0),
                weight: rng.random_range(-0.3..3.0_f64).max(0.0),
            }
        };
        Self::new(&(0..sample_count).map(draw_row).collect::<Vec<_>>(), &true_coefficients)
    }

    /// The engine's problem, and its columns that correspond to `self.columns`.
    fn to_problem(&self) -> (LeastSquaresProblem<'_>, Cholesky) {
        let problem = LeastSquaresProblem::new(&self.design, &self.gene, &self.weather_columns);
        let columns =
            (0..problem.outcome_index()).filter(|&c| PAPER_TERMS.contains(&problem.term(c)));
        let candidates = problem.gram.cholesky(columns);
        (problem, candidates)
    }

    /// The largest violation of the Karush-Kuhn-Tucker conditions of equation 14, as a correlation
    /// of a column with the residuals. The groups and the weights are the paper's, by position, and
    /// the adaptive factors are from a QR decomposition.
    fn compute_kkt_violation(
        &self,
        penalises_response: bool,
        lambda: f64,
        coefficients: &[f64],
    ) -> f64 {
        let StandardisedGene { values, weights, sample_count, .. } = &self.gene;
        let predict =
            |i: usize| self.columns.iter().zip(coefficients).map(|(x, b)| x[i] * b).sum::<f64>();
        let residuals: Vec<_> = (0..values.len()).map(|i| values[i] - predict(i)).collect();
        let dot_residuals =
            |x: &Vec<f64>| (0..x.len()).map(|i| x[i] * residuals[i] * weights[i]).sum::<f64>();
        let gradient: Vec<_> = self.columns.iter().map(dot_residuals).collect();
        let ols = fit_by_qr(&self.columns, values, weights).coefficients;
        let norm = |values: &[f64]| values.iter().map(|x| x * x).sum::<f64>().sqrt();
        let genotype_count = self.columns.len() - 8;
        let sizes_and_weights = [
            (1, 0.0),
            (1, 1.0),
            (genotype_count, (genotype_count as f64).sqrt()),
            (2, SQRT_2),
            (2, SQRT_2),
            (1, if penalises_response { 7.0 } else { 0.0 }),
            (1, 7.0),
        ];
        let (mut start, mut max_violation) = (0, 0.0_f64);
        for (size, weight) in sizes_and_weights {
            let group = start..start + size;
            start += size;
            let penalty = lambda * weight / norm(&ols[group.clone()]).powi(2);
            let length = norm(&coefficients[group.clone()]);
            max_violation = max_violation.max(if length == 0.0 {
                norm(&gradient[group]) - penalty
            } else {
                norm(&Vec::from_iter(
                    group.map(|j| gradient[j] - penalty * coefficients[j] / length),
                ))
            });
        }
        max_violation / (*sample_count as f64 * dot_residuals(&residuals)).sqrt()
    }
}

fn select_coefficients(solution: &LassoSolution, candidates: &Cholesky) -> Vec<f64> {
    candidates.columns.iter().map(|&column| solution.coefficients[column]).collect()
}

#[test]
fn solutions_meet_the_optimality_conditions() {
    for seed in 0..100 {
        let test_problem = TestProblem::draw(seed);
        let (problem, candidates) = test_problem.to_problem();
        for unpenalised_term in [None, Some(Term::Weather)] {
            let mut lasso = GroupLasso::new(&problem, &candidates, unpenalised_term);
            for lambda in (-6..4).rev().map(|power| 10.0_f64.powi(power)).chain([0.0]) {
                lasso.solve(lambda);
                let coefficients =
                    select_coefficients(&lasso.to_solution(&lasso.iterate), &candidates);
                let violation = test_problem.compute_kkt_violation(
                    unpenalised_term.is_none(),
                    lambda,
                    &coefficients,
                );
                assert!(violation < 1e-3, "{violation} for seed {seed} and lambda {lambda}");
            }
        }
    }
}

#[test]
fn the_path_runs_from_the_unpenalised_terms_to_least_squares() {
    for seed in 0..100 {
        let test_problem = TestProblem::draw(seed);
        let (problem, candidates) = test_problem.to_problem();
        let response_column = problem.outcome_index() - 2;
        for (unpenalised_term, first) in
            [(None, vec![0]), (Some(Term::Weather), vec![0, response_column])]
        {
            let path = GroupLasso::new(&problem, &candidates, unpenalised_term).compute_path();
            assert_eq!(path[0].active_columns, first, "seed {seed}");
            assert!(path.array_windows().all(|[a, b]| a.active_columns != b.active_columns));
            let last = path.last().unwrap();
            assert_eq!(last.active_columns, candidates.columns, "seed {seed}");
            let coefficients = select_coefficients(last, &candidates);
            assert!(
                test_problem.compute_kkt_violation(true, 0.0, &coefficients) < 1e-3,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_path_that_stops_early_has_the_leading_active_sets_of_the_whole_path() {
    for seed in 0..20 {
        let test_problem = TestProblem::draw(seed);
        let (problem, candidates) = test_problem.to_problem();
        let make_lasso = || GroupLasso::new(&problem, &candidates, None);
        let to_sets =
            |path: Vec<LassoSolution>| Vec::from_iter(path.into_iter().map(|s| s.active_columns));
        let expected = to_sets(make_lasso().compute_path());
        for length in 1..=expected.len() {
            let mut visited = Vec::new();
            let path = make_lasso().compute_path_until(|columns| {
                visited.push(columns.to_vec());
                visited.len() == length
            });
            assert_eq!(visited, expected[..length], "seed {seed}");
            assert_eq!(to_sets(path), visited, "seed {seed}");
        }
    }
}

/// The expected values are from gglasso 1.6, which divides the RSS by the 40 samples:
///
/// ```r
/// i <- 0:39; d <- i / 13 - 1.5; r <- sin(i)^2; angle <- 2 * pi * 370 * i / 1440
/// clock <- sqrt(2) * cbind(cos(angle), sin(angle))
/// x <- cbind(d, i %% 3 == 0, clock, d * clock, r, d * r)
/// y <- drop(x %*% c(0.8, 0.5, 0.6, -0.4, 0.2, 0.1, 2, -1)) + 0.5 * sin(i^2)
/// y <- (y - mean(y)) / sqrt(mean((y - mean(y))^2))
/// group <- c(1, 2, 3, 3, 4, 4, 5, 6)
/// pf <- c(1, 1, sqrt(2), sqrt(2), 7, 7) / tapply(coef(lm(y ~ x))[-1]^2, group, sum)
/// coef(gglasso::gglasso(x, y, group, lambda = c(3, 0.3, 0.03) / 40, pf = pf, eps = 1e-20))
/// ```
#[test]
fn unweighted_solutions_match_gglasso() {
    let expected = [
        [-0.496455, 0.009378, 0.0, 0.243381, -0.160001, 0.0, 0.0, 0.981277, 0.0],
        [-0.9927, 0.245609, 0.0, 0.468444, -0.337035, 0.0, 0.0, 1.963591, 0.0],
        [
            -1.07467, 0.374076, 0.151546, 0.489616, -0.356318, 0.080263, 0.020186, 2.028672,
            -0.231618,
        ],
    ];
    let make_row = |i: usize| Row {
        age: i as f64 / 13.0 - 1.5,
        genotype_indicators: vec![f64::from(i.is_multiple_of(3))],
        minute_of_day: 370 * i % 1440,
        response: (i as f64).sin().powi(2),
        noise: 0.5 * ((i * i) as f64).sin(),
        weight: 1.0,
    };
    let rows: Vec<_> = (0..40).map(make_row).collect();
    let test_problem = TestProblem::new(&rows, &[0.0, 0.8, 0.5, 0.6, -0.4, 0.2, 0.1, 2.0, -1.0]);
    let (problem, candidates) = test_problem.to_problem();
    let mut lasso = GroupLasso::new(&problem, &candidates, None);
    for (lambda, expected) in [3.0, 0.3, 0.03].into_iter().zip(expected) {
        lasso.solve(lambda);
        for (actual, expected) in
            select_coefficients(&lasso.to_solution(&lasso.iterate), &candidates)
                .into_iter()
                .zip(expected)
        {
            assert_close(actual, expected, 5e-4);
            assert_eq!(actual == 0.0, expected == 0.0);
        }
    }
}
