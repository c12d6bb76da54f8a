//! A law that runs as a child process, with a message on each line of its standard streams.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::io::ioctl_fionbio;
use rustix::process::{Pid, Signal, kill_process_group};

use super::error::LawError;
use super::transport::{MAX_MESSAGE_BYTES, Received, Transport};
use crate::plants::hardware::locked;
use crate::session::runtime::end_with_this_thread;

/// How long a law has to save its work and exit, once its standard input has ended.
const TIME_TO_EXIT: Duration = Duration::from_secs(2);
/// How long a law that has failed gets to finish its error output.
const TIME_TO_COMPLAIN: Duration = Duration::from_millis(300);
const MAX_ERROR_LINE_BYTES: u64 = 2000;
const MAX_KEPT_LINES: usize = 40;

/// The error output of a law that is starting, kept for the message if it fails. It is `None` once the law
/// has started.
type KeptLines = Arc<Mutex<Option<VecDeque<String>>>>;

/// A law's child process. Dropping it kills the process, and those that it has started.
pub struct Program {
    child: Child,
    /// The child's standard input, or `None` once that has been closed.
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    line: Vec<u8>,
    kept: KeptLines,
    /// A channel that disconnects when the error output has been read to its end.
    errors_end: mpsc::Receiver<()>,
}

impl Program {
    pub fn start(words: &[String], folder: Option<&Path>) -> io::Result<Self> {
        let (name, arguments) = words.split_first().ok_or(ErrorKind::NotFound)?;
        let mut command = Command::new(name);
        // The law gets its own process group, so that Ctrl-C does not reach it and it runs until the bench
        // has stopped.
        command
            .args(arguments)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        end_with_this_thread(&mut command);
        let mut child = command.spawn()?;
        let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (output, errors) = output.zip(errors).ok_or(ErrorKind::BrokenPipe)?;
        let ((reading, errors_end), kept) = (mpsc::channel(), Arc::new(Mutex::new(Some(VecDeque::new()))));
        let program = Self {
            child,
            input,
            output: BufReader::new(output),
            line: Vec::new(),
            kept: kept.clone(),
            errors_end,
        };
        program.input.iter().try_for_each(|input| ioctl_fionbio(input, true))?;
        ioctl_fionbio(&program, true)?;
        thread::Builder::new().name("law-stderr".into()).spawn(move || {
            pass_on(BufReader::new(errors), &kept);
            drop(reading);
        })?;
        Ok(program)
    }
}

fn pass_on(mut errors: impl BufRead, kept: &KeptLines) {
    let mut bytes = Vec::new();
    while errors
        .by_ref()
        .take(MAX_ERROR_LINE_BYTES)
        .read_until(b'\n', &mut bytes)
        .is_ok_and(|count| count > 0)
    {
        let line = String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned();
        bytes.clear();
        let mut kept = locked(kept);
        let due = match &mut *kept {
            Some(lines) => {
                lines.push_back(line);
                if lines.len() > MAX_KEPT_LINES { lines.pop_front() } else { None }
            }
            None => Some(line),
        };
        due.into_iter().for_each(log);
    }
}

fn log(line: String) {
    tracing::info!("controller: {line}");
}

impl AsFd for Program {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.output.get_ref().as_fd()
    }
}

impl Transport for Program {
    fn send(&mut self, message: &[u8]) -> Result<(), LawError> {
        match self.input.as_mut().map(|input| input.write_all(message)) {
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => Err(LawError::NotReading),
            // A broken pipe is ignored, because the law's last output explains its exit better.
            _ => Ok(()),
        }
    }

    fn receive(&mut self) -> Result<Received<'_>, LawError> {
        if self.line.ends_with(b"\n") {
            self.line.clear();
        }
        let room = (MAX_MESSAGE_BYTES - self.line.len()) as u64;
        match self.output.by_ref().take(room).read_until(b'\n', &mut self.line) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(Received::Nothing),
            Err(error) => Err(error.into()),
            Ok(_) if self.line.ends_with(b"\n") => Ok(match self.line.trim_ascii() {
                [] => Received::Stray,
                message => Received::Message(message),
            }),
            Ok(_) if self.line.len() == MAX_MESSAGE_BYTES => Err(LawError::EndlessLine(MAX_MESSAGE_BYTES)),
            Ok(_) => Err(LawError::Exited),
        }
    }

    fn is_lossy(&self) -> bool {
        false
    }

    fn note_started(&mut self) {
        locked(&self.kept).take().into_iter().flatten().for_each(log);
    }

    fn close(&mut self, has_failed: bool) -> String {
        if self.input.take().is_none() {
            return String::new();
        }
        let until = Instant::now() + if has_failed { TIME_TO_COMPLAIN } else { TIME_TO_EXIT };
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < until {
            thread::sleep(Duration::from_millis(1));
        }
        let status = self.child.try_wait().ok().flatten();
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.kill().and_then(|()| self.child.wait());
        let _ = self.errors_end.recv_timeout(TIME_TO_COMPLAIN);
        let status = status.filter(|status| !status.success()).map(|status| format!(" ({status})"));
        let lines = locked(&self.kept).take().into_iter().flatten().map(|line| format!("\n  {line}"));
        status.into_iter().chain(lines).collect()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.close(true);
    }
}
