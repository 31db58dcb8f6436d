//! Generalised least squares as ordinary least squares, when replicates share a random effect.

use faer::Mat;

use crate::regression::design::Design;

/// Makes the sum of an effect of each time point and of weighted errors independent, with a
/// variance of 1. It keeps each sample's deviation from its time point's mean, and shrinks that mean.
pub struct SampleWhitener<'a> {
    time_point_indices: &'a [usize],
    root_weights: Vec<f64>,
    /// For each time point: its sum of weights, and the proportion of its mean's variance that is
    /// due to the errors.
    pub time_points: Vec<[f64; 2]>,
}

impl<'a> SampleWhitener<'a> {
    /// `time_point_variance` is relative to the variance of an error of weight 1.
    pub fn new(design: &'a Design, weights: &[f64], time_point_variance: f64) -> Self {
        let precisions = design.time_point_groups.sum_by_group(|i| weights[i]);
        let summarise =
            |precision: f64| [precision, (1.0 + time_point_variance * precision).recip()];
        Self {
            time_point_indices: &design.time_point_groups.group_indices,
            root_weights: weights.iter().map(|weight| weight.sqrt()).collect(),
            time_points: precisions.into_iter().map(summarise).collect(),
        }
    }

    /// Whitens each of `rows`, which have a column for each sample.
    pub fn whiten(&self, mut rows: Mat<f64>) -> Mat<f64> {
        for (i, root) in self.root_weights.iter().enumerate() {
            rows.col_as_slice_mut(i).iter_mut().for_each(|value| *value *= root);
        }
        let projections = self.project_on_time_points(&rows);
        for (i, time, loading) in self.list_loadings() {
            let change = self.time_points[time][1].sqrt() - 1.0;
            add_multiple(
                rows.col_as_slice_mut(i),
                projections.col_as_slice(time),
                change * loading,
            );
        }
        rows
    }

    /// Each row's coordinate along each time point's unit vector: rows x time points.
    pub fn project_on_time_points(&self, rows: &Mat<f64>) -> Mat<f64> {
        let mut projections = Mat::zeros(rows.nrows(), self.time_points.len());
        for (i, time, loading) in self.list_loadings() {
            add_multiple(projections.col_as_slice_mut(time), rows.col_as_slice(i), loading);
        }
        projections
    }

    /// For each sample of positive weight: its index, its time point, and its element of that time
    /// point's unit vector.
    fn list_loadings(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let samples = self.time_point_indices.iter().zip(&self.root_weights).enumerate();
        (samples.filter(|&(_, (_, &root))| root > 0.0))
            .map(|(i, (&time, root))| (i, time, root / self.time_points[time][0].sqrt()))
    }
}

fn add_multiple(sums: &mut [f64], values: &[f64], multiplier: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += multiplier * value);
}

#[cfg(test)]
mod tests;
