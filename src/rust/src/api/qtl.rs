//! The genome scan.

use extendr_api::prelude::*;
use fit_engine::{impute_markers, map_qtl};

use crate::convert::matrix::to_r_vector;
use crate::convert::qtl::{read_qtl_input, write_qtl_result};
use crate::job::Job;

/// A job whose value is that of `write_qtl_result()`.
#[extendr]
fn start_qtl_scan(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let input = read_qtl_input(arguments);
        Ok(Box::new(move |progress| {
            let result = map_qtl(&input, progress)?;
            Ok(Box::new(move || write_qtl_result(&result)))
        }))
    }))
}

/// A job whose value is `markers` without missing values, and without dimensions.
#[extendr]
fn start_marker_imputation(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let markers = arguments.get_f64_slice("markers");
        let line_count = arguments.get_usize("line_count");
        Ok(Box::new(move |progress| {
            let imputed = impute_markers(markers, line_count, progress)?;
            Ok(Box::new(move || to_r_vector(&imputed).into()))
        }))
    }))
}

extendr_module! {
    mod qtl;
    fn start_qtl_scan;
    fn start_marker_imputation;
}
