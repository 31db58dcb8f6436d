//! The lines' markers, and the covariances that their scores can have without a QTL.
//!
//! With `N` the diagonal matrix of the lines' sample counts and `G` the markers, the scores of one
//! column are `z = sqrt(N) (covariates a + g beta) + noise`, and the noise has a covariance in
//! proportion to
//!
//! ```text
//! h sqrt(N) G G' sqrt(N) + (1 - h) (c N + (1 - c) I)
//! ```
//!
//! where each matrix is scaled to a mean variance of 1. `h` is the proportion of the genetic
//! background, and `c` that of a line's own effect in the rest. For each `c` on a grid, one
//! rotation removes the covariates and makes the covariance diagonal for every `h`. All genes share
//! these rotations, so the scan of a gene is a product of a matrix and a vector.

use std::ops::Range;

use faer::{Mat, MatRef, Side};
use rayon::prelude::*;

use crate::numeric::matrix_product::multiply;
use crate::numeric::vector::weighted_dot;
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    /// The grid of covariances. Between neighbours, the odds of a proportion about triple.
    struct PopulationSettings {
        /// The values of `h`, the proportion of the variance that follows the kinship.
        kinship_proportions: [f64; 7] = [0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97],
        /// The values of `c`, the proportion of the remaining variance that a line's samples
        /// share. It matters only as far as the lines' sample counts differ.
        line_proportions: [f64; 3] = [0.0, 0.5, 0.9],
        /// The relative squared norm below which the covariates count as explaining a marker.
        rank_tolerance: f64 = 1e-9,
        /// The markers that are rotated at a time, which bounds the memory.
        block_size: usize = 512,
    }
}

/// One covariance of the grid.
pub struct Covariance {
    /// The index of `h`.
    pub kinship_index: usize,
    /// The rows of [`Population::rotate`] in which it is diagonal.
    pub rows: Range<usize>,
    /// The inverse of that diagonal.
    pub precisions: Vec<f64>,
    /// The part of the REML deviance that does not depend on the scores.
    pub log_determinant: f64,
    /// One over each marker's squared norm under `precisions`, or 0 if it cannot be tested.
    pub inverse_informations: Vec<f64>,
}

impl Covariance {
    /// The inner product of two rotated vectors under the inverse covariance.
    pub fn compute_product(&self, a: &[f64], b: &[f64]) -> f64 {
        let rows = self.rows.clone();
        weighted_dot(&a[rows.clone()], &b[rows], &self.precisions)
    }

    /// The inverse covariance times a rotated vector, with 0 in the rows of other rotations.
    pub fn apply_inverse(&self, rotated: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; rotated.len()];
        for (row, precision) in self.rows.clone().zip(&self.precisions) {
            product[row] = precision * rotated[row];
        }
        product
    }
}

/// The lines. Matrices have a row for each line.
pub struct PopulationInput<'a> {
    /// Column-major allele doses, without missing values.
    pub markers: &'a [f64],
    /// Column-major fixed effects of full rank, with the intercept.
    pub covariates: &'a [f64],
    /// Each line's number of samples, which is at least 1.
    pub sample_counts: &'a [f64],
    /// Whether the markers are enough to stand for the genetic background.
    pub uses_kinship: bool,
}

pub struct Population<'a> {
    markers: MatRef<'a, f64>,
    /// The square root of each line's number of samples.
    scales: Vec<f64>,
    /// An orthonormal basis of the covariates times `scales`.
    covariate_basis: Mat<f64>,
    /// The rotations of all values of `c`, stacked.
    rotation: Mat<f64>,
    /// `rotation` with its columns times `scales`.
    marker_rotation: Mat<f64>,
    pub covariances: Vec<Covariance>,
    /// The number of lines less that of the covariates.
    pub degrees_of_freedom: usize,
}

