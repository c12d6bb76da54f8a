//! Keeps a real bench's faults on disk, so that a script's retry cannot arm it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use super::runtime::SnapshotCell;
use crate::plants::hardware::{StateError, StateFile, locked};
use crate::signals::FaultSet;

const LOOK_EVERY: Duration = Duration::from_millis(25);

/// Copies the loop's latched faults to the state file as they change, since the process may not live to the
/// end of its run. It has a thread of its own, so that a stalled disk holds up nothing else.
pub struct DiskLatch {
    writer: Arc<LatchWriter>,
    _alive: mpsc::Sender<()>,
}

struct LatchWriter {
    file: StateFile,
    cell: SnapshotCell,
    written: Mutex<FaultSet>,
}

impl DiskLatch {
    /// Starts the writer's thread. `on_disk` is the set of faults that the file has now.
    pub fn start(file: StateFile, cell: SnapshotCell, on_disk: FaultSet) -> io::Result<Self> {
        let writer = Arc::new(LatchWriter { file, cell, written: Mutex::new(on_disk) });
        let (alive, ended) = mpsc::channel();
        let own = writer.clone();
        thread::Builder::new().name("latch".into()).spawn(move || {
            let mut has_failed = false;
            while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                let result = own.write();
                if let (Err(error), false) = (&result, has_failed) {
                    tracing::error!("a fault is not latched on disk: {error}");
                }
                has_failed = result.is_err();
            }
        })?;
        Ok(Self { writer, _alive: alive })
    }

    /// Returns once the file has the faults of the latest cycle.
    pub fn sync(&self) -> Result<(), StateError> {
        self.writer.write()
    }

    /// Checks that the file is up to date and writable, and returns the faults in it.
    pub fn check(&self) -> Result<FaultSet, StateError> {
        self.sync()?;
        self.writer.file.check_writable()?;
        Ok(self.writer.file.load()?.faults)
    }
}

impl LatchWriter {
    fn write(&self) -> Result<(), StateError> {
        let mut written = locked(&self.written);
        let latched = self.cell.read(|snapshot| snapshot.latched);
        if latched != *written {
            self.file.update(|state| {
                written.iter().for_each(|fault| state.faults.remove(fault));
                latched.iter().for_each(|fault| state.faults.insert(fault));
            })?;
            *written = latched;
        }
        Ok(())
    }
}
