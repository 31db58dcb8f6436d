//! The results of comparing groups.

use extendr_api::prelude::*;
use fit_engine::{GroupComparison, GroupEstimates};

use super::matrix::{to_column_major, to_r_index};

/// Each table has a column for each gene that was compared, which `gene_index` identifies. A value
/// that is not estimable is NaN.
pub fn comparisons_to_list(results: &[Option<GroupComparison>]) -> List {
    let indices = (0..results.len()).filter(|&index| results[index].is_some());
    let comparisons = results.iter().flatten();
    let responses = comparisons.clone().map(|comparison| comparison.response);
    let to_array = |estimates: &GroupEstimates| {
        let GroupEstimates { mean, age_slope, clock: [cos, sin], response_effect } = *estimates;
        [mean, age_slope, cos, sin, response_effect]
    };
    list!(
        gene_index = to_column_major(indices, |index| [to_r_index(index)]),
        statistics = to_column_major(comparisons.clone(), |c| c.tests.map(|test| test.statistic)),
        df = to_column_major(comparisons.clone(), |c| c.tests.map(|test| test.df as f64)),
        scan_p_value = to_column_major(comparisons.clone(), |c| [c.scan_p_value]),
        estimates = to_column_major(comparisons, |c| c.groups.iter().flat_map(to_array)),
        factor = to_column_major(responses.clone(), |r| [r.map(|r| to_r_index(r.factor))]),
        sign = to_column_major(responses.clone(), |r| [r.map_or(1.0, |r| r.stimulus.sign)]),
        params = to_column_major(responses, |r| r.map_or([f64::na(); _], |r| r.to_array())),
    )
}
