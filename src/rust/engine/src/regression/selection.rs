//! Term selection: the group lasso proposes submodels, and the information criterion chooses.

use super::criterion::{self, QuasiLikelihood};
use super::group_lasso::GroupLasso;
use super::least_squares::LeastSquaresProblem;
use crate::model::term::Term;
use crate::numeric::gram::Cholesky;
use crate::numeric::order_statistics::min_by_cost;

/// [`select_terms_among`] the estimable columns, by the quasi-likelihood of least squares.
pub fn select_terms(problem: &LeastSquaresProblem, is_weather_significant: bool) -> Cholesky {
    let candidates = problem.factorise_candidates(is_weather_significant);
    select_terms_among(problem, &candidates, QuasiLikelihood::new(problem, &candidates), &[])
}

/// Minimises the information criterion of least-squares refits: first over the active sets on the
/// lasso's path, and then over all subsets of the best one (best-subset selection).
pub fn select_terms_among(
    problem: &LeastSquaresProblem,
    candidates: &Cholesky,
    likelihood: QuasiLikelihood,
    required_terms: &[Term],
) -> Cholesky {
    let factorise_with_main_effects = |columns: &[usize]| {
        let is_required_main_effect = |term| {
            required_terms.contains(&term)
                || columns
                    .iter()
                    .any(|&c| problem.term(c).spec().required_main_effect == Some(term))
        };
        let is_included =
            |c: &usize| columns.contains(c) || is_required_main_effect(problem.term(*c));
        problem.gram.cholesky(candidates.columns.iter().copied().filter(is_included))
    };
    let score_submodel = |columns: &[usize]| {
        let submodel = factorise_with_main_effects(columns);
        (likelihood.information_criterion(problem, &submodel), submodel)
    };
    let compute_deviance = |submodel: &Cholesky| {
        likelihood.neg2_log_likelihood(problem.compute_standardised_rss(submodel))
    };
    let min_deviance = compute_deviance(candidates);
    let mut path = Vec::new();
    // The significance test has already allowed for the response's parameters.
    GroupLasso::new(problem, candidates, Some(Term::Weather)).compute_path_until(|columns| {
        let (criterion, submodel) = score_submodel(columns);
        let max_gain = compute_deviance(&submodel) - min_deviance;
        path.push((criterion, submodel));
        // The path ends where the remaining terms together cannot gain the penalty of one.
        max_gain
            < criterion::SETTINGS.penalty_per_term + criterion::SETTINGS.penalty_per_coefficient
    });
    let best_on_path = min_by_cost(path, |&(criterion, _)| criterion).1.columns;

    // A term that entered the path early may be a proxy for one that entered later.
    let droppable = problem.list_droppable_terms(&best_on_path);
    let subset_from_mask = |drop_mask: u32| {
        let is_dropped =
            |term| (0..droppable.len()).any(|i| droppable[i] == term && drop_mask >> i & 1 == 1);
        best_on_path.iter().copied().filter(|&column| !is_dropped(problem.term(column))).collect()
    };
    let subsets = (0..1 << droppable.len()).map(subset_from_mask);
    min_by_cost(subsets.map(|columns: Vec<_>| score_submodel(&columns)), |&(criterion, _)| {
        criterion
    })
    .1
}

#[cfg(test)]
mod tests;
