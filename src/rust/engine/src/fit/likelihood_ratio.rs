//! `fit.lrt`: the model of Nagano et al. (2012), as described in section 2.1.

use std::f64::consts::PI;

use super::fitted_gene::FittedGene;
use super::genotype_response::fit_with_genotype_responses;
use super::linear_fit::LinearFit;
use super::method::{FitInput, FitMethod};
use super::mixed_fit::MixedFitter;
use crate::model::response::ResponseParams;
use crate::model::term::Term;
use crate::numeric::gram::Gram;
use crate::numeric::order_statistics::min_by_cost;
use crate::regression::criterion::QuasiLikelihood;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::search::constrained::fit_constrained_responses;
use crate::search::context::Workspace;
use crate::search::prefix_sums::Resolution;
use crate::settings::define_settings;

define_settings! {
    /// The search for the clock's phase, over half a cycle since coefficients may be negative.
    struct LikelihoodRatioSettings {
        /// Initial grid points. The RSS has at most two minima in the half cycle.
        phase_grid_size: u32 = 8,
        /// In radians: half a minute of the day.
        phase_tolerance: f64 = PI / 1440.0,
    }
}

/// Backward elimination by likelihood-ratio tests, in the mixed model. The response has one of six constrained forms,
/// and the clock and its interaction with age have one phase.
pub struct LikelihoodRatioMethod {
    /// Indexed by degrees of freedom.
    critical_values: Vec<f64>,
    settings: LikelihoodRatioSettings,
}

/// The least-squares fit of some columns, under the constraint of one clock phase.
struct Submodel {
    columns: Vec<usize>,
    parameter_count: usize,
    coefficients: Vec<f64>,
    rss: f64,
}

/// A form of the response, with the terms that pass their tests.
struct SelectedModel {
    response: Option<ResponseParams>,
    terms: Vec<Term>,
    /// Of those terms.
    parameter_count: usize,
    /// With the critical value of the gate's parameters added.
    deviance: f64,
    fit: LinearFit,
}

struct PhaseFit {
    phase: f64,
    rss: f64,
    coefficients: Vec<f64>,
}

impl FitMethod for LikelihoodRatioMethod {
    fn fit_gene(&self, input: FitInput, workspace: &mut Workspace) -> Option<FittedGene> {
        let fit = |input: FitInput, workspace: &mut _| self.fit_common_response(input, workspace);
        fit_with_genotype_responses(input, workspace, fit)
    }
}

impl LikelihoodRatioMethod {
    fn fit_common_response(
        &self,
        input: FitInput,
        workspace: &mut Workspace,
    ) -> Option<FittedGene> {
        let mut fitter = MixedFitter::new(input);
        let choice = fitter.choose_response(workspace)?;
        let start = choice.responses.first().copied();
        fitter.select_shapes(&fitter.build_columns(start, workspace))?;
        let mut best = self.select_model(&mut fitter, input, start, &[], workspace)?;
        // A gate and the clock are confounded, so the clock's test needs the response without it.
        if best.terms.contains(&Term::Weather)
            && best.terms.contains(&Term::Clock)
            && !best.terms.contains(&Term::AgeClock)
            && !fitter.list_required_terms().contains(&Term::Clock)
        {
            let clock_terms = &[Term::Clock, Term::AgeClock];
            let reduced =
                self.select_model(&mut fitter, input, best.response, clock_terms, workspace);
            let is_sufficient = |reduced: &SelectedModel| {
                let df = best.parameter_count.saturating_sub(reduced.parameter_count);
                reduced.deviance - best.deviance < self.critical_values[df]
            };
            best = reduced.filter(is_sufficient).unwrap_or(best);
        }
        let fitted = best.fit.into_fitted_gene(input.context.design(), input.gene());
        Some(FittedGene { factor_probabilities: choice.factor_probabilities, ..fitted })
    }

    pub fn new(critical_values: Vec<f64>) -> Self {
        Self { critical_values, settings: SETTINGS }
    }

    /// The best form of a significant response near `start`, and then the terms that pass their
    /// tests, all without `excluded_terms`.
    fn select_model(
        &self,
        fitter: &mut MixedFitter,
        input: FitInput,
        start: Option<ResponseParams>,
        excluded_terms: &[Term],
        workspace: &mut Workspace,
    ) -> Option<SelectedModel> {
        let (mut response, mut gate_penalty) = (start, 0.0);
        if let Some(start) = start.filter(|_| fitter.is_responsive()) {
            let mut objective = fitter.make_objective(|term| !excluded_terms.contains(&term))?;
            let forms = fit_constrained_responses(
                input.context,
                input.gene().sample_count,
                start,
                |response, resolution| objective.evaluate(response, resolution, workspace),
            );
            let best_form = min_by_cost(forms, |form| {
                let cost = objective.evaluate(&form.response, Resolution::Full, workspace);
                objective.to_deviance(cost) + self.critical_values[form.gate_parameter_count]
            });
            response = Some(best_form.response);
            gate_penalty = self.critical_values[best_form.gate_parameter_count];
        }
        let weather_columns = fitter.build_columns(response, workspace);
        let generalised = fitter.make_problem(&weather_columns)?;
        let (problem, likelihood) = (&generalised.problem, fitter.make_likelihood());
        let mut columns = problem.full_model.columns.clone();
        columns.retain(|&column| !excluded_terms.contains(&problem.term(column)));
        let selected = self.fit_backward_elimination(
            problem,
            columns,
            &fitter.list_required_terms(),
            likelihood,
        );
        Some(SelectedModel {
            response,
            terms: selected.columns.iter().map(|&column| problem.term(column)).collect(),
            parameter_count: selected.parameter_count,
            deviance: likelihood.neg2_log_likelihood(selected.rss) + gate_penalty,
            fit: fitter.build_fit(response, &generalised, &selected.coefficients),
        })
    }