/// The rotation for one value of `c`, the kinship's eigenvalues in it, and its log determinant.
fn build_rotation(
    input: &PopulationInput,
    scaled_covariates: MatRef<f64>,
    scaled_kinship: MatRef<f64>,
    line_proportion: f64,
) -> (Mat<f64>, Vec<f64>, f64) {
    let (line_count, covariate_count) = scaled_covariates.shape();
    let mean_count = input.sample_counts.iter().sum::<f64>() / line_count as f64;
    let get_sd =
        |count: &f64| (line_proportion * count / mean_count + 1.0 - line_proportion).sqrt();
    let sds: Vec<f64> = input.sample_counts.iter().map(get_sd).collect();
    let qr =
        Mat::from_fn(line_count, covariate_count, |l, c| scaled_covariates[(l, c)] / sds[l]).qr();
    let basis = qr.compute_Q();
    let contrasts = Mat::from_fn(line_count - covariate_count, line_count, |row, line| {
        basis[(line, covariate_count + row)] / sds[line]
    });
    let kinship =
        multiply(multiply(contrasts.as_ref(), scaled_kinship).as_ref(), contrasts.transpose());
    let eigen = kinship.self_adjoint_eigen(Side::Lower).expect("the kinship is finite");
    let eigenvalues: Vec<_> =
        eigen.S().column_vector().iter().map(|value| value.max(0.0)).collect();
    let mean = (eigenvalues.iter().sum::<f64>() / eigenvalues.len() as f64).max(f64::MIN_POSITIVE);
    let pivots = (0..covariate_count).map(|index| qr.R()[(index, index)].abs());
    (
        multiply(eigen.U().transpose(), contrasts.as_ref()),
        eigenvalues.iter().map(|value| value / mean).collect(),
        2.0 * sds.iter().copied().chain(pivots).map(f64::ln).sum::<f64>(),
    )
}

