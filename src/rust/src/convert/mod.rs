//! Conversions between R values and the engine's types. A type's two directions are in one file.
//!
//! Matrices are column-major, with a column for each model. R's indices start at 1.

pub mod comparison;
pub mod config;
pub mod ensemble;
pub mod gene;
pub mod intervals;
pub mod linear_model;
pub mod matrix;
pub mod pooled_state;
pub mod qtl;
pub mod test_record;
pub mod training_data;
