//! Knot tracks as CSV: reading measured ones, and writing simulated ones.

use std::fs::File;
use std::path::Path;

use super::mesh::Vec3;
use crate::recording::{Log, RecordingError, Series};
use crate::signals::{MAX_SIGNALS, Signal, SignalTable};

/// The number of knots read at a time. A log holds a limited number of signals, so the file is read once per
/// batch.
const KNOTS_PER_BATCH: usize = (MAX_SIGNALS - Signal::BUILT_IN.len()) / 3;

fn headings(knot: usize) -> [String; 3] {
    ["x", "y", "z"].map(|axis| format!("knot_{knot}_{axis}_m"))
}

/// The measured paths of some of a net's knots.
pub struct Tracks {
    knots: Vec<(usize, [Series; 3])>,
    pub warnings: Vec<String>,
}

impl Tracks {
    /// Reads the tracks for a net that has this many `knots`.
    pub fn read(path: &Path, knots: usize) -> Result<Self, RecordingError> {
        let open = |wanted: &[Signal]| Log::open(path, wanted, &[], &|_| ());
        // A batch with no column in the file fails with the same error as an empty batch.
        let no_columns = open(&[]).err().map(|error| error.to_string());
        let (mut found, mut warnings) = (Vec::new(), None::<Vec<String>>);
        // Read one batch past the net's last knot, to detect tracks that are numbered for another net.
        for batch in Vec::from_iter(0..knots + KNOTS_PER_BATCH).chunks(KNOTS_PER_BATCH) {
            let mut table = SignalTable::default();
            let added = batch.iter().flat_map(|knot| headings(*knot)).map(|name| table.add(&name, ""));
            let wanted: Vec<_> =
                added.collect::<Result<_, _>>().map_err(|error| RecordingError::content(path, error))?;
            let log = match open(&wanted) {
                Err(error @ RecordingError::Content { .. }) if Some(error.to_string()) == no_columns => {
                    continue;
                }
                Err(RecordingError::Content { path, what }) if what.contains("--mapping") => {
                    let what = format!("{what} (`net` takes none, so save it in metres and seconds)");
                    return Err(RecordingError::Content { path, what });
                }
                log => log?,
            };
            // Each batch warns about the other batches' columns, so keep only the warnings that all of them
            // give.
            warnings.get_or_insert_with(|| log.warnings.clone()).retain(|one| log.warnings.contains(one));
            for (knot, axes) in batch.iter().zip(wanted.chunks(3)) {
                match [0, 1, 2].map(|axis| log.series(axes[axis])) {
                    [Some(x), Some(y), Some(z)] => found.push((*knot, [x, y, z])),
                    [None, None, None] => {}
                    _ => {
                        let what = format!(
                            "has only some of {}; give all three, or none",
                            headings(*knot).join(", ")
                        );
                        return Err(RecordingError::content(path, what));
                    }
                }
            }
        }
        if let Some((knot, _)) = found.iter().find(|(knot, _)| *knot >= knots) {
            let what = format!(
                "has a knot {knot}, and the net has {knots}; number them from 0, or change net.side_m"
            );
            return Err(RecordingError::content(path, what));
        }
        if found.is_empty() {
            let what = format!(
                "has no knot's track; it must be CSV with rows of numbers under `t_s` and headings such as `{}`, \
                 for knots from 0 to {}",
                headings(0).join(", "),
                knots - 1
            );
            return Err(RecordingError::content(path, what));
        }
        Ok(Self { knots: found, warnings: warnings.unwrap_or_default() })
    }

    pub fn knots(&self) -> usize {
        self.knots.len()
    }

    /// Each knot that was in view at that time, and where it was.
    pub fn at(&self, t_s: f64) -> impl Iterator<Item = (usize, Vec3)> {
        let seen = move |(knot, [x, y, z]): &(usize, [Series; 3])| {
            Some((*knot, Vec3::new(x.at(t_s)?, y.at(t_s)?, z.at(t_s)?)))
        };
        self.knots.iter().filter_map(seen)
    }

    /// The RMS distance between the knots in view and `positions_m`, if any were in view.
    pub fn rmse_m(&self, t_s: f64, positions_m: &[Vec3]) -> Option<f64> {
        let squares_m2: Vec<_> =
            self.at(t_s).map(|(knot, seen_m)| (seen_m - positions_m[knot]).norm_squared()).collect();
        mean(&squares_m2).map(f64::sqrt)
    }
}

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// Writes a file that [`Tracks`] reads.
pub struct TrackWriter {
    writer: csv::Writer<File>,
    knots: usize,
    written: csv::Result<()>,
}

impl TrackWriter {
    pub fn create(path: &Path, knots: usize) -> csv::Result<Self> {
        let mut writer = csv::Writer::from_path(path)?;
        writer.write_record(["t_s".to_owned()].into_iter().chain((0..knots).flat_map(headings)))?;
        Ok(Self { writer, knots, written: Ok(()) })
    }

    /// Writes one row. An error is kept until [`Self::finish`].
    pub fn push(&mut self, t_s: f64, positions_m: &[Vec3]) {
        if self.written.is_ok() {
            let cells = positions_m[..self.knots].iter().flatten().map(|value_m| format!("{value_m:.6}"));
            self.written = self.writer.write_record([t_s.to_string()].into_iter().chain(cells));
        }
    }

    pub fn finish(mut self) -> csv::Result<()> {
        self.written?;
        Ok(self.writer.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(knot: usize, row: &str) -> Result<Tracks, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("t_s,{}\n{row}\n", headings(knot).join(","))).unwrap();
        Tracks::read(file.path(), 121).map_err(|error| error.to_string())
    }

    #[test]
    fn the_last_knot_is_read_and_one_past_it_is_refused() {
        let last = read(120, "0,1,2,3").unwrap();
        assert_eq!(Vec::from_iter(last.at(0.0)), [(120, Vec3::new(1.0, 2.0, 3.0))]);
        assert!(read(121, "0,1,2,3").err().unwrap().contains("number them from 0"));
    }

    #[test]
    fn a_unit_in_a_cell_is_refused_with_a_remedy_that_applies() {
        let message = read(0, "0,1 mm,2,3").err().unwrap();
        assert!(message.contains("line 2") && message.contains("metres and seconds"), "{message}");
    }
}
