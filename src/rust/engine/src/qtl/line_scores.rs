//! Reduces a gene's samples to a standardised score for each line and column.
//!
//! Backfitting estimates the fixed effects, the random effects of time points and of lines, and
//! winsorises outliers. With `V` the covariance of a line's samples under the random effects of the
//! *other* terms, the score of column `x` is `x' V^-1 r / sqrt(x' V^-1 x)`. So a line's level does
//! not pass for its slope, and lines without an effect have scores of equal variance.

use std::array::from_fn;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::shared_noise::SharedNoise;
use super::term::{COLUMN_COUNT, ColumnMatrix, ColumnVector, TERM_COLUMNS};
use crate::numeric::vector::weighted_dot;
use crate::settings::define_settings;

define_settings! {
    /// The constants of the backfitting.
    struct LineScoreSettings {
        /// The passes over the samples. The scan estimates the scores' variance again, so the
        /// p-values do not rely on convergence.
        iteration_count: usize = 3,
        /// The studentised residual at which a sample is winsorised. The estimates keep 99% of
        /// their efficiency under normal errors.
        huber_threshold: f64 = 2.0,
        /// The variance of a line's level, in error variances, against which outliers are judged.
        /// It keeps the few lines that carry a rare allele from being taken for outliers.
        outlier_level_variance: f64 = 1.0,
        /// The relative squared norm below which a column counts as 0 or as collinear.
        rank_tolerance: f64 = 1e-9,
        /// The correlation of a line's cosine and sine scores above which they hold one value, as
        /// in a line with one sample, and cannot be decorrelated.
        max_clock_correlation: f64 = 0.99,
    }
}

/// The samples, which all genes share. Indices start at 0.
pub struct SampleDesign<'a> {
    pub line_indices: Vec<usize>,
    /// Each line's number of samples.
    pub sample_counts: &'a [f64],
    pub time_indices: Vec<usize>,
    /// The centred age, cosine and sine. A column that cannot be tested is 0.
    pub columns: [&'a [f64]; 3],
}

/// One gene's values at the samples.
#[derive(Clone, Copy)]
pub struct GeneSamples<'a> {
    /// NaN for a sample that is left out.
    pub residuals: &'a [f64],
    /// Empty for equal weights.
    pub weights: &'a [f64],
    /// The centred weather response, which is 0 if there is none.
    pub response: &'a [f64],
}

impl GeneSamples<'_> {
    /// The precision weight of sample `index`, which is 0 if it is left out.
    pub fn get_weight(&self, index: usize) -> f64 {
        let weight = self.weights.get(index).copied().unwrap_or(1.0);
        if self.residuals[index].is_finite() && weight > 0.0 { weight } else { 0.0 }
    }
}

pub struct LineScores {
    /// The scores of each line.
    pub scores: Vec<ColumnVector>,
    /// For each line, the expectation of each score (row) per unit effect on each column.
    pub sensitivities: Vec<ColumnMatrix>,
    /// Whether over half of the lines have information on the column.
    pub is_testable: [bool; COLUMN_COUNT],
    /// Each sample's residual about its line's effects and then about its line's mean.
    pub within_line_residuals: Vec<f64>,
}

/// `X' V^-1 X` and `X' V^-1 r` of one line's samples, in units of the error variance.
#[derive(Clone, Copy, Default)]
struct LineMoments {
    gram: ColumnMatrix,
    cross: ColumnVector,
}

impl LineMoments {
    /// Adds to `V` a random effect of each column with its one of `variances`, by Sherman-Morrison.
    fn add_random_effects(mut self, variances: ColumnVector) -> Self {
        for (pivot, variance) in variances.into_iter().enumerate().filter(|&(_, v)| v > 0.0) {
            let (row, cross) = (self.gram[pivot], self.cross[pivot]);
            let gain = variance / (1.0 + variance * row[pivot]);
            for column in 0..COLUMN_COUNT {
                let factor = gain * row[column];
                self.cross[column] -= factor * cross;
                self.gram[column] = from_fn(|other| self.gram[column][other] - factor * row[other]);
            }
        }
        self
    }

    /// The moments under the random effects of all terms but `term`.
    fn condition_on_other_terms(self, term: usize, mut variances: ColumnVector) -> Self {
        variances[TERM_COLUMNS[term].clone()].fill(0.0);
        self.add_random_effects(variances)
    }
}

