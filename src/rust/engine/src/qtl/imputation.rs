//! Missing allele doses, from the regression on a linked marker.

use rayon::prelude::*;

use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    /// The extent of the search for a linked marker.
    struct ImputationSettings {
        /// The markers on each side that are candidates. It keeps the time linear in the markers.
        neighbour_count: usize = 5,
        /// The smallest likelihood ratio statistic of a linked marker: 5% over 10 candidates.
        min_statistic: f64 = 7.9,
    }
}

/// The least squares line of one marker on another, over the lines that have both.
struct Regression<'a> {
    predictor: &'a [f64],
    intercept: f64,
    slope: f64,
    statistic: f64,
}

fn regress<'a>(doses: &[f64], predictor: &'a [f64]) -> Regression<'a> {
    let [mut n, mut x, mut y, mut xx, mut xy, mut yy] = [0.0; 6];
    for (a, b) in predictor.iter().zip(doses).filter(|&(a, b)| !(a + b).is_nan()) {
        [n, x, y] = [n + 1.0, x + a, y + b];
        [xx, xy, yy] = [xx + a * a, xy + a * b, yy + b * b];
    }
    let [xx, xy, yy] = [xx - x * x / n, xy - x * y / n, yy - y * y / n];
    let slope = xy / xx;
    let statistic = -(n - 2.0) * (1.0 - slope * xy / yy).clamp(1e-3, 1.0).ln();
    Regression { predictor, intercept: (y - slope * x) / n, slope, statistic }
}

/// Fills the NaN of `doses` from the best of `neighbours` that has the line, or with the mean.
fn impute_marker<'a>(doses: &mut [f64], neighbours: impl Iterator<Item = &'a [f64]>) {
    let observed = doses.iter().copied().filter(|dose| !dose.is_nan());
    let count = observed.clone().count();
    if count == doses.len() {
        return;
    }
    let mean = observed.clone().sum::<f64>() / count.max(1) as f64;
    let (min, max) = observed.fold((mean, mean), |(min, max), x| (x.min(min), x.max(max)));
    let mut regressions: Vec<_> = neighbours.map(|neighbour| regress(doses, neighbour)).collect();
    regressions.retain(|regression| regression.statistic >= SETTINGS.min_statistic);
    regressions.sort_by(|a, b| b.statistic.total_cmp(&a.statistic));
    for (line, dose) in doses.iter_mut().enumerate().filter(|(_, dose)| dose.is_nan()) {
        let best = regressions.iter().find(|regression| !regression.predictor[line].is_nan());
        *dose = best
            .map_or(mean, |fit| fit.intercept + fit.slope * fit.predictor[line])
            .clamp(min, max);
    }
}

/// `markers`, a column-major matrix of lines x markers in map order, with each NaN filled.
pub fn impute_markers(
    markers: &[f64],
    line_count: usize,
    progress: ProgressHandle,
) -> Result<Vec<f64>, Cancelled> {
    let mut imputed = markers.to_vec();
    imputed.par_chunks_mut(line_count).enumerate().try_for_each(|(marker, doses)| {
        let first = marker.saturating_sub(SETTINGS.neighbour_count);
        let window = markers.chunks(line_count).enumerate().skip(first);
        let window = window.take_while(|&(index, _)| index <= marker + SETTINGS.neighbour_count);
        impute_marker(doses, window.filter(|&(index, _)| index != marker).map(|(_, doses)| doses));
        progress.check_cancelled()
    })?;
    Ok(imputed)
}

#[cfg(test)]
mod tests;
