//! A computation on its own thread pool, which R can poll and cancel.
//!
//! rayon's global pool would hang in a forked child. R runs the polling loop, so that it handles
//! interrupts and draws the progress bar itself.

use std::any::Any;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use extendr_api::{List, Robj};
use fit_engine::{Cancelled, Progress, ProgressHandle};

use crate::r_list::{ListReader, UnknownChoice};

/// Builds the R value of a result. It runs on R's thread.
pub type ResultBuilder = Box<dyn FnOnce() -> Robj + Send>;

/// A computation that may borrow from the job's arguments. It must not call R.
pub type Computation<'a> =
    Box<dyn FnOnce(ProgressHandle) -> Result<ResultBuilder, Cancelled> + Send + 'a>;

/// Whether the worker has ended. A channel would park R's thread on a semaphore, which on macOS
/// does not survive a fork.
#[derive(Default)]
struct Completion {
    has_ended: Mutex<bool>,
    condition: Condvar,
}

const LOCK_INVARIANT: &str = "no thread panics while it holds `has_ended`";

impl Completion {
    /// Waits up to `timeout`. Returns whether the worker has ended.
    fn wait(&self, timeout: Duration) -> bool {
        let guard = self.has_ended.lock().expect(LOCK_INVARIANT);
        let result = self.condition.wait_timeout_while(guard, timeout, |has_ended| !*has_ended);
        *result.expect(LOCK_INVARIANT).0
    }
}

/// Signals the completion when it is dropped, even by a panic.
struct CompletionGuard(Arc<Completion>);

impl Drop for CompletionGuard {
    fn drop(&mut self) {
        *self.0.has_ended.lock().expect(LOCK_INVARIANT) = true;
        self.0.condition.notify_all();
    }
}

pub struct Job {
    progress: Arc<Progress>,
    /// An error if the system refused the thread.
    worker: Option<std::io::Result<JoinHandle<Result<ResultBuilder, String>>>>,
    completion: Arc<Completion>,
    /// The process that has the worker. A forked child inherits the job without its threads.
    process_id: u32,
    /// Protects the R vectors that the worker borrows.
    _arguments: List,
}

impl Job {
    /// Starts the computation that `prepare` makes of `arguments`, on `arguments$threads` threads.
    /// An error of `prepare` becomes the job's failure.
    pub fn start(
        arguments: List,
        prepare: impl for<'a> FnOnce(&ListReader<'a>) -> Result<Computation<'a>, UnknownChoice>,
    ) -> Self {
        let reader = ListReader::new(&arguments);
        let thread_count = reader.get_usize("threads");
        // SAFETY: the computation borrows only R vectors in `arguments`. The job owns that list,
        // and joins the worker before it drops it. The result builder borrows nothing.
        let computation = prepare(&reader).map(|computation| unsafe {
            std::mem::transmute::<Computation<'_>, Computation<'static>>(computation)
        });
        let progress = Arc::new(Progress::default());
        let worker_progress = Arc::clone(&progress);
        let completion = Arc::new(Completion::default());
        let guard = CompletionGuard(Arc::clone(&completion));
        let worker = std::thread::Builder::new().spawn(move || {
            let _guard = guard;
            let computation = computation.map_err(|error| error.to_string())?;
            let run =
                |pool: &rayon::ThreadPool| pool.install(|| computation(worker_progress.handle()));
            rayon::ThreadPoolBuilder::new()
                .num_threads(thread_count)
                .build_scoped(|thread| thread.run(), run)
                .map_err(|error| format!("cannot start {thread_count} threads: {error}"))?
                .map_err(|cancelled| cancelled.to_string())
        });
        let process_id = std::process::id();
        Self { progress, worker: Some(worker), completion, process_id, _arguments: arguments }
    }

    /// Waits up to `timeout`. Returns the completed fraction, or `None` once the job has ended.
    pub fn poll(&self, timeout: Duration) -> Option<f64> {
        (!self.completion.wait(timeout)).then(|| self.progress.fraction())
    }

    /// Waits for the end. Returns the result, or the message of a failure or a panic.
    pub fn join(&mut self) -> Result<Robj, String> {
        let worker = self.worker.take().ok_or_else(|| Cancelled.to_string())?;
        let worker = worker.map_err(|error| format!("cannot start a thread: {error}"))?;
        let build_result =
            worker.join().map_err(|panic| get_panic_message(&*panic).to_owned())??;
        Ok(build_result())
    }

    /// Requests cancellation, and waits up to `timeout`. Returns whether the worker has stopped.
    pub fn cancel(&mut self, timeout: Duration) -> bool {
        if self.process_id != std::process::id() {
            std::mem::forget(self.worker.take());
            return true;
        }
        self.progress.cancel();
        let has_ended = self.completion.wait(timeout);
        drop(self.worker.take_if(|_| has_ended).map(|worker| worker.map(JoinHandle::join)));
        has_ended
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        while !self.cancel(Duration::from_secs(1)) {}
    }
}

fn get_panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref().copied()).unwrap_or("a panic without a message")
}
