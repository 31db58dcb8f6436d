//! The cluster bootstrap and subsampling, over groups of samples such as sampling days.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;
use rand::{RngExt, SeedableRng};

#[derive(Clone, Copy, Debug)]
pub struct Resampling {
    pub group_count: usize,
    /// The number of groups in one replicate. Without replacement it is at most `group_count`.
    pub draw_count: usize,
    pub with_replacement: bool,
    pub seed: u32,
}

impl Resampling {
    /// The number of times that each group is drawn. Each `replicate` has its own random stream.
    pub fn draw_group_counts(self, replicate: u32) -> Vec<u32> {
        let stream = u64::from(self.seed) << 32 | u64::from(replicate);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(stream);
        let draws = if self.with_replacement {
            (0..self.draw_count).map(|_| rng.random_range(0..self.group_count)).collect()
        } else {
            index::sample(&mut rng, self.group_count, self.draw_count).into_vec()
        };
        let mut counts = vec![0; self.group_count];
        draws.into_iter().for_each(|group| counts[group] += 1);
        counts
    }
}

#[cfg(test)]
mod tests;
