//! `fit.lasso`.

use super::fitted_gene::FittedGene;
use super::genotype_response::fit_with_genotype_responses;
use super::linear_fit::LinearFit;
use super::method::{FitInput, FitMethod};
use super::mixed_fit::MixedFitter;
use crate::model::response::ResponseParams;
use crate::model::term::Term;
use crate::regression::design::WeatherColumns;
use crate::search::context::Workspace;
use crate::settings::define_settings;

define_settings! {
    struct LassoSettings {
        /// The terms that each refinement omits: those that a gate can absorb, then those that a
        /// long window can absorb, and last none, to fit the response to the selected terms.
        dropped_terms_by_iteration: &'static [&'static [Term]] = &[
            &[Term::Clock, Term::AgeClock],
            &[Term::Age, Term::AgeClock, Term::AgeWeather],
            &[],
        ],
    }
}

/// The relaxed adaptive group lasso in the mixed model: minimises the information criterion of a
/// refit with the shapes and the robust weights, alternately over the terms and over the response parameters.
///
/// The search fits every term beside the response, so it cannot distinguish responses that differ
/// by a clock or age effect: a gated response to heat is the clock minus one to cold. Selection
/// would have to keep those terms, so the response is optimised again without them.
pub struct LassoMethod;

/// A response with its selected terms.
struct ScoredFit {
    criterion: f64,
    response: Option<ResponseParams>,
    terms: Vec<Term>,
    fit: LinearFit,
}

impl FitMethod for LassoMethod {
    fn fit_gene(&self, input: FitInput, workspace: &mut Workspace) -> Option<FittedGene> {
        fit_with_genotype_responses(input, workspace, Self::fit_common_response)
    }
}

impl LassoMethod {
    fn fit_common_response(input: FitInput, workspace: &mut Workspace) -> Option<FittedGene> {
        let mut fitter = MixedFitter::new(input);
        let choice = fitter.choose_response(workspace)?;
        let response = choice.responses.first().copied();
        let columns = fitter.build_columns(response, workspace);
        let has_effects = fitter.select_shapes(&columns)?;
        if has_effects {
            fitter.assume_independence();
        }
        let mut best = select_and_score(&mut fitter, response, &columns)?;
        if !columns.is_empty() && input.max_evaluations > 0 {
            for dropped_terms in SETTINGS.dropped_terms_by_iteration {
                let refined = refine(&mut fitter, &best, dropped_terms, input, workspace);
                best = refined.filter(|other| other.criterion < best.criterion).unwrap_or(best);
            }
        }
        let fitted = best.fit.into_fitted_gene(input.context.design(), input.gene());
        Some(FittedGene { factor_probabilities: choice.factor_probabilities, ..fitted })
    }
}

fn select_and_score(
    fitter: &mut MixedFitter,
    response: Option<ResponseParams>,
    columns: &WeatherColumns,
) -> Option<ScoredFit> {
    let generalised = fitter.make_problem(columns)?;
    let problem = &generalised.problem;
    let selected = fitter.select_terms(problem);
    Some(ScoredFit {
        criterion: fitter.make_likelihood().information_criterion(problem, &selected),
        response,
        terms: selected.columns.iter().map(|&column| problem.term(column)).collect(),
        fit: fitter.build_fit(response, &generalised, &problem.solve_coefficients(&selected)),
    })
}

/// Optimises the response for the terms of `current` less `dropped_terms`, and selects anew. `None`
/// if there is nothing to try.
fn refine(
    fitter: &mut MixedFitter,
    current: &ScoredFit,
    dropped_terms: &[Term],
    input: FitInput,
    workspace: &mut Workspace,
) -> Option<ScoredFit> {
    let required_terms = fitter.list_required_terms();
    let mut terms = current.terms.clone();
    terms.retain(|term| !dropped_terms.contains(term) || required_terms.contains(term));
    let mut starts = vec![current.response?];
    if terms != current.terms {
        starts.push(current.response?.with_flipped_sign());
    } else if !dropped_terms.is_empty() {
        return None;
    }
    let mut objective = fitter.make_objective(|term| terms.contains(&term))?;
    let mut search = objective.start_search(starts, input.max_evaluations, workspace);
    if !dropped_terms.is_empty() {
        search.target_cost = objective.to_cost(fitter.make_likelihood().to_rss(current.criterion));
        objective.minimise_coarsely(&mut search, workspace);
        if search.cost() > search.target_cost {
            return None;
        }
    }
    objective.minimise_finely(&mut search, workspace);
    let response = Some(objective.refine_at_full_resolution(search, workspace));
    let columns = fitter.build_columns(response, workspace);
    select_and_score(fitter, response, &columns).filter(|_| !columns.is_empty())
}