/// The moment estimate of a random effect's variance, in units of `error_variance`, from each
/// group's weighted sum of residuals and sum of weights.
fn estimate_variance(groups: impl Iterator<Item = (f64, f64)>, error_variance: f64) -> f64 {
    let (mut excess, mut total_weight) = (0.0, 0.0);
    for (sum, weight) in groups.filter(|&(_, weight)| weight > SETTINGS.rank_tolerance) {
        excess += sum * sum / (weight * error_variance) - 1.0;
        total_weight += weight;
    }
    if excess > 0.0 { excess / total_weight } else { 0.0 }
}

/// The state of one gene's backfitting.
struct Backfit<'a> {
    design: &'a SampleDesign<'a>,
    rows: Vec<ColumnVector>,
    /// The precision weights, with a mean of 1.
    weights: Vec<f64>,
    /// The amount that winsorising has taken from each residual.
    excesses: Vec<f64>,
    /// The winsorised residuals about all current effects.
    errors: Vec<f64>,
    error_variance: f64,
    time_effects: Vec<f64>,
    line_effects: Vec<ColumnVector>,
    line_variances: ColumnVector,
    /// Those of the residuals about all effects but the lines', with `V` the inverse weights.
    moments: Vec<LineMoments>,
}

impl<'a> Backfit<'a> {
    fn new(design: &'a SampleDesign, gene: GeneSamples, noise: &SharedNoise) -> Self {
        let indices = 0..gene.residuals.len();
        let mut weights: Vec<_> =
            indices.clone().map(|i| gene.get_weight(i) * noise.sample_weights[i]).collect();
        let mean_weight = weights.iter().sum::<f64>() / count_positive(&weights);
        weights.iter_mut().for_each(|weight| *weight /= mean_weight);
        let [age, cosine, sine] = design.columns;
        let get_error = |i: usize| if weights[i] > 0.0 { gene.residuals[i] } else { 0.0 };
        let errors: Vec<_> = indices.clone().map(get_error).collect();
        let rows: Vec<_> =
            indices.map(|i| [1.0, age[i], cosine[i], sine[i], gene.response[i]]).collect();
        let mut moments = vec![LineMoments::default(); design.sample_counts.len()];
        for ((row, weight), &line) in rows.iter().zip(&weights).zip(&design.line_indices) {
            for (sums, value) in moments[line].gram.iter_mut().zip(row) {
                *sums = from_fn(|column| sums[column] + weight * value * row[column]);
            }
        }
        Self {
            design,
            rows,
            error_variance: f64::NAN,
            time_effects: vec![0.0; design.time_indices.iter().max().map_or(0, |last| last + 1)],
            line_effects: vec![[0.0; COLUMN_COUNT]; design.sample_counts.len()],
            line_variances: [0.0; COLUMN_COUNT],
            moments,
            excesses: vec![0.0; errors.len()],
            weights,
            errors,
        }
    }

    /// A basis of the columns and the latent factors, orthonormal under `weights`.
    fn build_fixed_basis(&self, noise: &SharedNoise) -> Vec<Vec<f64>> {
        let weights = &self.weights;
        let columns = (0..COLUMN_COUNT).map(|c| self.rows.iter().map(|row| row[c]).collect());
        let mut basis: Vec<Vec<f64>> = Vec::new();
        for mut column in columns.chain(noise.factors.iter().cloned()) {
            let initial_norm = weighted_dot(&column, &column, weights);
            remove_projections(&mut column, &basis, weights);
            let norm = weighted_dot(&column, &column, weights);
            if norm > SETTINGS.rank_tolerance * initial_norm {
                let scale = norm.sqrt().recip();
                basis.push(column.iter().map(|value| value * scale).collect());
            }
        }
        basis
    }

    /// Sets `error_variance` to `r' V^-1 r / n`, for `r` about the fixed effects.
    fn update_error_variance(&mut self) {
        let get_product = |i: usize| {
            let line_effects = &self.line_effects[self.design.line_indices[i]];
            let random_effect = self.time_effects[self.design.time_indices[i]]
                + compute_dot(&self.rows[i], line_effects);
            self.weights[i] * self.errors[i] * (self.errors[i] + random_effect)
        };
        self.error_variance =
            (0..self.errors.len()).map(get_product).sum::<f64>() / count_positive(&self.weights);
    }

    fn update_time_effects(&mut self) {
        let mut groups = vec![(0.0, 0.0); self.time_effects.len()];
        for (i, &time) in self.design.time_indices.iter().enumerate() {
            self.errors[i] += self.time_effects[time];
            groups[time].0 += self.weights[i] * self.errors[i];
            groups[time].1 += self.weights[i];
        }
        let variance = estimate_variance(groups.iter().copied(), self.error_variance);
        self.time_effects =
            groups.iter().map(|(sum, weight)| variance * sum / (1.0 + variance * weight)).collect();
        for (error, &time) in self.errors.iter_mut().zip(&self.design.time_indices) {
            *error -= self.time_effects[time];
        }
    }

