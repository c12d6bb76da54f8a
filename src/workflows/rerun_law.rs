//! The external law, or its recorded replies, for repeating a run on the twin.
//!
//! A recording may come from anyone, so the program that it names is never started.

use crate::recording::Header;
use crate::session::runtime::{Answer, Interrupts, LawChannel, LawPort, LawReport};
use crate::session::{LawLink, LawRun, StartError};
use crate::settings::Loaded;
use crate::signals::{LawInput, MAX_LOGGED, Observation, SignalTable, Stamped};

pub const OPEN_LOOP: &str = "it was given the external law's recorded replies, without feedback, so small differences grow; close the loop with --controller";

/// Starts the law that `source` names, for the run of `header`.
pub fn start(source: &Loaded, header: &Header) -> Result<(LawLink, LawPort), StartError> {
    let interrupts = Interrupts::default();
    let run = LawRun {
        settings: &header.settings,
        seed: header.seed,
        has_spool: header.equipment.spool,
        is_real_time: false,
        interrupts: &interrupts,
        stops_seen: interrupts.stops(),
    };
    LawLink::start(source, &run, &mut SignalTable::default())
}

/// A law that gives each cycle the reply that the recorded cycle received.
pub fn recorded(inputs: &[Stamped<LawInput>], rate_hz: f64) -> LawPort {
    let channel = RecordedLaw { left: inputs.iter().rev().copied().collect(), half_cycle_s: 0.5 / rate_hz };
    LawPort::new(Box::new(channel), 0.0, rate_hz, Vec::new())
}

struct RecordedLaw {
    /// The remaining replies, in reverse order.
    left: Vec<Stamped<LawInput>>,
    half_cycle_s: f64,
}

impl LawChannel for RecordedLaw {
    fn send(&mut self, _: &Observation) {}

    fn latest(&mut self, clock_s: f64) -> LawReport {
        match self.left.pop_if(|input| input.at_s < clock_s + self.half_cycle_s).map(|input| input.value) {
            Some(LawInput::Reply(reply)) => {
                let answer =
                    Answer { reply, logged: [f64::NAN; MAX_LOGGED], observed_s: clock_s, round_trip_s: None };
                LawReport { answer: Some(answer), ..LawReport::default() }
            }
            Some(LawInput::Failed(fault)) => LawReport { failure: Some(fault), ..LawReport::default() },
            None => LawReport::default(),
        }
    }
}
