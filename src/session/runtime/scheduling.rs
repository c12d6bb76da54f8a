//! Asks the kernel to run the cycle's thread on time.

use std::io;
use std::num::NonZeroU64;
use std::sync::Once;

use rustix::mm::{MlockAllFlags, mlockall};
use rustix::process::{Resource, getrlimit};
use rustix::thread::{CpuSet, sched_setaffinity, set_current_timer_slack};

use super::system::schedule_fifo;
use crate::settings::LoopTiming;

/// Applies the scheduling settings to the calling thread. A setting that the kernel refuses causes a warning,
/// not a failure.
pub fn apply(timing: &LoopTiming) {
    static WARNING: Once = Once::new();
    // By default Linux may wake a thread 50 µs late on purpose.
    let _ = set_current_timer_slack(Some(NonZeroU64::MIN));
    let attempts = [
        ("loop.cpu", timing.cpu.map(pin), "choose a processor that this process may use"),
        ("loop.priority", timing.priority.map(schedule_fifo), "raise `ulimit -r`, or grant CAP_SYS_NICE"),
        (
            "loop.lock_memory",
            timing.lock_memory.then(lock_memory),
            "raise `ulimit -l`, or grant CAP_IPC_LOCK",
        ),
    ];
    let refusals: Vec<_> = (attempts.into_iter())
        .filter_map(|(key, result, remedy)| Some(format!("{key} ({}; {remedy})", result?.err()?)))
        .collect();
    if !refusals.is_empty() {
        WARNING.call_once(|| tracing::warn!("running without {}", refusals.join(" and ")));
    }
}

fn pin(cpu: usize) -> io::Result<()> {
    let mut allowed = CpuSet::new();
    allowed.set(cpu);
    Ok(sched_setaffinity(None, &allowed)?)
}

fn lock_memory() -> io::Result<()> {
    // Under a limit, locking future pages would make some later allocation abort the process.
    let is_unlimited = getrlimit(Resource::Memlock).current.is_none();
    let future = if is_unlimited { MlockAllFlags::FUTURE } else { MlockAllFlags::empty() };
    Ok(mlockall(MlockAllFlags::CURRENT | future)?)
}
