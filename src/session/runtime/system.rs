//! The one system call that has no safe wrapper.
#![expect(unsafe_code, reason = "a call into libc, with plain values only")]

use std::io;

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
