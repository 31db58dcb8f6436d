//! Clustering.

use extendr_api::prelude::*;
use fit_engine::{AffinityPropagation, Clusters};

use crate::convert::matrix::{to_column_major, to_r_index};
use crate::job::Job;

/// A job whose value is a list of the `exemplar` of each column of `profiles`, and `converged`.
#[extendr]
fn start_clustering(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let sample_count = arguments.get_usize("sample_count");
        let profiles: Vec<_> = arguments.get_f64_slice("profiles").chunks(sample_count).collect();
        let method = AffinityPropagation {
            uses_absolute_correlation: arguments.get_bool("absolute"),
            preference_quantile: arguments.get_f64("quantile"),
            max_genes: arguments.get_usize("max_genes"),
        };
        Ok(Box::new(move |progress| {
            let Clusters { exemplars, has_converged } =
                method.cluster_genes(&profiles, progress)?;
            Ok(Box::new(move || {
                let exemplars = to_column_major(exemplars, |gene| [to_r_index(gene)]);
                list!(exemplar = exemplars, converged = has_converged).into()
            }))
        }))
    }))
}

extendr_module! {
    mod clustering;
    fn start_clustering;
}
