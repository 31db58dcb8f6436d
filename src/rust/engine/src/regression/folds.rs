//! Blocked cross-validation, so that no sample is predicted from its neighbours in time.

use crate::model::sample::Sample;
use crate::settings::define_settings;

define_settings! {
    struct FoldSettings {
        /// Folds. Each costs one more solve for each gene and penalty.
        max_folds: usize = 6,
        /// Samples at most this far apart belong to one sampling round, even across midnight.
        max_gap_minutes: i64 = 360,
        /// A day that begins this long after a block's start opens a new block, so that
        /// continuous sampling is divided too.
        max_block_minutes: i64 = 1440,
    }
}

/// The sample indices of each fold. Blocks of whole days are assigned to folds round-robin.
pub struct Folds(Vec<Vec<usize>>);

impl Folds {
    /// `samples` are in time order. Weather rows are `data_step` minutes apart.
    pub fn new(samples: &[Sample], data_step: usize) -> Self {
        let to_minute = |sample: &Sample| sample.time_point.weather_index * data_step as i64;
        let mut folds = vec![Vec::new(); SETTINGS.max_folds];
        let (mut block, mut block_start) = (0, to_minute(&samples[0]));
        for (index, sample) in samples.iter().enumerate() {
            let (minute, previous) = (to_minute(sample), &samples[index.saturating_sub(1)]);
            let starts_new_block = minute - to_minute(previous) > SETTINGS.max_gap_minutes
                || minute - block_start > SETTINGS.max_block_minutes;
            if starts_new_block && sample.day_index != previous.day_index {
                (block, block_start) = (block + 1, minute);
            }
            folds[block % SETTINGS.max_folds].push(index);
        }
        folds.retain(|fold| !fold.is_empty());
        Self(folds)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        self.0.iter().map(Vec::as_slice)
    }
}

#[cfg(test)]
mod tests;
