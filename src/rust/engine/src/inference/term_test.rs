//! Tests of stated terms: the age, the genotype, the clock, and responses with given values.
//!
//! Each is a Wald test in the null model of the test of weather, under its robust weights.
//!
//! * The responses are fixed effects together, so each is tested given all other terms.
//! * The age, the genotype and the clock are tested without the responses: a daily rhythm counts
//!   whatever drives it. The age x clock columns are averaged over the samples, by their regression
//!   on the main effects.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use super::null_model::NullModel;
use super::pooled_noise::PooledNoise;
use crate::model::term::Term;
use crate::regression::context::{RegressionContext, TrainingData};
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::{Observations, StandardisedGene};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::contrasts::WaldTest;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::kalman::RHYTHM_INDEX;
use crate::regression::mixed::reml::{self, MixedFit};
use crate::regression::mixed::robust::RobustFit;
use crate::regression::mixed::variances::Variances;

/// The tested terms that need no weather, in the order of the results.
const MAIN_TERMS: [Term; 3] = [Term::Clock, Term::Age, Term::Genotype];

/// One term of one gene, in the unit of the expression for each unit of its design columns.
pub struct TermEstimate {
    /// The F statistic.
    pub statistic: f64,
    /// The number of the term's columns that are estimable from the gene's samples.
    pub numerator_df: usize,
    pub denominator_df: f64,
    /// The index among the term's columns of the first of `estimates`.
    pub component: usize,
    /// The clock's coefficients, or the one of another term that is furthest from 0. A second one
    /// that does not exist is NaN.
    pub estimates: [f64; 2],
    /// Their two variances, and their covariance.
    pub covariance: [f64; 3],
}

impl TermEstimate {
    /// `components` has the index among the columns of `term` of each contrast of `test`.
    fn new(term: Term, components: &[usize], test: &WaldTest, scale: f64) -> Self {
        let compare =
            |&a: &usize, &b: &usize| test.estimates[a].abs().total_cmp(&test.estimates[b].abs());
        let is_pair = term == Term::Clock && components.len() == 2;
        let first = if is_pair { 0 } else { (0..components.len()).max_by(compare).unwrap_or(0) };
        let get_covariance = |row| if is_pair { test.covariance[(row, 1)] } else { f64::NAN };
        let second = if is_pair { test.estimates[1] } else { f64::NAN };
        Self {
            statistic: test.statistic,
            numerator_df: components.len(),
            denominator_df: test.denominator_df,
            component: components[first],
            estimates: [test.estimates[first], second].map(|value| scale * value),
            covariance: [test.covariance[(first, first)], get_covariance(1), get_covariance(0)]
                .map(|value| scale * scale * value),
        }
    }
}

/// The state that the tests of all genes have in common.
pub struct TermTest {
    design: Design,
    null_model: NullModel,
    responses: WeatherColumns,
}

impl TermTest {
    /// Each of `responses` has a value of order 1 for each sample, in the input order.
    pub fn new(data: TrainingData, noise: &PooledNoise, responses: &[&[f64]]) -> Self {
        let mut context = RegressionContext::new(data);
        let terms = &mut context.design.column_terms;
        terms.retain(|term| !term.is_weather());
        terms.extend(responses.iter().map(|_| Term::Weather));
        let indices = &context.design.input_indices;
        let sort_values = |values: &&[f64]| indices.iter().map(|&i| values[i]).collect();
        Self {
            responses: WeatherColumns::new(responses.iter().map(sort_values).collect()),
            null_model: NullModel::new(&context, noise),
            design: context.design,
        }
    }

    /// The clock, the age, the genotype, and then each response. A term is `None` if the gene's
    /// samples cannot estimate it, and all are if the gene is unexpressed or cannot be fitted.
    pub fn test_gene(
        &self,
        observations: Observations,
        min_expressed_rate: f64,
    ) -> Vec<Option<TermEstimate>> {
        let term_count = MAIN_TERMS.len() + self.responses.iter().count();
        let mut results = Vec::from_iter((0..term_count).map(|_| None));
        let gene = StandardisedGene::new(&self.design, observations).ok();
        if let Some(gene) = gene.filter(|gene| gene.is_expressed(min_expressed_rate))
            && let Some(RobustFit { mut data, fit: null, .. }) =
                self.null_model.fit_gene(&self.design, &gene)
        {
            let (main_results, response_results) = results.split_at_mut(MAIN_TERMS.len());
            for (slot, term) in main_results.iter_mut().zip(MAIN_TERMS) {
                *slot = self.test_main_term(&data, &null.next_variances, term, gene.scale);
            }
            self.test_responses(&gene, &mut data, null.next_variances, response_results);
        }
        results
    }

