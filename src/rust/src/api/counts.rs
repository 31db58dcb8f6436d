//! The normalisation of read counts.

use extendr_api::prelude::*;
use fit_engine::{CountTable, VarianceTrend, VoomInput, compute_tmm_factors};

use crate::convert::matrix::{from_r_index, to_column_major, to_r_vector};
use crate::job::Job;
use crate::r_list::ListReader;

fn read_count_table<'a>(list: &ListReader<'a>) -> CountTable<'a> {
    let read_indices = |name| list.get_i32_vec(name).into_iter().map(from_r_index).collect();
    CountTable {
        counts: list.get_f64_slice("counts"),
        row_count: list.get_usize("row_count"),
        samples: read_indices("samples"),
        genes: read_indices("genes"),
    }
}

fn read_voom_input<'a>(list: &ListReader<'a>) -> VoomInput<'a> {
    VoomInput {
        table: read_count_table(list),
        library_sizes: list.get_f64_slice("library_sizes"),
        basis: list.get_f64_slice("basis"),
    }
}

/// A job whose value is the TMM factor of each of `samples`.
#[extendr]
fn start_tmm_normalisation(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let table = read_count_table(arguments);
        let totals = arguments.get_f64_slice("totals");
        Ok(Box::new(move |progress| {
            let factors = compute_tmm_factors(table, totals, progress)?;
            Ok(Box::new(move || to_r_vector(&factors).into()))
        }))
    }))
}

/// A job that writes the log-cpm to the matrix `output`, which R must have allocated for this job.
/// Its value is a list of the genes' `coefficients`, `residual_sds` and `mean_log_counts`.
#[extendr]
fn start_count_smoothing(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let input = read_voom_input(arguments);
        let shrinkage = arguments.get_f64_slice("shrinkage");
        // SAFETY: `fill_gene_matrix()` allocates `output`, and reads it only after the job.
        let log_cpm = unsafe { arguments.get_f64_slice_mut("output") };
        Ok(Box::new(move |progress| {
            let genes = input.smooth_genes(shrinkage, log_cpm, progress)?;
            Ok(Box::new(move || {
                list!(
                    coefficients = to_column_major(&genes, |gene| gene.coefficients.clone()),
                    residual_sds = to_column_major(&genes, |gene| [gene.residual_sd]),
                    mean_log_counts = to_column_major(&genes, |gene| [gene.mean_log_count]),
                )
                .into()
            }))
        }))
    }))
}

/// A job that writes the weights to the matrix `output`, which R must have allocated for this job.
#[extendr]
fn start_precision_weighting(arguments: List) -> ExternalPtr<Job> {
    ExternalPtr::new(Job::start(arguments, |arguments| {
        let input = read_voom_input(arguments);
        let coefficients = arguments.get_f64_slice("coefficients");
        let trend = VarianceTrend {
            log_counts: arguments.get_f64_slice("log_counts"),
            sqrt_sds: arguments.get_f64_slice("sqrt_sds"),
        };
        // SAFETY: `fill_gene_matrix()` allocates `output`, and reads it only after the job.
        let weights = unsafe { arguments.get_f64_slice_mut("output") };
        Ok(Box::new(move |progress| {
            input.compute_weights(coefficients, &trend, weights, progress)?;
            Ok(Box::new(|| ().into()))
        }))
    }))
}

extendr_module! {
    mod counts;
    fn start_tmm_normalisation;
    fn start_count_smoothing;
    fn start_precision_weighting;
}
