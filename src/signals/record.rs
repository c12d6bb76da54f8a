//! The loop's output: one stream of entries that the recorder, the checks and live clients all read.

use super::{Command, Event, Injection, Readings, Request, Row, Status};

/// The record of one cycle.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tick {
    /// The cycle's number, from 0. Missed cycles are not counted.
    pub index: u64,
    pub clock_s: f64,
    pub readings: Readings,
    pub command: Command,
    pub status: Status,
    pub row: Row,
}

impl Tick {
    /// Makes this a copy of `source`. Unlike `clone_from`, it copies the row only once.
    pub fn copy_from(&mut self, source: &Self) {
        let Self { index, clock_s, ref readings, command, status, ref row } = *source;
        (self.index, self.clock_s, self.command, self.status) = (index, clock_s, command, status);
        self.readings.clone_from(readings);
        self.row = *row;
    }
}

/// One item of the loop's output. A cycle's requests and injections come before its tick, and its events
/// after it.
#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a box would be allocated on the cycle's thread")]
pub enum Entry {
    Request {
        index: u64,
        clock_s: f64,
        request: Request,
    },
    Injection {
        index: u64,
        clock_s: f64,
        injection: Injection,
    },
    Tick(Tick),
    Event {
        index: u64,
        clock_s: f64,
        event: Event,
    },
    /// This many entries were lost here, because the queue to the recorder was full.
    Dropped {
        clock_s: f64,
        count: u64,
    },
}