    fn test_main_term(
        &self,
        data: &MixedData,
        variances: &Variances,
        term: Term,
        scale: f64,
    ) -> Option<TermEstimate> {
        let (terms, columns) = (&self.design.column_terms, self.design.covariates());
        let mut main_rows = data.fixed_rows.clone();
        main_rows.retain(|&row| terms[row] != Term::AgeClock);
        let indices: Vec<_> =
            (0..main_rows.len()).filter(|&i| terms[main_rows[i]] == term).collect();
        if indices.is_empty() {
            return None;
        }
        let main =
            Mat::from_fn(data.weights.len(), main_rows.len(), |i, j| columns[main_rows[j]][i]);
        let weighted =
            Mat::from_fn(main.ncols(), main.nrows(), |j, i| data.weights[i] * main[(i, j)]);
        let regression = (&weighted * main).llt(Side::Lower).ok()?.solve(weighted);

        let is_own_row = |&row: &usize| {
            terms[row] == term || (terms[row] == Term::AgeClock && term != Term::Genotype)
        };
        let own_rows: Vec<_> = (0..terms.len()).filter(is_own_row).collect();
        let mut contrasts = Mat::zeros(data.design.rows.nrows(), indices.len());
        for (column, &index) in indices.iter().enumerate() {
            let sample_weights: Vec<_> = regression.row(index).iter().copied().collect();
            let products = data.design.rows.multiply_vector(&sample_weights);
            own_rows.iter().for_each(|&row| contrasts[(row, column)] = products[row]);
        }
        let first_row = terms.iter().position(|&other| other == term)?;
        let components: Vec<_> = indices.iter().map(|&i| main_rows[i] - first_row).collect();
        let fit = fit_main_term(data, variances.clone(), term)?;
        let test = WaldTest::new(data, &fit, contrasts.as_ref());
        Some(TermEstimate::new(term, &components, &test, scale))
    }

    /// Adds the estimable responses to `data`, and sets their elements of `results`.
    fn test_responses(
        &self,
        gene: &StandardisedGene,
        data: &mut MixedData,
        variances: Variances,
        results: &mut [Option<TermEstimate>],
    ) {
        let problem = LeastSquaresProblem::new(&self.design, gene, &self.responses);
        let mut columns = problem.full_model.columns.clone();
        columns.retain(|&column| problem.is_weather(column));
        if columns.is_empty() {
            return;
        }
        for (row, &column) in data.design.adjustment_rows.clone().zip(&columns) {
            data.add_adjustment(row, problem.columns[column]);
        }
        let Some(fit) = MixedFit::estimate(data, variances, reml::SETTINGS.fine_tolerance) else {
            return;
        };
        let first_column = problem.outcome_index() - results.len();
        for (&row, column) in data.adjustment_rows.iter().zip(columns) {
            let contrast = Mat::from_fn(data.design.rows.nrows(), 1, |i, _| f64::from(i == row));
            let test = WaldTest::new(data, &fit, contrast.as_ref());
            results[column - first_column] =
                Some(TermEstimate::new(Term::Weather, &[0], &test, gene.scale));
        }
    }
}

/// The fit in which `term` is tested, from the `variances` of the null model. It excludes:
///
/// * What a gene without the term lacks: its smooth terms, and for the clock the daily cosine of the
///   time process. They would compete with the term for its effect.
/// * The noise effects, such as the latent factors, which are orthogonal to the main effects. They
///   would leave the residuals while their chance correlation with the term stayed in its estimate.
fn fit_main_term(data: &MixedData, mut variances: Variances, term: Term) -> Option<MixedFit> {
    if term == Term::Clock {
        variances.process[RHYTHM_INDEX] = 0.0;
    }
    for (variance, effect) in variances.effects.iter_mut().zip(&data.design.effects) {
        let is_own = effect.shape.is_some_and(|shape| shape.spec().required_terms.contains(&term));
        if is_own || effect.is_noise() {
            *variance = 0.0;
        }
    }
    MixedFit::estimate(data, variances, reml::SETTINGS.fine_tolerance)
}
