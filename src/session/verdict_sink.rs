//! The sink of one run, which feeds its checks, its shadow twin and its files, and gives the verdict.

use std::path::PathBuf;

use super::rounding::Rounding;
use super::run_writer::RunWriter;
use super::runtime::{CycleTiming, LoggedFault, Sink, Stopwatch};
use super::verdict::{Judge, RunEnd, Summary};
use super::{Folder, Plan, SessionError, Shadow};
use crate::recording::{Header, Note, RecordingError};
use crate::signals::{Entry, Event, Fault, ShadowSample, Tick};

/// Where a run's output goes.
#[derive(Default)]
pub struct RunOptions {
    /// The folder for the run's files. Without one, nothing is written.
    pub folder: Option<Folder>,
    /// The size at which the recording continues in a new file.
    pub part_limit_bytes: Option<u64>,
    /// An extra sink for this run's entries.
    pub sink: Option<Box<dyn Sink>>,
}

impl RunOptions {
    pub fn recorded_in(folder: Folder) -> Self {
        Self { folder: Some(folder), ..Self::default() }
    }
}

/// A run that has ended.
#[derive(Debug)]
pub struct Run {
    pub summary: Summary,
    /// The run's folder. It is empty if nothing was written.
    pub dir: PathBuf,
    /// Whether the recording, the summary and the report all reached the disk.
    pub saved: Result<(), RecordingError>,
}

pub struct VerdictSink {
    pub dir: PathBuf,
    /// Whether this sink has panicked, so that its state can no longer be trusted.
    pub has_panicked: bool,
    header: Header,
    /// The warnings from preflight and the rehearsal.
    warnings: Vec<String>,
    adjustments: Vec<String>,
    /// The index and the clock of the latest cycle.
    latest: (u64, f64),
    judge: Judge,
    stopwatch: Stopwatch,
    /// The shadow twin, which runs beside every plant but the twin itself.
    shadow: Option<Shadow>,
    shadow_warns: bool,
    rounding: Rounding,
    writer: Option<RunWriter>,
    sink: Option<Box<dyn Sink>>,
}

impl VerdictSink {
    /// Makes the run's folder, and begins its recording.
    pub fn create(plan: &Plan, judge: Judge, options: RunOptions) -> Result<Box<Self>, SessionError> {
        let header = plan.header();
        let dir = options.folder.map(|folder| folder.claim(&header.scenario, header.plant)).transpose()?;
        let limit_bytes = options.part_limit_bytes.unwrap_or(u64::MAX);
        let create =
            |dir: &PathBuf| RunWriter::create(dir, &header, limit_bytes, plan.options.is_real_time());
        Ok(Box::new(Self {
            writer: dir.as_ref().map(create).transpose()?,
            dir: dir.unwrap_or_default(),
            has_panicked: false,
            latest: (0, 0.0),
            judge,
            stopwatch: Stopwatch::default(),
            shadow: Shadow::new(&header.settings.bench, &header.signals),
            shadow_warns: false,
            rounding: Rounding::of(&header),
            header,
            warnings: plan.approved.warnings.clone(),
            adjustments: plan.approved.adjustments.clone(),
            sink: options.sink,
        }))
    }

    pub fn observe(&mut self, entry: &mut Entry, timing: Option<CycleTiming>) {
        self.shadow.iter_mut().for_each(|shadow| shadow.observe(entry));
        if let Entry::Tick(tick) = entry {
            self.rounding.apply(&mut tick.row);
            self.latest = (tick.index, tick.clock_s);
            self.note_shadow_warning(tick);
            timing
                .filter(|_| tick.status.t_s.is_some())
                .inspect(|timing| self.stopwatch.record(tick, *timing));
        }
        self.judge.observe(entry);
        if let Some(writer) = &mut self.writer {
            writer.write(entry);
        }
        if let Some(sink) = &mut self.sink {
            sink.consume(entry, timing);
        }
    }

    /// Notes the shadow twin's warning as it begins.
    fn note_shadow_warning(&mut self, tick: &Tick) {
        let sample = self.shadow.as_ref().and_then(|_| ShadowSample::read(&self.header.signals, &tick.row));
        let warning = sample.filter(|sample| sample.warning);
        if let (false, Some(warning), Some(shadow)) =
            (std::mem::replace(&mut self.shadow_warns, warning.is_some()), warning, &self.shadow)
        {
            let text = format!(
                "{warning}; {}, or fit the bench file with `tiptilt identify`",
                shadow.likely_cause()
            );
            tracing::warn!("{text}");
            self.note(Note { clock_s: tick.clock_s, text });
        }
    }

    pub fn note(&self, note: Note) {
        self.writer.as_ref().inspect(|writer| writer.note(note));
    }

    pub fn has_recorder_failed(&self) -> bool {
        self.dropped() > 0 || self.writer.as_ref().is_some_and(RunWriter::has_failed)
    }

    fn dropped(&self) -> u64 {
        self.writer.as_ref().map_or(0, RunWriter::dropped)
            + self.sink.as_ref().map_or(0, |sink| sink.dropped())
    }

    /// Waits for the disk, and gives the verdict. A failure that came after the last cycle is still a fault
    /// of the run.
    pub fn conclude(mut self, mut end: RunEnd) -> Run {
        let (index, clock_s) = self.latest;
        for LoggedFault { fault, device, .. } in
            end.log.faults.iter().copied().filter(|logged| logged.value.is_none())
        {
            let event = Event::FaultRaised { fault, device, value: 0.0 };
            self.writer.iter_mut().for_each(|writer| writer.write(&Entry::Event { index, clock_s, event }));
        }
        end.log.dropped += self.dropped();
        let Self { dir, has_panicked, header, warnings, adjustments, judge, stopwatch, writer, .. } = self;
        let files = writer.map(RunWriter::drain).transpose();
        let is_unwritten =
            files.as_ref().map_or(true, |files| files.as_ref().is_some_and(|files| files.has_failed()));
        if end.log.dropped > 0 || is_unwritten {
            end.log.raise(Fault::RecorderFailed, None);
        }
        if has_panicked {
            end.log.raise(Fault::InternalError, None);
        }
        let mut summary = judge.conclude(&header, &end, stopwatch.timing());
        summary.warnings.extend(warnings);
        summary.adjustments = adjustments;
        let saved = files.and_then(|files| files.map_or(Ok(()), |files| files.finish(&header, &summary)));
        Run { summary, dir, saved }
    }
}
