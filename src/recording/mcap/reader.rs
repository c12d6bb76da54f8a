//! Reads a recording as a stream of records, across all its parts.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use mcap::records::{Record as McapRecord, op};

use super::cycle_message::CycleMessage;
use super::file::McapFile;
use super::messages;
use super::messages::{CONTINUED, HEADER, SUMMARY, Stamp, Topic};
use super::part::part_name;
use super::row_message;
use crate::recording::{Header, Note, RECORDING_FILE, RawRequest, RecordingError};
use crate::signals::{Entry, Mode, Row, Signal, SignalTable, State, Tick};

#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly every record is a tick")]
pub enum Record {
    /// Any entry other than a request. A tick's status has no `blocker` and no `health`.
    Entry(Entry),
    Request(RawRequest),
    Note(Note),
}

/// What is missing from a recording, once it has been read to its end.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Condition {
    /// Why the recording ends early, if it does.
    pub cut: Option<String>,
    /// The number of records that never reached the file.
    pub dropped: u64,
}

impl Condition {
    /// A sentence for each thing that is missing.
    pub fn warnings(&self) -> Vec<String> {
        let cut = self.cut.as_ref().map(|why| format!("the recording was cut: {why}"));
        let dropped = (self.dropped > 0).then(|| {
            format!("{} records were dropped while recording, because the disk was too slow", self.dropped)
        });
        cut.into_iter().chain(dropped).collect()
    }
}

/// An iterator over a recording's records, in the order in which they were written. Unknown topics are
/// skipped.
pub struct Reader {
    header: Header,
    file: McapFile,
    part: u32,
    earlier_parts_bytes: u64,
    total_bytes: u64,
    decoder: Decoder,
    continued: bool,
    ended: bool,
    summary: Option<String>,
    condition: Condition,
}

impl Reader {
    /// Opens a run's folder or its `.mcap`. Given a later part, it reads from that part on.
    pub fn open(path: &Path) -> Result<Self, RecordingError> {
        let file = if path.is_dir() { path.join(RECORDING_FILE) } else { path.to_owned() };
        if path.is_dir() && !file.exists() {
            return Err(RecordingError::content(path, "holds no run.mcap; give the folder of one run"));
        }
        let (first, header, part) = open_part(&file)?;
        let later = (part..u32::MAX).map(|part| file.with_file_name(part_name(part + 1)));
        let paths = [file.clone()].into_iter().chain(later);
        Ok(Self {
            decoder: Decoder { signals: header.signals.clone(), ..Decoder::default() },
            header,
            file: first,
            part,
            earlier_parts_bytes: 0,
            total_bytes: paths.map_while(|path| Some(fs::metadata(path).ok()?.len())).sum(),
            continued: false,
            ended: false,
            summary: None,
            condition: Condition::default(),
        })
    }

    /// Leaves each tick's readings, command and faults empty, which is faster.
    pub fn rows_only(mut self) -> Self {
        self.decoder.rows_only = true;
        self
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn condition(&self) -> &Condition {
        &self.condition
    }

    /// The run's summary as JSON, once the reader has reached it.
    pub fn summary(&self) -> Option<&str> {
        self.summary.as_deref()
    }

    /// Like `next`, but also reports the fraction read, from 0 to 1, to `progress`.
    pub fn next_with(&mut self, progress: &dyn Fn(f64)) -> Option<Result<Record, RecordingError>> {
        let before = self.file.position;
        let item = self.next();
        if self.file.position != before {
            progress((self.earlier_parts_bytes + self.file.position) as f64 / self.total_bytes as f64);
        }
        item
    }

    /// Like [`Self::next_with`], but returns the entries as the loop produced them: with parsed requests, and
    /// without notes.
    pub fn next_entry(&mut self, progress: &dyn Fn(f64)) -> Option<Result<Entry, RecordingError>> {
        loop {
            return Some(match self.next_with(progress)? {
                Ok(Record::Entry(entry)) => Ok(entry),
                Ok(Record::Request(raw)) => raw
                    .parse()
                    .map(|request| Entry::Request { index: raw.index, clock_s: raw.clock_s, request })
                    .map_err(|error| {
                        self.refusal(format!(
                            "the request of cycle {} cannot be read ({error}); use tiptilt {}, which recorded it",
                            raw.index, self.header.version
                        ))
                    }),
                Ok(Record::Note(_)) => continue,
                Err(error) => Err(error),
            });
        }
    }

    /// An error about this recording's content.
    pub fn refusal(&self, what: impl Into<String>) -> RecordingError {
        RecordingError::content(&self.file.path, what.into())
    }

    /// Calls `visit` with every record.
    pub fn visit(
        &mut self,
        progress: &dyn Fn(f64),
        mut visit: impl FnMut(Record),
    ) -> Result<(), RecordingError> {
        std::iter::from_fn(|| self.next_with(progress)).try_for_each(|record| record.map(&mut visit))
    }

    fn read(&mut self) -> Result<Option<Record>, RecordingError> {
        while !self.ended {
            let Some((opcode, body)) = self.file.next_record()? else {
                self.leave_part();
                continue;
            };
            match mcap::parse_record(opcode, body) {
                Ok(McapRecord::Message { header, .. })
                    if !self.decoder.topics.contains_key(&header.channel_id) =>
                {
                    self.end_early(self.damage());
                }
                Ok(McapRecord::Message { header, data }) => {
                    match self.decoder.decode(header.channel_id, header.sequence, &data) {
                        Ok(Some(record)) => return Ok(Some(record)),
                        Ok(None) => {}
                        Err(error) => self.end_early(format!("a message cannot be read ({error})")),
                    }
                }
                Ok(McapRecord::Channel(channel)) => {
                    let topic = channel.topic.trim_start_matches('/').parse().ok();
                    self.decoder.topics.insert(channel.id, topic);
                }
                Ok(McapRecord::Metadata(mut record)) if record.name == SUMMARY => {
                    self.summary = record.metadata.remove("json");
                }
                Ok(McapRecord::Metadata(record)) => self.continued |= record.name == CONTINUED,
                Ok(_) => {}
                Err(error) => self.end_early(format!("a record is damaged ({error})")),
            }
        }
        Ok(None)
    }

    fn leave_part(&mut self) {
        if self.file.damaged {
            self.end_early(self.damage());
        } else if self.file.is_read && self.summary.is_some() {
            self.ended = true;
        } else if !self.file.is_read || !self.continued {
            self.end_early("it has no end, as after `kill -9`, a power cut or a full disk".into());
        } else {
            let path = self.file.path.with_file_name(part_name(self.part.saturating_add(1)));
            match open_part(&path) {
                Ok((file, header, part))
                    if header.started_at == self.header.started_at && part > self.part =>
                {
                    self.earlier_parts_bytes += self.file.position;
                    (self.file, self.part, self.continued) = (file, part, false);
                    self.decoder.topics.clear();
                }
                Ok(_) => self.end_early(format!("{} is not its next part", path.display())),
                Err(error) => self.end_early(format!("its next part is missing ({error})")),
            }
        }
    }

    fn damage(&self) -> String {
        format!("{} is damaged before byte {}", self.file.path.display(), self.file.position)
    }

    fn end_early(&mut self, why: String) {
        // A rewritten file may have its summary first, which would then describe more than was read.
        self.summary = None;
        self.condition.cut = Some(why);
        self.ended = true;
    }
}

impl Iterator for Reader {
    type Item = Result<Record, RecordingError>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.read().transpose();
        match &item {
            Some(Ok(Record::Entry(Entry::Dropped { count, .. }))) => {
                self.condition.dropped = self.condition.dropped.saturating_add(*count);
            }
            Some(Err(_)) => self.ended = true,
            _ => {}
        }
        item
    }
}

