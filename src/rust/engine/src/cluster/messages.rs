//! The responsibilities `r` and availabilities `a` of affinity propagation, on an active set.
//!
//! An availability between two genes is at most 0. So if the similarity `s(i, k)` has always been
//! below the second largest `a + s` of row `i`, the pair has never determined that row's maxima, and
//! `r(i, k)` has never been positive. The messages of such a pair follow from one number for its
//! row and one for its column. The pair gets an [`Edge`] when the condition fails, so the result
//! equals that of the dense algorithm.

use rayon::prelude::*;

use super::similarity::Similarities;
use crate::settings::define_settings;

define_settings! {
    struct MessageSettings {
        /// The proportion of a message that an iteration retains: apcluster's default.
        damping: f64 = 0.9,
        /// The fall in preference from the first gene to the last, in units of correlation. It
        /// breaks the tie between mutual nearest neighbours, which would otherwise oscillate.
        preference_jitter: f64 = 1e-9,
        /// In units of correlation. The active set extends this far below the second largest
        /// `a + s`, so that a row is seldom scanned again.
        cutoff_margin: f64 = 0.01,
        /// Rows in a partial sum. It is fixed, so that rounding is independent of the thread count.
        rows_per_batch: usize = 256,
    }
}

fn apply_damping(message: &mut f64, undamped: f64) {
    *message = SETTINGS.damping * *message + (1.0 - SETTINGS.damping) * undamped;
}

pub struct Messages<'a> {
    rows: Vec<RowState<'a>>,
    columns: ColumnState,
}

struct ColumnState {
    /// For each column `k`, `r(k, k)` plus the positive responsibilities of the other rows.
    responsibility_sums: Vec<f64>,
    /// For each column, its availability to the rows that have no edge to it.
    implicit_availabilities: Vec<f64>,
    /// `1 - damping^t` after `t` iterations.
    damping_sum: f64,
}

/// The messages of a pair in the active set.
struct Edge {
    column: u32,
    similarity: f32,
    responsibility: f64,
    availability: f64,
}

struct RowState<'a> {
    index: usize,
    similarities: &'a [f32],
    preference: f64,
    self_responsibility: f64,
    self_availability: f64,
    /// To every other gene whose similarity exceeds `similarity_cutoff`.
    edges: Vec<Edge>,
    similarity_cutoff: f32,
    /// The damped maximum of `a + s`. A pair without an edge has `r = damping_sum * s - damped_max`.
    damped_max: f64,
}

/// The two largest values of `a + s` in a row.
#[derive(Clone, Copy)]
struct TopTwo {
    first: f64,
    second: f64,
    argmax: usize,
}

impl TopTwo {
    fn update(&mut self, column: usize, value: f64) {
        if value > self.first {
            *self = Self { first: value, second: self.first, argmax: column };
        } else if value > self.second {
            self.second = value;
        }
    }

    fn max_excluding(&self, column: usize) -> f64 {
        if column == self.argmax { self.second } else { self.first }
    }
}

impl<'a> Messages<'a> {
    pub fn new(similarities: &'a Similarities, preference: f64) -> Self {
        let gene_count = similarities.rows().len();
        let to_row = |(index, similarities)| RowState {
            index,
            similarities,
            preference: preference - SETTINGS.preference_jitter * index as f64 / gene_count as f64,
            self_responsibility: 0.0,
            self_availability: 0.0,
            edges: Vec::new(),
            similarity_cutoff: f32::INFINITY,
            damped_max: 0.0,
        };
        let columns = ColumnState {
            responsibility_sums: vec![0.0; gene_count],
            implicit_availabilities: vec![0.0; gene_count],
            damping_sum: 0.0,
        };
        Self { rows: similarities.rows().enumerate().map(to_row).collect(), columns }
    }

