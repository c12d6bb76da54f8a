//! The thread that runs the drivers, and keeps them running.

use std::future::poll_fn;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use super::port_error::PortError;

const FIRST_RETRY: Duration = Duration::from_millis(25);
const SLOWEST_RETRY: Duration = Duration::from_millis(800);

/// A tokio runtime on its own thread. Dropping it ends its tasks and closes their resources, and is safe from
/// any context, including another runtime.
pub struct Worker {
    pub handle: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Worker {
    pub fn start(name: &str) -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name(name.to_owned()).spawn(move || {
            let _ = runtime.block_on(stopped);
            runtime.shutdown_timeout(Duration::from_secs(1));
        })?;
        Ok(Self { handle, running: Some((stop, thread)) })
    }

    /// Restarts `driver` whenever it ends or panics, with exponential back-off.
    pub fn supervise(&self, mut driver: impl Driver) {
        self.handle.spawn(async move {
            let mut pause = FIRST_RETRY;
            loop {
                let started = Instant::now();
                let trouble = catching_panics(driver.run()).await;
                driver.ended(trouble.unwrap_or(PortError::Panicked));
                pause = if started.elapsed() > SLOWEST_RETRY || driver.is_urgent() {
                    FIRST_RETRY
                } else {
                    SLOWEST_RETRY.min(2 * pause)
                };
                tokio::time::sleep(pause).await;
            }
        });
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

pub trait Driver: Send + 'static {
    /// Connects, works until the connection is lost, and returns the reason.
    fn run(&mut self) -> impl Future<Output = PortError> + Send;

    fn ended(&mut self, trouble: PortError);

    /// Whether the driver has something to send that must not wait for a back-off.
    fn is_urgent(&mut self) -> bool {
        false
    }
}

async fn catching_panics<T>(future: impl Future<Output = T>) -> Option<T> {
    let mut future = pin!(future);
    poll_fn(|context| match catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context))) {
        Ok(progress) => progress.map(Some),
        Err(_) => Poll::Ready(None),
    })
    .await
}

/// Locks a mutex and ignores poisoning, so that one device's panic does not lock the others out.
pub fn locked<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;

    struct Panicking(Sender<(Instant, PortError)>);

    impl Driver for Panicking {
        async fn run(&mut self) -> PortError {
            std::panic::resume_unwind(Box::new("as a bug would"))
        }

        fn ended(&mut self, trouble: PortError) {
            let _ = self.0.send((Instant::now(), trouble));
        }
    }

    #[test]
    fn a_driver_that_panics_is_run_again_with_back_off() {
        let (worker, (sender, ends)) = (Worker::start("test").unwrap(), channel());
        worker.supervise(Panicking(sender));
        let ends: Vec<_> = ends.iter().take(4).collect();
        assert_eq!(ends[3].1, PortError::Panicked);
        assert!(ends[3].0 - ends[0].0 >= 7 * FIRST_RETRY);
    }
}
