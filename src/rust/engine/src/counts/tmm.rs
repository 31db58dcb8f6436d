//! The trimmed mean of M values (TMM; Robinson and Oshlack 2010), with edgeR's defaults.

use super::table::CountTable;
use crate::numeric::order_statistics::{argmax, argmin, compute_median};
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    struct TmmSettings {
        /// The proportion of genes that is trimmed from each end of the log ratios, as in edgeR.
        log_ratio_trim: f64 = 0.3,
        /// The proportion of genes that is trimmed from each end of the abundances, as in edgeR.
        abundance_trim: f64 = 0.05,
    }
}

/// The samples whose counts are gathered in one pass over the genes: two cache lines of a column.
const BATCH_SIZE: usize = 16;

/// A factor for each selected sample. They multiply `totals`, which has a value for each row of
/// the table, and have a geometric mean of 1.
pub fn compute_tmm_factors(
    mut table: CountTable,
    totals: &[f64],
    progress: ProgressHandle,
) -> Result<Vec<f64>, Cancelled> {
    let has_reads = |gene: &usize| table.samples.iter().any(|&s| table.get_column(*gene)[s] > 0.0);
    table.genes = table.genes.iter().copied().filter(has_reads).collect();
    if table.genes.is_empty() {
        return Ok(vec![1.0; table.samples.len()]);
    }
    let progress = progress.split_evenly(2);
    let reference = choose_reference_sample(&table, totals, progress)?;
    let get_reference_count = |gene: usize| table.get_column(gene)[reference];
    let (genes, reference_counts): (_, Vec<_>) = (table.genes.iter())
        .map(|&gene| (gene, get_reference_count(gene)))
        .filter(|&(_, count)| count > 0.0)
        .unzip();
    table.genes = genes;
    let log_factors = map_samples(&table, progress, |sample, counts| {
        compute_trimmed_log_ratio(counts, totals[sample], &reference_counts, totals[reference])
    })?;
    let mean = compute_mean(&log_factors);
    Ok(log_factors.iter().map(|log_factor| (log_factor - mean).exp2()).collect())
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// `compute` of each selected sample's row index and a copy of its counts of the selected genes.
fn map_samples(
    table: &CountTable,
    progress: ProgressHandle,
    compute: impl Fn(usize, &mut [f64]) -> f64 + Sync,
) -> Result<Vec<f64>, Cancelled> {
    let batches: Vec<_> = table.samples.chunks(BATCH_SIZE).collect();
    let results = progress.map_in_parallel(&batches, |samples| {
        let mut rows = vec![vec![0.0; table.genes.len()]; samples.len()];
        for (index, &gene) in table.genes.iter().enumerate() {
            let column = table.get_column(gene);
            rows.iter_mut().zip(*samples).for_each(|(row, &sample)| row[index] = column[sample]);
        }
        samples.iter().zip(&mut rows).map(|(&sample, row)| compute(sample, row)).collect::<Vec<_>>()
    })?;
    Ok(results.concat())
}

/// The sample whose upper quartile, relative to its total, is nearest to the mean. If most
/// quartiles are zero, the sample with the largest sum of square roots.
fn choose_reference_sample(
    table: &CountTable,
    totals: &[f64],
    progress: ProgressHandle,
) -> Result<usize, Cancelled> {
    let quartiles = map_samples(table, progress, |sample, counts| {
        compute_upper_quartile(counts) / totals[sample]
    })?;
    let index = if compute_median(&mut quartiles.clone()) > Some(0.0) {
        let mean = compute_mean(&quartiles);
        argmin(quartiles.iter().map(|quartile| (quartile - mean).abs()))
    } else {
        let sum_roots = |_, counts: &mut [f64]| counts.iter().map(|count| count.sqrt()).sum();
        argmax(map_samples(table, progress.subdivide(0.0), sum_roots)?)
    };
    Ok(table.samples[index])
}

/// R's default quantile (type 7) at 0.75. It reorders `values`, which must not be empty.
fn compute_upper_quartile(values: &mut [f64]) -> f64 {
    let position = 0.75 * (values.len() - 1) as f64;
    let (_, &mut lower, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let upper = above.iter().copied().reduce(f64::min).unwrap_or(lower);
    lower + position.fract() * (upper - lower)
}

/// The precision-weighted mean of the log2 ratios of `counts` to `reference_counts`, which are
/// positive, over the genes that neither trim removes. It is 0 if there is no such gene.
fn compute_trimmed_log_ratio(
    counts: &[f64],
    total: f64,
    reference_counts: &[f64],
    reference_total: f64,
) -> f64 {
    let mut pairs = Vec::with_capacity(counts.len());
    pairs.extend(counts.iter().zip(reference_counts).filter(|(count, _)| **count > 0.0));
    if pairs.is_empty() {
        return 0.0;
    }
    let log_ratios: Vec<_> = (pairs.iter())
        .map(|&(count, reference)| ((count / total) / (reference / reference_total)).log2())
        .collect();
    let abundances: Vec<_> = pairs.iter().map(|&(count, reference)| count * reference).collect();
    let log_ratio_range = find_central_range(&log_ratios, SETTINGS.log_ratio_trim);
    let abundance_range = find_central_range(&abundances, SETTINGS.abundance_trim);
    let (mut weighted_sum, mut weight_sum) = (0.0, 0.0);
    for ((&(count, reference), log_ratio), abundance) in
        pairs.iter().zip(&log_ratios).zip(&abundances)
    {
        if log_ratio_range.contains(log_ratio) && abundance_range.contains(abundance) {
            let variance = 1.0 / count - 1.0 / total + 1.0 / reference - 1.0 / reference_total;
            weighted_sum += log_ratio / variance;
            weight_sum += 1.0 / variance;
        }
    }
    Some(weighted_sum / weight_sum).filter(|mean: &f64| mean.is_finite()).unwrap_or(0.0)
}

/// The range of the `values` whose ranks lie outside the proportion `trim` at each end. Tied values
/// have their mean rank. `values` must not be empty.
fn find_central_range(values: &[f64], trim: f64) -> std::ops::RangeInclusive<f64> {
    let trimmed_count = (values.len() as f64 * trim) as usize;
    let last_index = values.len() - 1 - trimmed_count;
    let mut copy = values.to_vec();
    let upper = *copy.select_nth_unstable_by(last_index, f64::total_cmp).1;
    let lower = *copy[..=last_index].select_nth_unstable_by(trimmed_count, f64::total_cmp).1;
    let has_central_rank = |limit: f64| {
        let first_tie = values.iter().filter(|&&value| value < limit).count();
        let last_tie = values.iter().filter(|&&value| value <= limit).count() - 1;
        (2 * trimmed_count..=2 * last_index).contains(&(first_tie + last_tie))
    };
    let start = if has_central_rank(lower) { lower } else { lower.next_up() };
    start..=if has_central_rank(upper) { upper } else { upper.next_down() }
}
