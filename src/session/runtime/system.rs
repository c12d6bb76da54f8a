//! The three system calls that have no safe wrapper here.
#![expect(unsafe_code, reason = "calls into libc, each with plain values only")]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

fn checked(result: libc::c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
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

pub fn replace_standard_error(with: BorrowedFd) -> io::Result<()> {
    // SAFETY: descriptor 2 is open before and after, so nobody who holds it is left dangling.
    checked(unsafe { libc::dup2(with.as_raw_fd(), libc::STDERR_FILENO) })
}

/// Returns once the other end of a pipe, socket or terminal has gone. For a file, never.
pub fn wait_until_closed(descriptor: BorrowedFd) -> io::Result<()> {
    let mut watched = libc::pollfd { fd: descriptor.as_raw_fd(), events: 0, revents: 0 };
    loop {
        // SAFETY: the pointer is to one `pollfd`, which outlives the call.
        match checked(unsafe { libc::poll(&mut watched, 1, -1) }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
