//! Queued writes to standard error, so that a stalled reader, such as a frozen ssh session, blocks no thread.
//!
//! Logs, notices, progress bars and panics share the queue, which keeps their order and drops writes when it
//! is full.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, mpsc};
use std::time::Duration;
use std::{fmt, panic, thread};

use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};

const MAX_QUEUED_WRITES: usize = 8192;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

static QUEUE: LazyLock<Queue> = LazyLock::new(|| {
    let (sender, flushed) = mpsc::channel();
    let builder = NonBlockingBuilder::default().buffered_lines_limit(MAX_QUEUED_WRITES).thread_name("stderr");
    let (writer, _worker) = builder.finish(Destination { flushed: sender });
    Queue { writer, flushed: Mutex::new(flushed), _worker }
});
/// Set when a flush times out, and cleared when the blocked write completes.
static IS_STALLED: AtomicBool = AtomicBool::new(false);

struct Queue {
    writer: NonBlocking,
    flushed: Mutex<mpsc::Receiver<()>>,
    /// The worker's guard. It is never dropped, because dropping it with a full queue prints to standard
    /// output.
    _worker: WorkerGuard,
}

/// Standard error as a writer that never blocks.
#[derive(Debug)]
pub struct Stderr;

/// Waits up to `FLUSH_TIMEOUT` for the queue to drain.
pub fn flush() {
    if let (false, Ok(flushed)) = (IS_STALLED.load(Relaxed), QUEUE.flushed.lock()) {
        flushed.try_iter().for_each(drop);
        let _ = QUEUE.writer.clone().write(&[]);
        IS_STALLED.store(flushed.recv_timeout(FLUSH_TIMEOUT).is_err(), Relaxed);
    }
}

/// Sends panic messages through the queue. The default hook could block a panicking thread before it stops
/// the bench.
pub fn queue_panics() {
    panic::set_hook(Box::new(|panic| {
        let _ = writeln!(Stderr, "thread '{}' {panic}", thread::current().name().unwrap_or("unnamed"));
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            let _ = write!(Stderr, "{backtrace}");
        }
    }));
}

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_empty() { Ok(0) } else { QUEUE.writer.clone().write(bytes) }
    }

    /// Queues the text as one write, so that another thread's line cannot split it.
    fn write_fmt(&mut self, text: fmt::Arguments) -> io::Result<()> {
        self.write_all(text.to_string().as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Lets a progress bar query the terminal's width.
impl AsRawFd for Stderr {
    fn as_raw_fd(&self) -> RawFd {
        io::stderr().as_raw_fd()
    }
}

/// The writer that drains the queue. An empty write is the marker that a flush waits for.
struct Destination {
    flushed: mpsc::Sender<()>,
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        let result = io::stderr().write_all(bytes);
        IS_STALLED.store(false, Relaxed);
        if bytes.is_empty() {
            let _ = self.flushed.send(());
        }
        result
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
