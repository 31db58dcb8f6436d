//! The inverse of prediction: the time of day, age and genotype of a sample, from its expression.

pub mod estimate;
pub mod posterior;
pub mod projection;
