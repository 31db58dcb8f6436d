//! Training: its configuration, its stages, and the pipeline that runs them.

pub mod comparison;
pub mod config;
pub mod pipeline;
pub mod pooling;
pub mod second_response;
pub mod stages;
pub mod term_testing;
pub mod testing;
