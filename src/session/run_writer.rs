//! Writes a run to its folder as it happens.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use super::SessionError;
use super::report::{Trace, write_results};
use super::runtime::{Sink, SinkQueue};
use super::verdict::Summary;
use crate::recording::{Header, Note, Recorder, RecordingError};
use crate::signals::Entry;

/// The time between syncs. It leaves the disk time to finish, so that `kill -9` or a power cut loses at most
/// one second.
const SYNC_INTERVAL_S: f64 = 0.5;
/// How long the disk may stall before entries are dropped.
const QUEUE_S: f64 = 3.0;
/// Room for the requests and events that come on top of the ticks.
const QUEUE_MARGIN: usize = 32;

/// The writer of a run's recording. In real time it has a thread of its own. In lockstep the loop waits for
/// it, so nothing is dropped.
pub struct RunWriter {
    notes: mpsc::Sender<Note>,
    has_failed: Arc<AtomicBool>,
    place: Place,
}

enum Place {
    Here(Box<RunFiles>),
    Thread { queue: SinkQueue, thread: JoinHandle<Box<RunFiles>>, dir: PathBuf },
}

impl RunWriter {
    pub fn create(
        dir: &Path,
        header: &Header,
        part_limit_bytes: u64,
        is_real_time: bool,
    ) -> Result<Self, SessionError> {
        let (notes, unwritten) = mpsc::channel();
        let has_failed = Arc::new(AtomicBool::new(false));
        let mut files = Box::new(RunFiles {
            dir: dir.to_owned(),
            recorder: Recorder::create(dir, header)?.split_at_bytes(part_limit_bytes),
            trace: Trace::new(&header.settings.bench, &header.signals),
            notes: unwritten,
            next_sync_s: is_real_time.then_some(0.0),
            has_failed: has_failed.clone(),
        });
        if !is_real_time {
            return Ok(Self { notes, has_failed, place: Place::Here(files) });
        }
        // A full disk shows here, before anything moves.
        files.recorder.sync()?;
        let (queue, entries) =
            SinkQueue::new((QUEUE_S * header.settings.bench.timing.rate_hz) as usize + QUEUE_MARGIN);
        let thread = thread::Builder::new().name("recorder".into()).spawn(move || {
            entries.iter().for_each(|entry| files.write(&entry));
            files
        })?;
        Ok(Self { notes, has_failed, place: Place::Thread { queue, thread, dir: dir.to_owned() } })
    }

    pub fn write(&mut self, entry: &Entry) {
        match &mut self.place {
            Place::Here(files) => files.write(entry),
            Place::Thread { queue, .. } => queue.consume(entry, None),
        }
    }

    pub fn note(&self, note: Note) {
        let _ = self.notes.send(note);
    }

    pub fn dropped(&self) -> u64 {
        if let Place::Thread { queue, .. } = &self.place { queue.dropped() } else { 0 }
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    /// Waits until everything has been written, however long the disk takes.
    pub fn drain(self) -> Result<Box<RunFiles>, RecordingError> {
        match self.place {
            Place::Here(files) => Ok(files),
            Place::Thread { queue, thread, dir } => {
                let gap = queue.close();
                let mut files =
                    thread.join().map_err(|_| RecordingError::write(&dir, "the recorder panicked"))?;
                gap.inspect(|gap| files.write(gap));
                Ok(files)
            }
        }
    }
}

/// The recording, and the plots that the report is going to show.
pub struct RunFiles {
    dir: PathBuf,
    recorder: Recorder,
    trace: Trace,
    notes: mpsc::Receiver<Note>,
    /// The time of the next sync. It is `None` in lockstep, where a lost run is quicker to repeat than to
    /// sync.
    next_sync_s: Option<f64>,
    has_failed: Arc<AtomicBool>,
}

impl RunFiles {
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    /// Closes the recording and writes the summary and the report. Those two are written even if closing
    /// fails.
    pub fn finish(mut self, header: &Header, summary: &Summary) -> Result<(), RecordingError> {
        let noted = self.write_notes();
        let closed = self.recorder.finish(summary);
        noted.and(closed).and(write_results(&self.dir, header, summary, &self.trace))
    }

    fn write(&mut self, entry: &Entry) {
        self.trace.observe(entry);
        if !self.has_failed()
            && let Err(error) = self.record(entry)
        {
            tracing::error!("{error}");
            self.has_failed.store(true, Relaxed);
        }
    }

    fn record(&mut self, entry: &Entry) -> Result<(), RecordingError> {
        self.recorder.write(entry)?;
        let Entry::Tick(tick) = entry else { return Ok(()) };
        self.write_notes()?;
        match &mut self.next_sync_s {
            Some(next_s) if tick.clock_s >= *next_s => {
                *next_s = tick.clock_s + SYNC_INTERVAL_S;
                self.recorder.sync()
            }
            _ => Ok(()),
        }
    }

    fn write_notes(&mut self) -> Result<(), RecordingError> {
        self.notes.try_iter().try_for_each(|note| {
            self.trace.note(&note);
            self.recorder.note(&note)
        })
    }
}