impl<'a> Population<'a> {
    pub fn new(input: &PopulationInput<'a>, progress: ProgressHandle) -> Result<Self, Cancelled> {
        let line_count = input.sample_counts.len();
        let to_matrix = |values: &'a [f64]| {
            MatRef::from_column_major_slice(values, line_count, values.len() / line_count)
        };
        let (markers, covariates) = (to_matrix(input.markers), to_matrix(input.covariates));
        let scales: Vec<_> = input.sample_counts.iter().map(|count| count.sqrt()).collect();
        let covariates =
            Mat::from_fn(line_count, covariates.ncols(), |l, c| scales[l] * covariates[(l, c)]);
        let kinship = multiply(markers, markers.transpose());
        let kinship =
            Mat::from_fn(line_count, line_count, |a, b| scales[a] * scales[b] * kinship[(a, b)]);
        progress.check_cancelled()?;
        let rotations: Vec<_> = (SETTINGS.line_proportions.par_iter())
            .map(|&c| build_rotation(input, covariates.as_ref(), kinship.as_ref(), c))
            .collect();
        let size = line_count - covariates.ncols();
        let rotation = Mat::from_fn(rotations.len() * size, line_count, |row, line| {
            rotations[row / size].0[(row % size, line)]
        });
        let proportions = SETTINGS.kinship_proportions.into_iter().enumerate();
        let proportions = proportions.filter(|&(_, h)| input.uses_kinship || h == 0.0);
        let covariances = proportions.flat_map(|(kinship_index, h)| {
            rotations.iter().enumerate().map(move |(index, (_, eigenvalues, log_determinant))| {
                let variances = eigenvalues.iter().map(|eigenvalue| h * eigenvalue + 1.0 - h);
                Covariance {
                    kinship_index,
                    rows: index * size..(index + 1) * size,
                    precisions: variances.clone().map(f64::recip).collect(),
                    log_determinant: log_determinant + variances.map(f64::ln).sum::<f64>(),
                    inverse_informations: Vec::new(),
                }
            })
        });
        let mut population = Self {
            markers,
            covariate_basis: covariates.qr().compute_thin_Q(),
            marker_rotation: Mat::from_fn(rotation.nrows(), line_count, |row, line| {
                rotation[(row, line)] * scales[line]
            }),
            covariances: covariances.collect(),
            degrees_of_freedom: size,
            rotation,
            scales,
        };
        population.set_inverse_informations(progress)?;
        Ok(population)
    }

    fn set_inverse_informations(&mut self, progress: ProgressHandle) -> Result<(), Cancelled> {
        let total_count: f64 = self.scales.iter().map(|scale| scale * scale).sum();
        let min_information = SETTINGS.rank_tolerance * total_count;
        let starts: Vec<_> = (0..self.marker_count()).step_by(SETTINGS.block_size).collect();
        let invert_block = |&start: &usize| {
            let size = SETTINGS.block_size.min(self.marker_count() - start);
            let rotated =
                multiply(self.marker_rotation.as_ref(), self.markers.subcols(start, size));
            let invert = |covariance: &Covariance, index| {
                let marker = rotated.col_as_slice(index);
                let information = covariance.compute_product(marker, marker);
                if information > min_information { information.recip() } else { 0.0 }
            };
            let block =
                Mat::from_fn(size, self.covariances.len(), |m, k| invert(&self.covariances[k], m));
            progress.split_evenly(starts.len()).report_done().map(|()| block)
        };
        let blocks = starts.par_iter().map(invert_block).collect::<Result<Vec<_>, _>>()?;
        for (index, covariance) in self.covariances.iter_mut().enumerate() {
            covariance.inverse_informations =
                blocks.iter().flat_map(|block| block.col_as_slice(index)).copied().collect();
        }
        Ok(())
    }

    pub fn marker_count(&self) -> usize {
        self.markers.ncols()
    }

    /// The multiplier of `-ln(1 - r^2)` that makes it chi-squared, for the partial correlation `r`
    /// of a marker and the scores. It has Bartlett's correction.
    pub fn get_statistic_scale(&self) -> f64 {
        self.degrees_of_freedom as f64 - 1.5
    }

    /// Rotates each column of `scores`.
    pub fn rotate(&self, scores: MatRef<f64>) -> Mat<f64> {
        multiply(self.rotation.as_ref(), scores)
    }

    /// The weight of each line's score in the inner product of the rotated scores with `rotated`.
    pub fn compute_line_weights(&self, rotated: &[f64]) -> Vec<f64> {
        let column = MatRef::from_column_major_slice(rotated, rotated.len(), 1);
        multiply(self.rotation.transpose(), column).col_as_slice(0).to_vec()
    }

    pub fn rotate_marker(&self, marker: usize) -> Vec<f64> {
        let rotated = multiply(self.marker_rotation.as_ref(), self.markers.subcols(marker, 1));
        rotated.col_as_slice(0).to_vec()
    }

    /// Markers x `vectors`: the plain inner product of each rotated marker with each vector.
    pub fn multiply_markers(&self, vectors: &[Vec<f64>]) -> Mat<f64> {
        let vectors = Mat::from_fn(self.rotation.nrows(), vectors.len(), |i, j| vectors[j][i]);
        let line_weights = multiply(self.marker_rotation.transpose(), vectors.as_ref());
        multiply(self.markers.transpose(), line_weights.as_ref())
    }

    /// The doses of `marker`, less their regression on the covariates over the samples.
    pub fn centre_marker(&self, marker: usize) -> Vec<f64> {
        let basis = self.covariate_basis.as_ref();
        let doses =
            Mat::from_fn(self.scales.len(), 1, |l, _| self.scales[l] * self.markers[(l, marker)]);
        let fitted = multiply(basis, multiply(basis.transpose(), doses.as_ref()).as_ref());
        self.scales.iter().enumerate().map(|(l, s)| (doses[(l, 0)] - fitted[(l, 0)]) / s).collect()
    }
}

#[cfg(test)]
mod tests;
