//! Numeric vectors, matrices and indices.

use extendr_api::ToVectorValue;
use extendr_api::prelude::*;

/// A matrix without dimensions, with the column `to_column(item)` for each of `items`.
pub fn to_column_major<T, C>(items: impl IntoIterator<Item = T>, to_column: impl Fn(T) -> C) -> Robj
where
    C: IntoIterator<Item: ToVectorValue>,
{
    items.into_iter().flat_map(to_column).collect::<Vec<_>>().into_iter().collect_robj()
}

/// A matrix without dimensions of `columns`, of which the shorter are padded with zeros.
pub fn to_padded_matrix<'a>(columns: impl Iterator<Item = &'a Vec<f64>> + Clone) -> Robj {
    let length = columns.clone().map(Vec::len).max().unwrap_or(0);
    to_column_major(columns, |column| {
        column.iter().copied().chain(std::iter::repeat(0.0)).take(length)
    })
}

pub fn to_r_vector(values: &[f64]) -> Doubles {
    let mut vector = Doubles::new(values.len());
    vector.iter_mut().zip(values).for_each(|(slot, &value)| *slot = value.into());
    vector
}

/// As [`to_r_vector`], with NA for NaN.
pub fn to_r_vector_with_na(values: &[f64]) -> Doubles {
    let mut vector = to_r_vector(values);
    vector.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = Rfloat::na());
    vector
}

pub fn to_r_index(index: usize) -> i32 {
    index as i32 + 1
}

pub fn from_r_index(index: i32) -> usize {
    index as usize - 1
}
