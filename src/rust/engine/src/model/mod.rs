//! The model of a gene, and everything else that prediction needs.

pub mod curves;
pub mod ensemble;
pub mod extrapolation;
pub mod feature_spec;
pub mod features;
pub mod gate;
pub mod limits;
pub mod linear;
pub mod prediction;
pub mod response;
pub mod response_evaluator;
pub mod sample;
pub mod shape;
pub mod standardiser;
pub mod steepness;
pub mod stimulus;
pub mod term;
pub mod weather;
