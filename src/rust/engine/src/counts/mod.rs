//! The normalisation of read counts: TMM factors, log-cpm and precision weights.

pub mod table;
pub mod tmm;
pub mod voom;
