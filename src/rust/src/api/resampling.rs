//! Resampling.

use extendr_api::prelude::*;
use fit_engine::Resampling;

use crate::r_list::ListReader;

/// A matrix of the number of times that each group is drawn, with a column for each replicate.
#[extendr]
fn draw_group_counts(arguments: List) -> Vec<i32> {
    let arguments = ListReader::new(&arguments);
    let resampling = Resampling {
        group_count: arguments.get_usize("group_count"),
        draw_count: arguments.get_usize("draw_count"),
        with_replacement: arguments.get_bool("with_replacement"),
        seed: arguments.get_usize("seed") as u32,
    };
    let replicates = 0..arguments.get_usize("replicate_count") as u32;
    let counts = replicates.flat_map(|replicate| resampling.draw_group_counts(replicate));
    counts.map(|count| count as i32).collect()
}

extendr_module! {
    mod resampling;
    fn draw_group_counts;
}
