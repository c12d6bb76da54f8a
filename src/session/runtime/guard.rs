//! Turns every way of ending the process that can be caught into a safe stop.

use std::os::fd::AsFd;
use std::sync::{Arc, Weak};
use std::{future, io, panic, process, thread};

use tokio::signal::unix::{SignalKind, signal};

use super::Interrupts;
use super::relay::Relay;
use super::system::wait_until_closed;

/// Each would end the process, or in the case of Ctrl-Z freeze it, with the table tilted.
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

/// Install one, once, before a plant is opened, and drop it when everything is stopped and saved.
/// Until then no signal ends the process, and writing to standard error never blocks.
///
/// Standard error is not a terminal meanwhile, so create progress bars first.
pub struct Guard {
    pub interrupts: Interrupts,
    _relay: Relay,
    _alive: Arc<()>,
}

impl Guard {
    pub fn install() -> io::Result<Self> {
        let (interrupts, alive, relay) = (Interrupts::default(), Arc::new(()), Relay::start()?);
        watch_signals(&interrupts, &Arc::downgrade(&alive))?;
        watch_standard_output(interrupts.clone(), Arc::downgrade(&alive))?;
        watch_panics(interrupts.clone());
        Ok(Self { interrupts, _relay: relay, _alive: alive })
    }
}

fn watch_signals(interrupts: &Interrupts, guard: &Weak<()>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let context = runtime.enter();
    // With a handler, a file that grows past its limit is a write error instead of sudden death.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    for (number, name) in STOP_SIGNALS {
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
        if wait_until_closed(io::stdout().as_fd()).is_ok() && guard.upgrade().is_some() {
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