    /// One iteration.
    pub fn update(&mut self) {
        let Self { rows, columns } = self;
        let update_batch = |batch: &mut [RowState]| {
            let mut sums = vec![0.0; columns.responsibility_sums.len()];
            batch.iter_mut().for_each(|row| row.update(columns, &mut sums));
            sums
        };
        let partial_sums: Vec<_> =
            rows.par_chunks_mut(SETTINGS.rows_per_batch).map(update_batch).collect();
        columns.responsibility_sums.fill(0.0);
        for sums in partial_sums {
            columns.responsibility_sums.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
        apply_damping(&mut columns.damping_sum, 1.0);
        for (row, availability) in rows.iter_mut().zip(&mut columns.implicit_availabilities) {
            let sum = columns.responsibility_sums[row.index];
            apply_damping(availability, sum.min(0.0));
            apply_damping(&mut row.self_availability, sum - row.self_responsibility);
        }
    }

    /// `r(k, k) + a(k, k)` of each gene. It is positive for the current exemplars.
    pub fn exemplar_scores(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().map(|row| row.self_responsibility + row.self_availability)
    }
}

impl RowState<'_> {
    /// Completes the previous iteration's availabilities, and then updates the responsibilities
    /// and adds them to `responsibility_sums`.
    fn update(&mut self, columns: &ColumnState, responsibility_sums: &mut [f64]) {
        let diagonal = self.preference + self.self_availability;
        let mut top_two = TopTwo { first: diagonal, second: f64::NEG_INFINITY, argmax: self.index };
        for edge in &mut self.edges {
            let column = edge.column as usize;
            let other_rows = columns.responsibility_sums[column] - edge.responsibility.max(0.0);
            apply_damping(&mut edge.availability, other_rows.min(0.0));
            top_two.update(column, f64::from(edge.similarity) + edge.availability);
        }
        if f64::from(self.similarity_cutoff) >= top_two.second {
            self.extend_active_set(columns, &mut top_two);
        }

        for edge in &mut self.edges {
            let column = edge.column as usize;
            let new_responsibility = f64::from(edge.similarity) - top_two.max_excluding(column);
            apply_damping(&mut edge.responsibility, new_responsibility);
            responsibility_sums[column] += edge.responsibility.max(0.0);
        }
        let new_responsibility = self.preference - top_two.max_excluding(self.index);
        apply_damping(&mut self.self_responsibility, new_responsibility);
        responsibility_sums[self.index] += self.self_responsibility;
        apply_damping(&mut self.damped_max, top_two.first);
    }

    /// Updates `top_two` with the pairs below the cutoff, lowers the cutoff, and adds their edges.
    fn extend_active_set(&mut self, columns: &ColumnState, top_two: &mut TopTwo) {
        let mut candidates = Vec::new();
        for (column, &similarity) in self.similarities.iter().enumerate() {
            let is_candidate = f64::from(similarity) >= top_two.second - SETTINGS.cutoff_margin;
            if is_candidate && similarity <= self.similarity_cutoff && column != self.index {
                top_two.update(
                    column,
                    f64::from(similarity) + columns.implicit_availabilities[column],
                );
                candidates.push((column, similarity));
            }
        }
        let cutoff = ((top_two.second - SETTINGS.cutoff_margin) as f32).next_up();
        self.similarity_cutoff = self.similarity_cutoff.min(cutoff);
        candidates.retain(|&(_, similarity)| similarity > self.similarity_cutoff);
        // The number of edges is unknown in advance. A panic fails the job, and an allocation
        // failure would abort the process.
        let is_reserved = self.edges.try_reserve_exact(candidates.len()).is_ok();
        assert!(is_reserved, "the clustering's messages exceed the memory: lower `max.genes`");
        self.edges.extend(candidates.into_iter().map(|(column, similarity)| Edge {
            column: column as u32,
            similarity,
            responsibility: columns.damping_sum * f64::from(similarity) - self.damped_max,
            availability: columns.implicit_availabilities[column],
        }));
    }
}

#[cfg(test)]
mod tests;
