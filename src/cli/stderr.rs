//! Standard error behind a queue, so that a stalled reader, such as a frozen ssh session, holds nobody up.
//!
//! Logs, notices, progress bars and panics share the queue, which keeps their order and drops what it
//! cannot hold.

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
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

static QUEUE: LazyLock<Queue> = LazyLock::new(|| {
    let (sender, flushed) = mpsc::channel();
    let builder = NonBlockingBuilder::default().buffered_lines_limit(MAX_QUEUED_WRITES).thread_name("stderr");
    let (writer, _worker) = builder.finish(Destination { flushed: sender });
    Queue { writer, flushed: Mutex::new(flushed), _worker }
});
/// Set while a write that has outlasted one flush is still under way.
static IS_STALLED: AtomicBool = AtomicBool::new(false);

struct Queue {
    writer: NonBlocking,
    flushed: Mutex<mpsc::Receiver<()>>,
    /// It is never dropped, since with a full queue that would print to standard output.
    _worker: WorkerGuard,
}

/// Standard error as a writer that never blocks.
#[derive(Debug)]
pub struct Stderr;

/// Waits, briefly, until all that is queued has been written.
pub fn flush() {
    if let (false, Ok(flushed)) = (IS_STALLED.load(Relaxed), QUEUE.flushed.lock()) {
        flushed.try_iter().for_each(drop);
        let _ = QUEUE.writer.clone().write(&[]);
        IS_STALLED.store(flushed.recv_timeout(FLUSH_PATIENCE).is_err(), Relaxed);
    }
}

/// Replaces the default hook, which would block a panicking thread before it could stop anything.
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

    /// In one piece, so that no other thread's line cuts in.
    fn write_fmt(&mut self, text: fmt::Arguments) -> io::Result<()> {
        self.write_all(text.to_string().as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A progress bar asks the descriptor for the terminal's width.
impl AsRawFd for Stderr {
    fn as_raw_fd(&self) -> RawFd {
        io::stderr().as_raw_fd()
    }
}

/// The queue's far end. An empty write is the mark that a flush waits for.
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
