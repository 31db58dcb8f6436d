//! The likelihood ratio of each marker, for each term of a batch of genes.
//!
//! A QTL inflates the variance of the genetic background that the null model estimates, and that
//! hides it. So the markers are scanned under the null model's covariance, and again under the one
//! that fits best beside the peak. A marker's statistic is the larger, and both are relative to
//! the best null model.

use faer::Mat;

use super::line_scores::LineScores;
use super::population::{Covariance, Population};
use super::term::{COLUMN_COUNT, ColumnVector, TERM_COLUMNS, TERM_COUNT};

/// The floor of the proportion of the scores' variance that a marker leaves, against rounding.
const MIN_UNEXPLAINED_PROPORTION: f64 = 1e-12;

/// One gene's scores under each covariance.
pub struct RotatedScores {
    pub line_scores: LineScores,
    /// A column for each column of the scores.
    rotated: Mat<f64>,
    /// The squared norm of each column, by covariance.
    sums_of_squares: Vec<ColumnVector>,
}

/// The regression of one column's scores on a marker.
pub struct MarkerRegression {
    /// The inner product of the marker and the scores.
    pub product: f64,
    /// The variance of `product`, from the residuals.
    pub variance: f64,
    unexplained_proportion: f64,
}

impl RotatedScores {
    pub fn new(population: &Population, line_scores: LineScores) -> Self {
        let scores = &line_scores.scores;
        let rotated = population
            .rotate(Mat::from_fn(scores.len(), COLUMN_COUNT, |l, c| scores[l][c]).as_ref());
        let compute_norms = |covariance: &Covariance| {
            std::array::from_fn(|column| {
                let scores = rotated.col_as_slice(column);
                covariance.compute_product(scores, scores)
            })
        };
        let sums_of_squares = population.covariances.iter().map(compute_norms).collect();
        Self { line_scores, rotated, sums_of_squares }
    }

    /// The testable columns of `term`.
    pub fn list_columns(&self, term: usize) -> impl Iterator<Item = usize> + Clone {
        let is_testable =
            |&c: &usize| self.line_scores.is_testable[c] && self.sums_of_squares[0][c] > 0.0;
        TERM_COLUMNS[term].clone().filter(is_testable)
    }

    /// The REML deviance of `term` without a marker, under the covariance at `index`.
    fn compute_null_deviance(&self, population: &Population, term: usize, index: usize) -> f64 {
        let get_deviance = |column: usize| {
            population.covariances[index].log_determinant
                + population.degrees_of_freedom as f64 * self.sums_of_squares[index][column].ln()
        };
        self.list_columns(term).map(get_deviance).sum()
    }

    /// Regresses `column` on `marker`, whose rotation is `rotated`, under the covariance at `index`.
    pub fn regress(
        &self,
        population: &Population,
        (marker, rotated): (usize, &[f64]),
        column: usize,
        index: usize,
    ) -> MarkerRegression {
        let covariance = &population.covariances[index];
        let product = covariance.compute_product(rotated, self.rotated.col_as_slice(column));
        let total = self.sums_of_squares[index][column];
        let inverse_information = covariance.inverse_informations[marker];
        let unexplained_proportion =
            (1.0 - product * product * inverse_information / total).max(MIN_UNEXPLAINED_PROPORTION);
        let error_variance =
            total * unexplained_proportion / (population.degrees_of_freedom - 1) as f64;
        MarkerRegression {
            product,
            variance: error_variance / inverse_information,
            unexplained_proportion,
        }
    }

    /// The index of the covariance that fits `term` best, beside a marker and its rotation or none.
    pub fn select_covariance(
        &self,
        population: &Population,
        term: usize,
        marker: Option<(usize, &[f64])>,
    ) -> usize {
        let compute_deviance = |index| {
            let regressions = self
                .list_columns(term)
                .filter_map(|column| Some(self.regress(population, marker?, column, index)));
            let proportion: f64 = regressions.map(|fit| fit.unexplained_proportion).product();
            self.compute_null_deviance(population, term, index)
                + population.get_statistic_scale() * proportion.ln()
        };
        find_minimum((0..population.covariances.len()).map(compute_deviance))
    }
}

