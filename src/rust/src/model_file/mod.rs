//! The JSON file of models.

pub mod columns;
pub mod format;
