//! Progress reporting and cooperative cancellation, for a caller on another thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

/// The computation stopped because [`Progress::cancel`] was called.
#[derive(Debug, PartialEq, Eq)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the computation was cancelled")
    }
}

impl std::error::Error for Cancelled {}

#[derive(Default)]
pub struct Progress {
    completed: AtomicU64,
    is_cancelled: AtomicBool,
}

/// The fixed-point value of 100%.
const PROGRESS_SCALE: f64 = (1u64 << 52) as f64;

impl Progress {
    /// The completed fraction of the computation, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        (self.completed.load(Relaxed) as f64 / PROGRESS_SCALE).min(1.0)
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// The handle to the whole computation.
    pub fn handle(&self) -> ProgressHandle<'_> {
        ProgressHandle { progress: self, fraction: 1.0 }
    }
}

/// A fraction of a computation's progress, and its cancellation token.
#[derive(Clone, Copy)]
pub struct ProgressHandle<'a> {
    progress: &'a Progress,
    fraction: f64,
}

impl ProgressHandle<'_> {
    /// The handle to `fraction` of this handle's work.
    pub fn subdivide(self, fraction: f64) -> Self {
        Self { fraction: self.fraction * fraction, ..self }
    }

    /// The handle to one of `part_count` equal parts of this handle's work.
    pub fn split_evenly(self, part_count: usize) -> Self {
        self.subdivide((part_count as f64).recip())
    }

    /// `compute` of each of `items`, which share this handle's work equally.
    pub fn map_in_parallel<T: Sync, R: Send>(
        self,
        items: &[T],
        compute: impl Fn(&T) -> R + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        let part = self.split_evenly(items.len());
        items
            .par_iter()
            .map(|item| (compute(item), part.report_done()))
            .map(|(result, status)| status.map(|()| result))
            .collect()
    }

    pub fn check_cancelled(self) -> Result<(), Cancelled> {
        if self.progress.is_cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// Adds this handle's fraction to the progress, and then checks for cancellation.
    pub fn report_done(self) -> Result<(), Cancelled> {
        self.progress.completed.fetch_add((self.fraction * PROGRESS_SCALE) as u64, Relaxed);
        self.check_cancelled()
    }
}

#[cfg(test)]
mod tests;
