//! The two system operations that need `unsafe`.
#![expect(unsafe_code, reason = "system calls, with plain values only")]

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Signal, set_parent_process_death_signal};

/// Makes the kernel kill the command's process when the thread that spawns it ends, even by `kill -9`.
pub fn end_with_this_thread(command: &mut Command) {
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// Puts the calling thread under SCHED_FIFO.
pub fn schedule_fifo(priority: u8) -> io::Result<()> {
    // SAFETY: all zeros are a valid `sched_param`, which outlives the call that reads it.
    let code = unsafe {
        let mut parameters: libc::sched_param = std::mem::zeroed();
        parameters.sched_priority = priority.into();
        libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_FIFO, &parameters)
    };
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}
