//! The tests of stated terms.

use extendr_api::prelude::*;
use fit_engine::{TermEstimate, test_terms};

use crate::convert::config::read_config;
use crate::convert::gene::read_genes;
use crate::convert::matrix::{to_column_major, to_r_index};
use crate::convert::training_data::read_training_data;
use crate::job::Job;

/// A job whose value is a matrix without dimensions, with a column for each term of each gene.
#[extendr]
fn start_term_tests(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let config = read_config(&arguments.get_list("config"))?;
        let data = read_training_data(arguments);
        let genes = read_genes(arguments, data.samples.len());
        let responses = arguments.get_f64_slices("responses");
        Ok(Box::new(move |progress| {
            let results = test_terms(data, &config, &genes, &responses, progress)?;
            Ok(Box::new(move || {
                to_column_major(results.iter().flatten(), |term| {
                    term.as_ref().map_or([f64::NAN; _], to_column)
                })
            }))
        }))
    }))
}

/// The order is that of `term_record_rows` in R.
fn to_column(term: &TermEstimate) -> [f64; 9] {
    let ([first, second], [first_variance, second_variance, covariance]) =
        (term.estimates, term.covariance);
    [
        term.statistic,
        term.numerator_df as f64,
        term.denominator_df,
        to_r_index(term.component).into(),
        first,
        second,
        first_variance,
        second_variance,
        covariance,
    ]
}

extendr_module! {
    mod terms;
    fn start_term_tests;
}
