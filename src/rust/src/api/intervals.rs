//! Intervals of the parameters of trained models.

use extendr_api::prelude::*;
use fit_engine::estimate_intervals;

use crate::convert::intervals::{intervals_to_list, read_interval_config, read_trained_genes};
use crate::convert::pooled_state::read_pooled_noise;
use crate::convert::training_data::read_training_data;
use crate::job::Job;

/// A job whose value is the list of [`intervals_to_list`].
#[extendr]
fn start_interval_estimation(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let config = read_interval_config(&arguments.get_list("config"));
        let data = read_training_data(arguments);
        let noise = read_pooled_noise(&arguments.get_list("noise"));
        let genes = read_trained_genes(arguments, data.samples.len());
        Ok(Box::new(move |progress| {
            let intervals = estimate_intervals(data, &noise, config, &genes, progress)?;
            Ok(Box::new(move || intervals_to_list(&intervals).into()))
        }))
    }))
}

extendr_module! {
    mod intervals;
    fn start_interval_estimation;
}
