//! Turns every way of ending the process that can be caught into a safe stop.

use std::sync::{Arc, Weak};
use std::{future, io, panic, process, thread};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use tokio::signal::unix::{SignalKind, signal};

use super::Interrupts;

/// The signals that start a safe stop. Each would otherwise end the process, or for Ctrl-Z suspend it, with
/// the table tilted.
const STOP_SIGNALS: [(i32, &str); 9] = [
    (libc::SIGINT, "SIGINT"),
    (libc::SIGTERM, "SIGTERM"),
    (libc::SIGHUP, "SIGHUP"),
    (libc::SIGQUIT, "SIGQUIT"),
    (libc::SIGTSTP, "SIGTSTP"),
    (libc::SIGUSR1, "SIGUSR1"),
    (libc::SIGUSR2, "SIGUSR2"),
    (libc::SIGALRM, "SIGALRM"),
    (libc::SIGXCPU, "SIGXCPU"),
];

/// The handlers for signals, panics and a closed standard output. Install it once, before a plant is opened,
/// and drop it when everything is stopped and saved. Until then, those signals do not end the process.
pub struct Guard {
    pub interrupts: Interrupts,
    _alive: Arc<()>,
}

impl Guard {
    pub fn install() -> io::Result<Self> {
        let (interrupts, alive) = (Interrupts::default(), Arc::new(()));
        watch_signals(&STOP_SIGNALS, &interrupts, &Arc::downgrade(&alive))?;
        watch_standard_output(interrupts.clone(), Arc::downgrade(&alive))?;
        watch_panics(interrupts.clone());
        Ok(Self { interrupts, _alive: alive })
    }
}

/// Makes Ctrl-C exit at once with the code of an interrupt, for a command that has nothing to stop.
pub fn exit_on_ctrl_c() -> io::Result<()> {
    watch_signals(&[(libc::SIGINT, "SIGINT")], &Interrupts::default(), &Weak::new())
}

fn watch_signals(
    signals: &[(i32, &'static str)],
    interrupts: &Interrupts,
    guard: &Weak<()>,
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let context = runtime.enter();
    // With a handler, a file that exceeds its size limit gives a write error instead of killing the process.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    for &(number, name) in signals {
        let mut arrivals = signal(SignalKind::from_raw(number))?;
        let (interrupts, guard) = (interrupts.clone(), guard.clone());
        runtime.spawn(async move {
            while arrivals.recv().await.is_some() {
                if guard.upgrade().is_none() {
                    process::exit(130);
                }
                let is_repeat = interrupts.stop_requested();
                interrupts.request_stop();
                tracing::warn!(
                    "{name}: {}",
                    if is_repeat { "the safe stop is under way" } else { "stopping safely" }
                );
            }
        });
    }
    drop(context);
    thread::Builder::new().name("signals".into()).spawn(move || runtime.block_on(future::pending::<()>()))?;
    Ok(())
}

fn watch_standard_output(interrupts: Interrupts, guard: Weak<()>) -> io::Result<()> {
    thread::Builder::new().name("stdout".into()).spawn(move || {
        // With no event asked for, this returns once the reader has gone. For a file, it never does.
        let closed = retry_on_intr(|| poll(&mut [PollFd::new(&io::stdout(), PollFlags::empty())], None));
        if closed.is_ok() && guard.upgrade().is_some() {
            interrupts.request_stop();
            tracing::warn!("standard output was closed: stopping safely");
        }
    })?;
    Ok(())
}

pub(super) fn watch_panics(interrupts: Interrupts) {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        interrupts.report_panic();
        print(panic);
    }));
}
