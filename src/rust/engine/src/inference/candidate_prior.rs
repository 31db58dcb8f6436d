//! The prior probabilities of the candidates, from the evidence of many genes (empirical Bayes).

use std::collections::BTreeMap;

use super::bayes_factor::Evidence;
use super::candidates::Candidate;
use crate::settings::define_settings;

define_settings! {
    struct CandidatePriorSettings {
        /// The weight of the initial probabilities, as a number of responding genes. It keeps one
        /// gene from raising its own candidates' probability by more than a fraction.
        prior_gene_count: f64 = 30.0,
        /// The proportion of the initial probabilities that stays in any case. A response that few
        /// genes share loses at most this factor of its evidence.
        min_initial_proportion: f64 = 0.25,
        /// Steps of the EM algorithm, within which the probabilities settle.
        iteration_count: usize = 30,
    }
}

/// Reweights the classes of `candidates` by how many genes respond to each. A class has one factor
/// and period, and a gate or none. The leading terms of each of `evidence` are the candidates'.
pub fn estimate_candidate_weights(candidates: &mut [Candidate], evidence: &[&Evidence]) {
    let mut class_indices = BTreeMap::new();
    let find_class = |Candidate { response, .. }: &Candidate| {
        let next = class_indices.len();
        let key = (response.factor, response.period.to_bits(), response.gate.is_open());
        *class_indices.entry(key).or_insert(next)
    };
    let classes: Vec<_> = candidates.iter().map(find_class).collect();
    let sum_by_class = |values: &mut dyn Iterator<Item = f64>| {
        let mut sums = vec![0.0; class_indices.len()];
        classes.iter().zip(values).for_each(|(&class, value)| sums[class] += value);
        sums
    };
    let initial = sum_by_class(&mut candidates.iter().map(|candidate| candidate.weight));
    // For each gene, the likelihood of each class times its initial probability, and of no response.
    let genes: Vec<_> = (evidence.iter())
        .map(|gene| (sum_by_class(&mut gene.terms.iter().copied()), (-gene.log_scale).exp()))
        .collect();

    let prior_count = SETTINGS.prior_gene_count;
    let (mut ratios, mut responder_odds) = (vec![1.0; initial.len()], 1.0);
    for _ in 0..SETTINGS.iteration_count {
        let mut counts = vec![0.0; initial.len()];
        for (terms, null_likelihood) in &genes {
            let joint = || terms.iter().zip(&ratios).map(|(term, ratio)| term * ratio);
            let total = joint().sum::<f64>() + null_likelihood / responder_odds;
            counts.iter_mut().zip(joint()).for_each(|(count, term)| *count += term / total);
        }
        let responder_count: f64 = counts.iter().sum();
        responder_odds = (responder_count + 1.0) / (genes.len() as f64 - responder_count + 1.0);
        for ((ratio, count), weight) in ratios.iter_mut().zip(counts).zip(&initial) {
            *ratio = (count / weight + prior_count) / (responder_count + prior_count);
        }
    }
    let floor = SETTINGS.min_initial_proportion;
    for (candidate, class) in candidates.iter_mut().zip(classes) {
        candidate.weight *= floor + (1.0 - floor) * ratios[class];
    }
}

#[cfg(test)]
mod tests;