    fn update_line_effects(&mut self) {
        self.moments.iter_mut().for_each(|moments| moments.cross.fill(0.0));
        for (i, &line) in self.design.line_indices.iter().enumerate() {
            let (row, cross) = (&self.rows[i], &mut self.moments[line].cross);
            self.errors[i] += compute_dot(row, &self.line_effects[line]);
            *cross = from_fn(|c| cross[c] + self.weights[i] * self.errors[i] * row[c]);
        }
        for (term, columns) in TERM_COLUMNS.into_iter().enumerate() {
            let groups = self.moments.iter().flat_map(|moments| {
                let moments = moments.condition_on_other_terms(term, self.line_variances);
                columns.clone().map(move |c| (moments.cross[c], moments.gram[c][c]))
            });
            let variance = estimate_variance(groups, self.error_variance);
            self.line_variances[columns].fill(variance);
        }
        for (effects, moments) in self.line_effects.iter_mut().zip(&self.moments) {
            let cross = moments.add_random_effects(self.line_variances).cross;
            *effects = from_fn(|column| self.line_variances[column] * cross[column]);
        }
        for (i, &line) in self.design.line_indices.iter().enumerate() {
            self.errors[i] -= compute_dot(&self.rows[i], &self.line_effects[line]);
        }
    }

    /// For each line, the weighted sum of `residuals` and the sum of the weights.
    fn sum_by_line(&self, residuals: &[f64]) -> Vec<(f64, f64)> {
        let mut sums: Vec<_> = self.moments.iter().map(|line| (0.0, line.gram[0][0])).collect();
        for (i, &line) in self.design.line_indices.iter().enumerate() {
            sums[line].0 += self.weights[i] * residuals[i];
        }
        sums
    }

    /// Limits each sample's deviation from the level of its line's other samples, as Huber does.
    fn winsorise(&mut self) {
        let lines = &self.design.line_indices;
        let residuals: Vec<_> =
            (self.errors.iter().zip(lines)).map(|(e, &l)| e + self.line_effects[l][0]).collect();
        let sums = self.sum_by_line(&residuals);
        // A deviation, and its square over its variance.
        let compute_deviation = |i: usize| {
            let ((sum, total), weight) = (sums[lines[i]], self.weights[i]);
            let precision = total - weight + SETTINGS.outlier_level_variance.recip();
            let level = (sum - weight * residuals[i]) / precision;
            let deviation = residuals[i] + self.excesses[i] - level;
            (deviation, deviation * deviation * weight * precision / (weight + precision))
        };
        let deviations: Vec<_> = (0..lines.len()).map(compute_deviation).collect();
        let total_square: f64 = deviations.iter().map(|&(_, square)| square).sum();
        let limit = SETTINGS.huber_threshold.powi(2) * total_square / count_positive(&self.weights);
        for (i, (deviation, square)) in deviations.into_iter().enumerate() {
            let excess =
                if square > limit { deviation * (1.0 - (limit / square).sqrt()) } else { 0.0 };
            self.errors[i] += self.excesses[i] - excess;
            self.excesses[i] = excess;
        }
    }

    fn compute_within_line_residuals(&self) -> Vec<f64> {
        let times = self.design.time_indices.iter();
        let residuals: Vec<_> =
            self.errors.iter().zip(times).map(|(error, &t)| error + self.time_effects[t]).collect();
        let sums = self.sum_by_line(&residuals);
        let lines = self.design.line_indices.iter();
        residuals.iter().zip(lines).map(|(residual, &l)| residual - sums[l].0 / sums[l].1).collect()
    }

