//! The control of a job that a `start_*` function has returned.

use std::time::Duration;

use extendr_api::prelude::*;

use crate::job::Job;

/// It bounds the delay before R notices an interrupt.
const POLL_TIMEOUT: Duration = Duration::from_millis(100);

/// Waits briefly. Returns the completed fraction, or NULL once the job has ended.
#[extendr]
fn poll_job(job: ExternalPtr<Job>) -> Nullable<f64> {
    job.poll(POLL_TIMEOUT).into()
}

/// A list of the job's `value`, or of its `failure`. R raises the error: one that is raised here
/// has its message read as a C format string.
#[extendr]
fn join_job(mut job: ExternalPtr<Job>) -> List {
    match job.join() {
        Ok(value) => list!(value = value),
        Err(message) => list!(failure = message),
    }
}

/// Requests cancellation and waits briefly. Returns whether the job has stopped.
#[extendr]
fn cancel_job(mut job: ExternalPtr<Job>) -> bool {
    job.cancel(POLL_TIMEOUT)
}

/// The number of cores that this process may use.
#[extendr]
fn count_available_cores() -> f64 {
    std::thread::available_parallelism().map_or(1.0, |cores| cores.get() as f64)
}

/// Whether the allocator grants `byte_count` bytes. No page is written, so it is quick.
#[extendr]
fn can_reserve_memory(byte_count: f64) -> bool {
    let mut buffer = Vec::<u8>::new();
    let is_reserved = buffer.try_reserve_exact(byte_count as usize).is_ok();
    // The optimiser may remove an unused allocation, and assume that it succeeded.
    std::hint::black_box(&buffer);
    is_reserved
}

extendr_module! {
    mod jobs;
    fn poll_job;
    fn join_job;
    fn cancel_job;
    fn count_available_cores;
    fn can_reserve_memory;
}
