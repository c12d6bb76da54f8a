//! Reads a CSV log as a stream, row by row.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::CsvError;
use super::lines::Lines;
use super::lost_body::erase_lost_poses;
use super::mapping::Mapping;
use super::merge::RowMerger;
use super::rows::RowReader;
use super::search::find_table;
use crate::recording::{Log, RecordingError};
use crate::settings::encoding_of;
use crate::signals::Signal;

/// The number of bytes from which the encoding is guessed.
const SAMPLE_BYTES: u64 = 1 << 16;

/// What a file's rows represent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// A tool's readings, in which a stray line or a lost body is tolerated.
    Measured,
    /// A trajectory's points, none of which may be skipped.
    Planned,
}

pub fn read(
    path: &Path,
    content: Content,
    wanted: &[Signal],
    mappings: &[Mapping],
    progress: &dyn Fn(f64),
) -> Result<Log, RecordingError> {
    let unreadable = |error| RecordingError::read(path, error);
    let file = File::open(path).map_err(unreadable)?;
    let total_bytes = file.metadata().map_err(unreadable)?.len();
    let mut lines = Lines::new(text_of(&file).map_err(unreadable)?);
    let mappings = [mappings, &Mapping::built_in(wanted)].concat();
    let log = read_tables(&mut lines, &path.display().to_string(), content, wanted, &mappings, &|| {
        progress(((&file).stream_position().unwrap_or(0) as f64 / total_bytes as f64).min(1.0));
    });
    match lines.error {
        Some(error) => Err(unreadable(error)),
        None => log.map_err(|error| RecordingError::content(path, error)),
    }
}

/// A reader that decodes the file to UTF-8.
fn text_of(file: &File) -> io::Result<impl Read> {
    let mut sample = Vec::new();
    file.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let encoding = encoding_of(&sample, (sample.len() as u64) < SAMPLE_BYTES);
    let bytes = io::Cursor::new(sample).chain(file);
    Ok(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).build(bytes))
}

/// Reads the first table that a mapping fits, and each later one that the same mapping fits.
fn read_tables(
    lines: &mut Lines,
    name: &str,
    content: Content,
    wanted: &[Signal],
    mappings: &[Mapping],
    tell_progress: &dyn Fn(),
) -> Result<Log, CsvError> {
    let mut layout = find_table(lines, mappings)?;
    let present = layout.columns.iter().map(|column| column.signal);
    let kept: Vec<_> = present.filter(|signal| wanted.contains(signal)).collect();
    let mut log = Log::new(name, None, &kept);
    if !layout.unread().is_empty() {
        let unread = layout.unread();
        log.warnings.push(format!("columns {unread:?} were not read; a --mapping file can name them"));
    }
    let (mut reader, mut merger, mut rest) = (RowReader::default(), RowMerger::new(log), None);
    loop {
        layout.columns.retain(|column| kept.contains(&column.signal));
        reader.read_table(lines, &layout, |row, line| {
            if line % 4096 == 0 {
                tell_progress();
            }
            merger.push(row, line)
        })?;
        let Some(line) = lines.peek(0).map(|line| line.number) else { break };
        // Without headings, any other table would seem to match.
        let has_header = !layout.headings.header.is_empty();
        match has_header.then(|| find_table(lines, std::slice::from_ref(&layout.mapping))) {
            Some(Ok(next)) => layout = next,
            _ => {
                rest = Some(format!("another table begins on line {line}, and was not read"));
                break;
            }
        }
    }
    let mut log = merger.finish()?;
    if let Some(line) = reader.first_left_out().filter(|_| content == Content::Planned) {
        return Err(CsvError::NoPoint { line });
    }
    log.warnings.extend(reader.warnings().chain(rest));
    if content == Content::Measured {
        erase_lost_poses(&mut log, &layout.columns);
    }
    Ok(log)
}
