//! A fit with other weather columns or another outcome, at the same weights and variances.
//!
//! Those rows come last, so the Cholesky factor of the others is bordered and not recomputed.

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, Par};

use super::data::MixedData;
use super::factorisation::{Factorisation, get_fixed_penalties, is_f32_sufficient};
use super::reml::MixedFit;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::cholesky::factorise_in_place;

impl MixedFit {
    /// The result of [`Self::new`] for `data`, which differs from this fit's data only in the
    /// weather columns and the outcome. It takes a fraction of the time.
    pub fn refit(&self, data: &MixedData) -> Option<Self> {
        self.border_factor(data).or_else(|| Self::new(data, self.variances.clone()))
    }

    /// `None` if the equations are too ill-conditioned for `f32`.
    fn border_factor(&self, data: &MixedData) -> Option<Self> {
        let previous = &self.factorisation;
        let kept_count =
            previous.random_row_count() + data.adjustment_rows.len() + data.covariate_count;
        let mut rows = previous.rows[..kept_count].to_vec();
        rows.extend(&data.fixed_rows[data.covariate_count..]);
        rows.push(data.design.outcome_row);
        let (size, new_rows) = (rows.len(), &rows[kept_count..]);
        let new_count = new_rows.len();

        let mut whitened = data.select_means(new_rows);
        previous.filter.whiten(&mut whitened);
        let within = Mat::from_fn(size, new_count, |i, j| {
            f64::from(data.get_within_product(rows[i], new_rows[j]))
        });
        let kept_inverse = self.inverse.get(..kept_count, ..kept_count);
        let between = self.innovations.multiply_transposed(&whitened).to_matrix();
        let border = between.get(..kept_count, ..) + kept_inverse * within.get(..kept_count, ..);
        let mut gram = whitened.compute_lower_gram().to_matrix() + within.get(kept_count.., ..);
        for (index, penalty) in get_fixed_penalties(data, new_count).enumerate() {
            gram[(index, index)] += penalty;
        }
        let mut corner = &gram - border.transpose() * &border;
        factorise_in_place(&mut corner)?;
        let cancellation = |index: usize| gram[(index, index)] / corner[(index, index)].powi(2);
        let condition = previous.condition
            + previous.residual_df * cancellation(new_count - 1)
            + (0..new_count - 1).map(cancellation).sum::<f64>();
        if !is_f32_sufficient(condition) {
            return None;
        }

        let mut corner_inverse = Mat::zeros(new_count, new_count);
        invert_lower_triangular(corner_inverse.as_mut(), corner.as_ref(), Par::Seq);
        let inverse_border = -(&corner_inverse * (border.transpose() * kept_inverse));
        let mut residuals = whitened.clone();
        for (row, column) in border.col_iter().enumerate() {
            let mut coefficients: Vec<_> = column.iter().map(|&value| value as f32).collect();
            coefficients.resize(self.innovations.nrows(), 0.0);
            let explained = self.innovations.combine_rows(&coefficients);
            residuals.row_mut(row).zip(explained).for_each(|(slot, value)| *slot -= value);
        }
        let innovations = BlockMatrix::from_matrix(&corner_inverse).multiply_triangular(&residuals);
        let [projections, forms] = previous.filter.whiten_transposed(&innovations);

        let assemble = |previous: &Mat<f64>, border: Mat<f64>, corner: Mat<f64>| {
            let mut matrix = Mat::zeros(size, size);
            let (mut kept, _, mut lower_left, mut lower_right) =
                matrix.split_at_mut(kept_count, kept_count);
            kept.copy_from(previous.get(..kept_count, ..kept_count));
            lower_left.copy_from(border);
            lower_right.copy_from(corner);
            matrix
        };
        let rss = corner[(new_count - 1, new_count - 1)].powi(2);
        let factorisation = Factorisation {
            filter: previous.filter.clone(),
            rows,
            component_counts: previous.component_counts.clone(),
            lower: assemble(&previous.lower, border.transpose().to_owned(), corner),
            whitened_means: previous.whitened_means.replace_rows(kept_count, &whitened),
            residual_df: previous.residual_df,
            deviance: previous.deviance + previous.residual_df * (rss / previous.rss()).ln(),
            condition,
        };
        let whitened_rows = [
            self.innovations.replace_rows(kept_count, &innovations),
            self.projections.replace_rows(kept_count, &projections),
            self.forms.replace_rows(kept_count, &forms),
        ];
        let inverse = assemble(&self.inverse, inverse_border, corner_inverse);
        Some(Self::from_parts(data, factorisation, self.variances.clone(), inverse, whitened_rows))
    }
}

#[cfg(test)]
mod tests;
