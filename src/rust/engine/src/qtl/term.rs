//! The terms of a gene's model that an allele can change, and their columns.

use std::ops::Range;

/// The columns are the level, the age, the clock's cosine and sine, and the weather response.
pub const COLUMN_COUNT: usize = 5;

pub const TERM_COUNT: usize = 4;

/// The columns of the terms level, age, clock and weather.
pub const TERM_COLUMNS: [Range<usize>; TERM_COUNT] = [0..1, 1..2, 2..4, 4..5];

/// The terms' relative shares of the significance level. Nine in ten QTL of field-grown rice
/// mainly change the level, so it has twice as much as the other terms together.
pub const TERM_WEIGHTS: [f64; TERM_COUNT] = [6.0, 1.0, 1.0, 1.0];

/// A value for each column.
pub type ColumnVector = [f64; COLUMN_COUNT];

/// A value for each pair of columns.
pub type ColumnMatrix = [ColumnVector; COLUMN_COUNT];
