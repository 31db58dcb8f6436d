//! General numerical methods, with no knowledge of genes or weather.

pub mod block_matrix;
pub mod cholesky;
pub mod gram;
pub mod matrix_product;
pub mod nelder_mead;
pub mod order_statistics;
pub mod recycled;
pub mod simd;
pub mod tanh;
pub mod vector;