/// The index of the first smallest of `values`, up to rounding.
pub fn find_minimum(values: impl Iterator<Item = f64>) -> usize {
    let mut best = (0, f64::INFINITY);
    for (index, value) in values.enumerate() {
        if value + 1e-10 * value.abs() < best.1 {
            best = (index, value);
        }
    }
    best.0
}

/// The scan of one term of one gene.
pub struct TermScan {
    pub term: usize,
    pub column_count: usize,
    /// The index of the null model's covariance.
    pub null_covariance: usize,
    /// `exp(-statistic / scale)` of each marker, for `Population::get_statistic_scale()`.
    ratios: Vec<f64>,
    scale: f64,
    /// The marker with the largest statistic.
    pub peak: usize,
}

impl TermScan {
    /// The likelihood ratio statistic of `marker`.
    pub fn get_statistic(&self, marker: usize) -> f64 {
        (-self.scale * self.ratios[marker].ln()).max(0.0)
    }
}

/// Raises the statistics of each scan to those under the covariance at its index.
fn update_scans(population: &Population, requests: Vec<(&RotatedScores, &mut TermScan, usize)>) {
    let vectors = requests.iter().flat_map(|&(gene, ref scan, index)| {
        let covariance = &population.covariances[index];
        gene.list_columns(scan.term).map(|c| covariance.apply_inverse(gene.rotated.col_as_slice(c)))
    });
    let products = population.multiply_markers(&vectors.collect::<Vec<_>>());
    let mut product_columns = (0..products.ncols()).map(|index| products.col_as_slice(index));
    let mut ratios = vec![0.0; population.marker_count()];
    for (gene, scan, index) in requests {
        let [deviance, null_deviance] = [index, scan.null_covariance]
            .map(|index| gene.compute_null_deviance(population, scan.term, index));
        ratios.fill(((deviance - null_deviance) / scan.scale).exp());
        let inverse_informations = &population.covariances[index].inverse_informations;
        for (column, products) in gene.list_columns(scan.term).zip(&mut product_columns) {
            let inverse_total = gene.sums_of_squares[index][column].recip();
            for ((ratio, product), inverse) in
                ratios.iter_mut().zip(products).zip(inverse_informations)
            {
                let explained = product * product * inverse * inverse_total;
                *ratio *= (1.0 - explained).max(MIN_UNEXPLAINED_PROPORTION);
            }
        }
        scan.ratios.iter_mut().zip(&ratios).for_each(|(best, ratio)| *best = best.min(*ratio));
        scan.peak = find_minimum(scan.ratios.iter().copied());
    }
}

/// For each of `genes`, the scans of its testable terms.
pub fn scan_genes(population: &Population, genes: &[RotatedScores]) -> Vec<Vec<TermScan>> {
    let start_scans = |gene: &RotatedScores| {
        let start_scan = |term| TermScan {
            term,
            column_count: gene.list_columns(term).count(),
            null_covariance: gene.select_covariance(population, term, None),
            ratios: vec![1.0; population.marker_count()],
            scale: population.get_statistic_scale(),
            peak: 0,
        };
        (0..TERM_COUNT).map(start_scan).filter(|scan| scan.column_count > 0).collect()
    };
    let mut scans: Vec<Vec<_>> = genes.iter().map(start_scans).collect();
    for is_first_pass in [true, false] {
        let mut requests = Vec::new();
        for (gene, scans) in genes.iter().zip(&mut scans) {
            for scan in scans {
                let index = if is_first_pass {
                    scan.null_covariance
                } else {
                    let rotated = population.rotate_marker(scan.peak);
                    gene.select_covariance(population, scan.term, Some((scan.peak, &rotated)))
                };
                if is_first_pass || index != scan.null_covariance {
                    requests.push((gene, scan, index));
                }
            }
        }
        update_scans(population, requests);
    }
    scans
}