    /// The scores of one line and their sensitivities. A score without information is NaN.
    fn score_line(&self, moments: &LineMoments) -> (ColumnVector, ColumnMatrix) {
        let mut scores = [f64::NAN; COLUMN_COUNT];
        let mut sensitivities = ColumnMatrix::default();
        for (term, columns) in TERM_COLUMNS.into_iter().enumerate() {
            let LineMoments { gram, cross } =
                moments.condition_on_other_terms(term, self.line_variances);
            for column in columns.clone().filter(|&c| gram[c][c] > SETTINGS.rank_tolerance) {
                let sd = gram[column][column].sqrt();
                scores[column] = cross[column] / sd;
                sensitivities[column] = gram[column].map(|value| value / sd);
            }
            let (a, b) = (columns.start, columns.end - 1);
            let correlation = gram[a][b] / (gram[a][a] * gram[b][b]).sqrt();
            let is_pair = a != b && (scores[a] + scores[b]).is_finite();
            if is_pair && correlation.abs() < SETTINGS.max_clock_correlation {
                [scores[a], scores[b]] = decorrelate([scores[a], scores[b]], correlation);
                let pairs: [_; COLUMN_COUNT] =
                    from_fn(|c| decorrelate([a, b].map(|row| sensitivities[row][c]), correlation));
                [sensitivities[a], sensitivities[b]] = from_fn(|row| pairs.map(|pair| pair[row]));
            }
        }
        (scores, sensitivities)
    }
}

/// Multiplies `pair` by the inverse symmetric square root of its correlation matrix.
fn decorrelate([first, second]: [f64; 2], correlation: f64) -> [f64; 2] {
    let mean = (first + second) / (2.0 * (1.0 + correlation).sqrt());
    let difference = (first - second) / (2.0 * (1.0 - correlation).sqrt());
    [mean + difference, mean - difference]
}

fn compute_dot(a: &ColumnVector, b: &ColumnVector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn count_positive(values: &[f64]) -> f64 {
    values.iter().filter(|&&value| value > 0.0).count() as f64
}

/// Subtracts from `values` their weighted projection on each unit vector of `basis` in turn.
fn remove_projections(values: &mut [f64], basis: &[Vec<f64>], weights: &[f64]) {
    for vector in basis {
        let coefficient = weighted_dot(values, vector, weights);
        values.iter_mut().zip(vector).for_each(|(value, x)| *value -= coefficient * x);
    }
}

/// Rescales the scores of `column` to the variances that they would have if a line's information
/// were in proportion to its sample count, as the covariances that all genes share assume.
/// `line_variance` is that of the lines' effects, in error variances.
fn match_sample_counts(result: &mut LineScores, counts: &[f64], column: usize, line_variance: f64) {
    let informations: Vec<_> =
        result.sensitivities.iter().map(|x| x[column][column].powi(2)).collect();
    let mean_information = informations.iter().sum::<f64>() / counts.iter().sum::<f64>();
    for (line, information) in informations.into_iter().enumerate() {
        let assumed = 1.0 + line_variance * mean_information * counts[line];
        let factor = (assumed / (1.0 + line_variance * information)).sqrt();
        result.scores[line][column] *= factor;
        result.sensitivities[line][column].iter_mut().for_each(|value| *value *= factor);
    }
}

/// Gives each line without a score a random one of the others' variance, so that all lines keep
/// the same null distribution. Returns whether `column` is testable; its scores are 0 if not.
fn fill_missing_scores(scores: &mut [ColumnVector], column: usize) -> bool {
    let observed = scores.iter().map(|line| line[column]).filter(|score| score.is_finite());
    let (count, sum) = observed.fold((0, 0.0), |(count, sum), z| (count + 1, sum + z * z));
    let is_testable = 2 * count > scores.len() && sum > 0.0;
    let sd = (sum / count as f64).sqrt();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(column as u64);
    for line in scores {
        if !is_testable {
            line[column] = 0.0;
        } else if !line[column].is_finite() {
            line[column] = if rng.random() { sd } else { -sd };
        }
    }
    is_testable
}

pub fn compute_line_scores(
    design: &SampleDesign,
    gene: GeneSamples,
    noise: &SharedNoise,
) -> LineScores {
    let mut fit = Backfit::new(design, gene, noise);
    let basis = fit.build_fixed_basis(noise);
    for iteration in 0..SETTINGS.iteration_count {
        if iteration > 0 {
            fit.winsorise();
        }
        remove_projections(&mut fit.errors, &basis, &fit.weights);
        fit.update_error_variance();
        fit.update_time_effects();
        fit.update_line_effects();
    }
    let (scores, sensitivities) = fit.moments.iter().map(|moments| fit.score_line(moments)).unzip();
    let mut result = LineScores {
        scores,
        sensitivities,
        is_testable: [false; COLUMN_COUNT],
        within_line_residuals: fit.compute_within_line_residuals(),
    };
    for column in 0..COLUMN_COUNT {
        match_sample_counts(&mut result, design.sample_counts, column, fit.line_variances[column]);
        result.is_testable[column] = fill_missing_scores(&mut result.scores, column);
    }
    result
}

#[cfg(test)]
mod tests;
