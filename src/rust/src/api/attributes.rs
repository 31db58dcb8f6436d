//! The estimation of samples' attributes from their expression.

use extendr_api::prelude::*;
use fit_engine::{AttributeInput, TemplateGrid, estimate_attributes};

use crate::convert::matrix::to_column_major;
use crate::job::Job;

/// A job whose value is a list of matrices without dimensions, with a column for each sample.
#[extendr]
fn start_attribute_estimation(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let input = AttributeInput {
            grid: TemplateGrid {
                time_count: arguments.get_usize("time_count"),
                age_count: arguments.get_usize("age_count"),
                genotype_count: arguments.get_usize("genotype_count"),
            },
            templates: arguments.get_f64_slice("templates"),
            expression: arguments.get_f64_slice("expression"),
            gene_sds: arguments.get_f64_slice("gene_sds"),
            level: arguments.get_f64("level"),
        };
        Ok(Box::new(move |progress| {
            let estimates = estimate_attributes(&input, progress)?;
            Ok(Box::new(move || {
                list!(
                    time_positions = to_column_major(&estimates, |e| e.time_position),
                    age_positions = to_column_major(&estimates, |e| e.age_position),
                    genotype_probabilities =
                        to_column_major(&estimates, |e| e.genotype_probabilities.clone()),
                    noise = to_column_major(&estimates, |e| [e.noise]),
                )
                .into()
            }))
        }))
    }))
}

extendr_module! {
    mod attributes;
    fn start_attribute_estimation;
}
