//! Affinity propagation (Frey and Dueck, 2007).

use rayon::prelude::*;

use super::messages::Messages;
use super::similarity::Similarities;
use crate::numeric::order_statistics::argmax;
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    struct AffinityPropagationSettings {
        /// The default `maxits` of the R package apcluster.
        max_iterations: usize = 1000,
        /// Iterations with unchanged exemplars that count as convergence: apcluster's `convits`.
        convergence_iterations: usize = 100,
        /// The typical proportions of the time in the similarities, the iterations and the final
        /// assignment. They affect only the progress.
        progress_fractions: [f64; 3] = [0.5, 0.45, 0.05],
        /// The number of iterations is unknown, so each reports this proportion of what remains.
        iteration_progress_fraction: f64 = 0.01,
    }
}

/// Chooses exemplars that approximately maximise the sum of each gene's similarity to its exemplar
/// plus the exemplars' preferences. The similarity is the Pearson correlation.
#[derive(Clone, Copy, Debug)]
pub struct AffinityPropagation {
    /// Whether the similarity is the correlation's absolute value.
    pub uses_absolute_correlation: bool,
    /// The quantile of the similarities that is every gene's preference.
    pub preference_quantile: f64,
    /// Only the first `max_genes` exchange messages. The others join their nearest exemplar.
    pub max_genes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clusters {
    /// The index of each gene's exemplar.
    pub exemplars: Vec<usize>,
    pub has_converged: bool,
}

impl AffinityPropagation {
    /// Clusters two or more `profiles`, each with a mean of 0 and a Euclidean norm of 1.
    pub fn cluster_genes(
        self,
        profiles: &[&[f64]],
        progress: ProgressHandle,
    ) -> Result<Clusters, Cancelled> {
        let [similarity_progress, iteration_progress, assignment_progress] =
            SETTINGS.progress_fractions.map(|fraction| progress.subdivide(fraction));
        let is_absolute = self.uses_absolute_correlation;
        let subset = &profiles[..profiles.len().min(self.max_genes)];
        let similarities = Similarities::new(subset, subset, is_absolute, similarity_progress)?;
        let (exemplars, has_converged) = self.find_exemplars(&similarities, iteration_progress)?;
        let medoids = find_medoids(&similarities, &exemplars);
        drop(similarities);

        let medoid_profiles: Vec<_> = medoids.iter().map(|&gene| profiles[gene]).collect();
        let mut assignments = Vec::with_capacity(profiles.len());
        for batch in profiles.chunks(self.max_genes) {
            let progress =
                assignment_progress.subdivide(batch.len() as f64 / profiles.len() as f64);
            let similarities = Similarities::new(batch, &medoid_profiles, is_absolute, progress)?;
            assignments.extend(similarities.rows().map(|row| medoids[argmax(row)]));
        }
        for medoid in medoids {
            assignments[medoid] = medoid;
        }
        Ok(Clusters { exemplars: assignments, has_converged })
    }

    /// The exemplars in increasing order, at least one, and whether the iteration converged.
    fn find_exemplars(
        self,
        similarities: &Similarities,
        mut progress: ProgressHandle,
    ) -> Result<(Vec<usize>, bool), Cancelled> {
        let mut messages =
            Messages::new(similarities, similarities.quantile(self.preference_quantile));
        let (mut exemplars, mut unchanged_iterations) = (Vec::new(), 0);
        for _ in 0..SETTINGS.max_iterations {
            messages.update();
            let scores = messages.exemplar_scores().enumerate();
            let current: Vec<_> =
                scores.filter(|(_, score)| *score > 0.0).map(|(gene, _)| gene).collect();
            unchanged_iterations = if current == exemplars { unchanged_iterations + 1 } else { 1 };
            exemplars = current;
            if unchanged_iterations >= SETTINGS.convergence_iterations && !exemplars.is_empty() {
                return progress.report_done().map(|()| (exemplars, true));
            }
            progress.subdivide(SETTINGS.iteration_progress_fraction).report_done()?;
            progress = progress.subdivide(1.0 - SETTINGS.iteration_progress_fraction);
        }
        if exemplars.is_empty() {
            exemplars.push(argmax(messages.exemplar_scores()));
        }
        progress.report_done().map(|()| (exemplars, false))
    }
}

/// For each exemplar's cluster, the member with the highest total similarity to the others.
fn find_medoids(similarities: &Similarities, exemplars: &[usize]) -> Vec<usize> {
    let mut clusters = vec![Vec::new(); exemplars.len()];
    for (gene, row) in similarities.rows().enumerate() {
        let find_nearest = |_| argmax(exemplars.iter().map(|&exemplar| row[exemplar]));
        clusters[exemplars.binary_search(&gene).unwrap_or_else(find_nearest)].push(gene);
    }
    let find_medoid = |members: &Vec<usize>| {
        let sum_similarities = |&gene: &usize| {
            let others = members.iter().filter(|&&other| other != gene);
            others.map(|&other| f64::from(similarities.row(gene)[other])).sum::<f64>()
        };
        members[argmax(members.iter().map(sum_similarities))]
    };
    clusters.par_iter().map(find_medoid).collect()
}

#[cfg(test)]
mod tests;
