//! Exports a run as CSV.

use std::io::{self, Write};
use std::path::Path;

use crate::recording::mcap::row_message::write_number;
use crate::recording::{Condition, Reader, Record, RecordingError, RunClock, orbit_factor};
use crate::settings::ScaleFactors;
use crate::signals::{Entry, Signal, SignalTable, Tick};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span {
    /// The rows from time zero on, or all of them if the run never reached time zero.
    FromTimeZero,
    All,
}

/// The units of an export.
#[derive(Debug, Clone, Copy)]
pub enum Units {
    Bench,
    Orbit(ScaleFactors),
}

/// Writes a run as CSV. The outer error comes from reading the recording, and the inner one from writing the
/// output.
pub fn export_csv(
    run: &Path,
    span: Span,
    units: Units,
    out: impl Write,
    progress: &dyn Fn(f64),
) -> Result<io::Result<Condition>, RecordingError> {
    let start = find_time_zero(run)?;
    let mut run_clock = RunClock::default();
    let mut reader = Reader::open(run)?.rows_only();
    let factor = |signal: Signal| match units {
        Units::Bench => 1.0,
        Units::Orbit(scale) => orbit_factor(scale, signal.unit()).unwrap_or(1.0),
    };
    let mut lines = Lines {
        factors: reader.header().signals.iter().map(factor).collect(),
        signals: reader.header().signals.clone(),
        out: io::BufWriter::with_capacity(1 << 16, out),
        line: Vec::new(),
    };
    let mut written = lines.header();
    while let Some(record) = reader.next_with(progress) {
        let Record::Entry(Entry::Tick(tick)) = record? else { continue };
        let early = span == Span::All || !start.has_started();
        if let Some(t_s) = run_clock.observe(&tick).or(early.then(|| start.time_s(tick.clock_s))) {
            written = written.and_then(|()| lines.row(t_s, &tick));
        }
        if written.is_err() {
            break;
        }
    }
    Ok(written.and_then(|()| lines.out.flush()).map(|()| reader.condition().clone()))
}

fn find_time_zero(run: &Path) -> Result<RunClock, RecordingError> {
    let mut run_clock = RunClock::default();
    for record in Reader::open(run)?.rows_only() {
        if matches!(record?, Record::Entry(Entry::Tick(tick)) if run_clock.observe(&tick).is_some()) {
            break;
        }
    }
    Ok(run_clock)
}

/// Writes CSV lines. Cells are numbers and fixed words, so none needs quoting.
struct Lines<W> {
    signals: SignalTable,
    /// The factor by which each signal is multiplied.
    factors: Vec<f64>,
    out: W,
    line: Vec<u8>,
}

impl<W: Write> Lines<W> {
    fn header(&mut self) -> io::Result<()> {
        writeln!(
            self.out,
            "{}",
            self.signals.iter().map(|signal| signal.to_string()).collect::<Vec<_>>().join(",")
        )
    }

    fn row(&mut self, t_s: f64, tick: &Tick) -> io::Result<()> {
        self.line.clear();
        for (signal, factor) in self.signals.iter().zip(&self.factors) {
            match (signal, tick.row.get(signal)) {
                (Signal::Time, _) => write!(self.line, "{:?}", t_s * factor)?,
                (Signal::State, _) => write!(self.line, "{}", tick.status.state)?,
                (Signal::Mode, _) => write!(self.line, "{}", tick.status.mode)?,
                (_, Some(value)) => write_number(value * factor, &mut self.line)?,
                (_, None) => {}
            }
            self.line.push(b',');
        }
        self.line.pop();
        self.line.push(b'\n');
        self.out.write_all(&self.line)
    }
}
