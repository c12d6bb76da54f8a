//! Keeps a blocked standard error, such as a stalled ssh session, from blocking those who log.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::fs::{OFlags, fcntl_setfl};

use super::system::replace_standard_error;

const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

/// While this lives, standard error is a pipe that drops what it cannot hold. One thread copies
/// from it to the real one, and is the only one that can block.
pub struct Relay {
    original: OwnedFd,
    copied: mpsc::Receiver<()>,
}

impl Relay {
    pub fn start() -> io::Result<Self> {
        let original = io::stderr().as_fd().try_clone_to_owned()?;
        let mut destination = File::from(original.try_clone()?);
        let (mut reader, writer) = io::pipe()?;
        fcntl_setfl(&writer, OFlags::NONBLOCK)?;
        let (done, copied) = mpsc::channel();
        thread::Builder::new().name("stderr".into()).spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let _ = destination.write_all(&buffer[..length]);
            }
            let _ = done.send(());
        })?;
        replace_standard_error(writer.as_fd())?;
        Ok(Self { original, copied })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        // This closes the pipe's only writer, so the thread copies what is left and ends.
        let _ = replace_standard_error(self.original.as_fd());
        let _ = self.copied.recv_timeout(FLUSH_PATIENCE);
    }
}
