//! A pseudo-terminal that emulates a serial adapter.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use tokio::net::unix::pipe::Receiver;

use crate::plants::hardware::plan::SerialPort;

pub struct Pty {
    near: OwnedFd,
    /// The client's end. It is kept open, so that a client can close the port and reopen it.
    far: OwnedFd,
    /// A symbolic link to the pty. Each new pty has a new number, so clients use the link, as they would for
    /// a USB adapter.
    link: PathBuf,
    baud: u32,
}

impl Pty {
    pub fn open(port: &SerialPort) -> io::Result<Self> {
        let near = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
        grantpt(&near)?;
        unlockpt(&near)?;
        rustix::fs::fcntl_setfl(&near, OFlags::NONBLOCK)?;
        let name = ptsname(&near, Vec::new())?;
        let far = rustix::fs::open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
        let mut settings = tcgetattr(&far)?;
        settings.make_raw();
        settings.set_speed(port.baud)?;
        tcsetattr(&far, OptionalActions::Now, &settings)?;

        let link = Path::new(&port.path);
        if link.is_symlink() {
            fs::remove_file(link)?;
        }
        rustix::fs::symlink(&name, link)?;
        Ok(Self { near, far, link: link.to_owned(), baud: port.baud })
    }

    /// Whether the client has set the expected baud rate. A pty ignores the rate, but does store it.
    pub fn is_at_right_baud(&self) -> bool {
        tcgetattr(&self.far).is_ok_and(|settings| settings.output_speed() == self.baud)
    }

    /// Sends bytes to the client. If nothing reads them, they are lost, as on a wire.
    pub fn send(&self, bytes: &[u8]) {
        let garbled = (!self.is_at_right_baud()).then(|| garbled(bytes));
        let _ = rustix::io::write(&self.near, garbled.as_deref().unwrap_or(bytes));
    }

    /// An asynchronous reader of what the client sends.
    pub fn reader(&self) -> io::Result<Receiver> {
        Receiver::from_owned_fd_unchecked(self.near.try_clone()?)
    }

    pub fn receive(&self) -> io::Result<Vec<u8>> {
        let mut buffer = [0; 512];
        let length = rustix::io::read(&self.near, &mut buffer)?;
        Ok(buffer[..length].to_vec())
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.link);
    }
}

/// Corrupts a message so that it cannot be decoded. The last byte is kept, so that a line or frame still
/// ends.
pub fn garbled(bytes: &[u8]) -> Vec<u8> {
    bytes[..bytes.len() / 2].iter().map(|byte| byte ^ 0xA5).chain(bytes.last().copied()).collect()
}