    /// From `columns`, repeatedly drops the term whose statistic is furthest below its critical
    /// value.
    fn fit_backward_elimination(
        &self,
        problem: &LeastSquaresProblem,
        columns: Vec<usize>,
        required_terms: &[Term],
        likelihood: QuasiLikelihood,
    ) -> Submodel {
        let mut current = self.fit_submodel(problem, columns);
        loop {
            let mut terms = problem.list_droppable_terms(&current.columns);
            terms.retain(|term| !required_terms.contains(term));
            let tests = terms.into_iter().map(|term| {
                let columns = current.columns.iter().copied().filter(|&c| problem.term(c) != term);
                let reduced = self.fit_submodel(problem, columns.collect());
                let statistic = likelihood.neg2_log_likelihood(reduced.rss)
                    - likelihood.neg2_log_likelihood(current.rss);
                let df = current.parameter_count - reduced.parameter_count;
                (statistic - self.critical_values[df], reduced)
            });
            match tests.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((margin, reduced)) if margin < 0.0 => current = reduced,
                _ => return current,
            }
        }
    }

    fn fit_submodel(&self, problem: &LeastSquaresProblem, columns: Vec<usize>) -> Submodel {
        let find_cos_sin = |term| {
            let term_columns =
                columns.iter().copied().filter(|&column| problem.term(column) == term);
            <[usize; 2]>::try_from(term_columns.collect::<Vec<_>>()).ok()
        };
        if let Some(clock) = find_cos_sin(Term::Clock)
            && let Some(age_clock) = find_cos_sin(Term::AgeClock)
        {
            let PhaseFit { rss, coefficients, .. } =
                self.fit_shared_phase(problem, &columns, [clock, age_clock]);
            return Submodel { parameter_count: columns.len() - 1, columns, coefficients, rss };
        }
        let submodel = problem.gram.cholesky(columns.iter().copied());
        Submodel {
            parameter_count: columns.len(),
            columns,
            coefficients: problem.solve_coefficients(&submodel),
            rss: problem.compute_standardised_rss(&submodel),
        }
    }

    /// Minimises the RSS over the common phase of the cosine and sine pairs `clock_columns`: on a
    /// grid, and then by halving the step.
    fn fit_shared_phase(
        &self,
        problem: &LeastSquaresProblem,
        columns: &[usize],
        clock_columns: [[usize; 2]; 2],
    ) -> PhaseFit {
        let fit_phase = |phase| fit_fixed_phase(problem, columns, clock_columns, phase);
        let grid_size = self.settings.phase_grid_size;
        let mut step = PI / f64::from(grid_size);
        let mut best =
            min_by_cost((0..grid_size).map(|i| fit_phase(f64::from(i) * step)), |fit| fit.rss);
        while step > self.settings.phase_tolerance {
            step /= 2.0;
            let fits = [fit_phase(best.phase - step), fit_phase(best.phase + step), best];
            best = min_by_cost(fits, |fit| fit.rss);
        }
        best
    }
}

/// Least squares with each cosine column rotated to `phase`, and without the sine columns.
fn fit_fixed_phase(
    problem: &LeastSquaresProblem,
    columns: &[usize],
    clock_columns: [[usize; 2]; 2],
    phase: f64,
) -> PhaseFit {
    let (gram, outcome) = (&problem.gram, problem.outcome_index());
    let (sin, cos) = phase.sin_cos();
    // A rotated column, as a linear combination of two original ones.
    let to_combination = |column| match clock_columns.iter().find(|&&[cosine, _]| cosine == column)
    {
        Some(&[cosine, sine]) => [(cosine, cos), (sine, sin)],
        None => [(column, 1.0), (column, 0.0)],
    };
    let rotated_gram = Gram::from_fn(outcome + 1, |i, j| {
        let rotate_row =
            |row| to_combination(j).iter().map(|&(j, b)| b * gram[(row, j)]).sum::<f64>();
        to_combination(i).iter().map(|&(i, a)| a * rotate_row(i)).sum()
    });
    let is_sine = |column| clock_columns.iter().any(|&[_, sine]| sine == column);
    let submodel =
        rotated_gram.cholesky(columns.iter().copied().filter(|&column| !is_sine(column)));
    let mut coefficients = submodel.solve_coefficients(&rotated_gram, outcome);
    for [cosine, sine] in clock_columns {
        let amplitude = coefficients[cosine];
        (coefficients[cosine], coefficients[sine]) = (amplitude * cos, amplitude * sin);
    }
    PhaseFit { phase, rss: submodel.compute_rss(&rotated_gram, outcome), coefficients }
}
