//! The training samples in a canonical order, and the design columns that all genes have in common.

use crate::model::sample::Sample;
use crate::model::standardiser::Standardiser;
use crate::model::term::{Term, TermLayout};

pub struct Design {
    /// Sorted, so that results are independent of the input order.
    pub samples: Vec<Sample>,
    /// The index of each sample in the input order.
    pub input_indices: Vec<usize>,
    pub layout: TermLayout,
    /// The term of each column: the covariates, and then the weather columns.
    pub column_terms: Vec<Term>,
    /// Standardised.
    pub ages: Vec<f64>,
    /// The samples, grouped by time point.
    pub time_point_groups: Groups,
    /// The samples, grouped by sampling day.
    pub day_groups: Groups,
    /// The samples, grouped by site.
    pub site_groups: Groups,
    /// The samples, grouped by genotype.
    pub genotype_groups: Groups,
    covariates: Vec<Vec<f64>>,
}

impl Design {
    pub fn new(samples: &[Sample], age_standardiser: Standardiser) -> Self {
        let mut input_indices: Vec<_> = (0..samples.len()).collect();
        input_indices
            .sort_by(|&a, &b| samples[a].partial_cmp(&samples[b]).expect("no sample contains NaN"));
        let samples: Vec<_> = input_indices.iter().map(|&index| samples[index].clone()).collect();
        let layout = TermLayout::from_samples(&samples);
        let ages: Vec<_> = samples.iter().map(|s| age_standardiser.standardise(s.age)).collect();
        let covariates = (layout.columns().iter())
            .map_while(|column| Some(column.apply_age(&column.evaluate_basis(&samples)?, &ages)))
            .collect();
        let time_points = || samples.chunk_by(|a, b| a.time_point == b.time_point);
        let time_point_indices = time_points().zip(0..).flat_map(|(group, i)| vec![i; group.len()]);
        Self {
            column_terms: layout.columns().iter().map(|column| column.term).collect(),
            time_point_groups: Groups::new(time_point_indices),
            day_groups: Groups::new(samples.iter().map(|sample| sample.day_index)),
            site_groups: Groups::new(samples.iter().map(|s| s.site_index().saturating_sub(1))),
            genotype_groups: Groups::new(samples.iter().map(Sample::genotype_index)),
            samples,
            input_indices,
            layout,
            ages,
            covariates,
        }
    }

    /// The leading columns, which do not depend on the weather.
    pub fn covariates(&self) -> Vec<&[f64]> {
        self.covariates.iter().map(Vec::as_slice).collect()
    }

    /// The first `column_count` weather columns, `r` and `d r`, for the given `response_values`.
    pub fn build_weather_columns(
        &self,
        response_values: &[f64],
        column_count: usize,
    ) -> WeatherColumns {
        let columns = self.layout.columns()[self.covariates.len()..].iter().take(column_count);
        WeatherColumns(columns.map(|c| c.apply_age(response_values, &self.ages)).collect())
    }
}

/// The estimable weather columns of one response. The default has none.
#[derive(Clone, Debug, Default)]
pub struct WeatherColumns(Vec<Vec<f64>>);

impl WeatherColumns {
    pub fn new(columns: Vec<Vec<f64>>) -> Self {
        Self(columns)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.0.iter().map(Vec::as_slice)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A grouping factor: the group index of each item.
pub struct Groups {
    pub group_indices: Vec<usize>,
    pub group_count: usize,
}

impl Groups {
    fn new(group_indices: impl Iterator<Item = usize>) -> Self {
        let group_indices: Vec<_> = group_indices.collect();
        Self { group_count: group_indices.iter().max().map_or(0, |last| last + 1), group_indices }
    }

    /// The sum of `get_value(item_index)` over the items of each group.
    pub fn sum_by_group(&self, get_value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.group_count];
        for (item, &group) in self.group_indices.iter().enumerate() {
            sums[group] += get_value(item);
        }
        sums
    }
}

#[cfg(test)]
mod tests;
