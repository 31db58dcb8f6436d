//! Linear regression of one gene, for given response values, in `f64`.

pub mod context;
pub mod criterion;
pub mod design;
pub mod folds;
pub mod gene;
pub mod group_lasso;
pub mod least_squares;
pub mod leave_one_out;
pub mod mixed;
pub mod modifier;
pub mod selection;
pub mod surface;
pub mod weighting_bias;
