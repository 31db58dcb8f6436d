//! The clustering of genes by their expression profiles (section 2.3).

pub mod affinity_propagation;
pub mod messages;
pub mod similarity;
