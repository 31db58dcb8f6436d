use super::{Cancelled, Progress};
use crate::fixtures::assert_close;

#[test]
fn nested_fractions_multiply_and_add_up() {
    let progress = Progress::default();
    let part = progress.handle().subdivide(0.6).split_evenly(3);
    part.report_done().unwrap();
    part.report_done().unwrap();
    assert_close(progress.fraction(), 0.4, 1e-12);
    progress.handle().report_done().unwrap();
    assert_eq!(progress.fraction(), 1.0);
}

#[test]
fn cancellation_reaches_existing_handles() {
    let progress = Progress::default();
    let handle = progress.handle().subdivide(0.5);
    assert_eq!(handle.check_cancelled(), Ok(()));
    progress.cancel();
    assert_eq!((handle.check_cancelled(), handle.report_done()), (Err(Cancelled), Err(Cancelled)));
}