/// Opens a part and finds its header, which another tool may have moved to the end when rewriting the file.
fn open_part(path: &Path) -> Result<(McapFile, Header, u32), RecordingError> {
    let mut file = McapFile::skim(path)?;
    while let Some((opcode, body)) = file.next_record()? {
        if opcode == op::METADATA
            && let Ok(McapRecord::Metadata(record)) = mcap::parse_record(opcode, body)
            && record.name == HEADER
        {
            let (header, part) = Header::from_metadata(&record.metadata)
                .map_err(|what| RecordingError::content(path, what))?;
            return Ok((McapFile::open(path)?, header, part));
        }
    }
    let what = if file.library.starts_with("tiptilt") {
        "has no tiptilt header: it is damaged, or was cut before its first cycle; give another run".to_owned()
    } else {
        let library: String = file.library.chars().take(80).collect();
        format!(
            "is a foreign MCAP file: another program wrote it ({library:?}), and it has no tiptilt header; export its signals as CSV, and compare that through a --mapping file"
        )
    };
    Err(RecordingError::content(path, what))
}

/// Turns messages into records.
#[derive(Default)]
struct Decoder {
    signals: SignalTable,
    /// Each channel's topic, or `None` for one that is not tiptilt's.
    topics: BTreeMap<u16, Option<Topic>>,
    rows_only: bool,
    /// A `/cycle` message, waiting for the `/signals` message that follows it.
    pending: Option<CycleMessage>,
}

impl Decoder {
    fn decode(&mut self, channel: u16, sequence: u32, message: &[u8]) -> serde_json::Result<Option<Record>> {
        let Some(&Some(topic)) = self.topics.get(&channel) else { return Ok(None) };
        let stamp = || serde_json::from_slice::<Stamp>(message).map(|stamp| (stamp.index, stamp.clock_s));
        // Skip an event or injection that a later version added, so that the rest still opens.
        Ok(match topic {
            Topic::Cycle => {
                if !self.rows_only {
                    self.pending = Some(serde_json::from_slice(message)?);
                }
                None
            }
            Topic::Signals => Some(Record::Entry(Entry::Tick(
                self.tick(sequence, row_message::decode(&self.signals, message)?),
            ))),
            Topic::Requests => {
                let (index, clock_s) = stamp()?;
                Some(Record::Request(RawRequest { index, clock_s, message: message.to_vec() }))
            }
            Topic::Injections => {
                let (index, clock_s) = stamp()?;
                let injection = messages::field(message, "injection").ok();
                injection.map(|injection| Record::Entry(Entry::Injection { index, clock_s, injection }))
            }
            Topic::Events => {
                let (index, clock_s) = stamp()?;
                messages::event(message)
                    .ok()
                    .map(|event| Record::Entry(Entry::Event { index, clock_s, event }))
            }
            Topic::Shadow => None,
            Topic::Notes => Some(Record::Note(serde_json::from_slice(message)?)),
            Topic::Dropped => Some(Record::Entry(Entry::Dropped {
                clock_s: stamp()?.1,
                count: messages::field(message, "count")?,
            })),
        })
    }

    fn tick(&mut self, sequence: u32, (clock_s, row): (f64, Row)) -> Tick {
        let bare = || Tick { index: sequence.into(), clock_s, ..Tick::default() };
        let mut tick = self.pending.take().map_or_else(bare, Tick::from);
        tick.status.state = State::from_repr(row[Signal::State] as u8).unwrap_or_default();
        tick.status.mode = Mode::from_repr(row[Signal::Mode] as u8).unwrap_or_default();
        tick.status.t_s = row.get(Signal::Time);
        tick.row = row;
        tick
    }
}
