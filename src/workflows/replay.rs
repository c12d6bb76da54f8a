//! Feeds a recording's readings and requests through the cycle again.

use std::fmt;

use serde::Serialize;

use crate::controller::cycle::Cycle;
use crate::recording::{Reader, RecordingError, RunClock};
use crate::signals::{Command, Entry, FaultSet, Motion, PlantKind, Requests, State, Tick};

#[derive(Debug, Serialize)]
pub struct Replay {
    /// Whether every recorded command was reproduced.
    pub exact: bool,
    pub plant: PlantKind,
    /// The number of cycles reproduced before the first difference.
    pub cycles: u64,
    pub recorded_by: String,
    pub replayed_by: &'static str,
    /// Whether the recording is known to have been made by this build's control laws.
    pub same_laws: bool,
    pub difference: Option<Difference>,
    pub warnings: Vec<String>,
}

impl Replay {
    /// Whether a command differs but other control laws may have made it, so that the recording is not at
    /// fault.
    pub fn is_inconclusive(&self) -> bool {
        !self.same_laws && self.difference.as_ref().is_some_and(|difference| difference.replayed.is_some())
    }
}

/// The first cycle that was not reproduced.
#[derive(Debug, Serialize)]
pub struct Difference {
    /// The cycle's number, counting from 0 as the recording's `index` does.
    pub cycle: u64,
    /// The cycle's time, which is negative before time zero.
    pub t_s: f64,
    pub recorded: Decision,
    /// The replayed decision. Null if the recording lacks inputs that this cycle depends on.
    pub replayed: Option<Decision>,
}

/// What a cycle decided.
#[derive(Debug, Serialize)]
pub struct Decision {
    pub command: Command,
    pub state: State,
    pub faults: FaultSet,
}

impl Decision {
    /// Compares two decisions bit for bit. This is stricter than `==`, for which 0 and −0 are equal.
    fn is_bit_for_bit(&self, other: &Self) -> bool {
        let bits = |Command { legs, spool, thrust }: Command| {
            let legs =
                if let Motion::MoveTo(tilt) = legs { [tilt.roll_rad, tilt.pitch_rad] } else { [0.0; 2] };
            let spool = if let Motion::MoveTo(to) = spool { [to.length_m, to.speed_m_s] } else { [0.0; 2] };
            ([legs, spool].map(|numbers| numbers.map(f64::to_bits)), thrust.as_array().map(f64::to_bits))
        };
        (self.command, self.state, self.faults) == (other.command, other.state, other.faults)
            && bits(self.command) == bits(other.command)
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.state, serde_json::json!(self.command))?;
        self.faults.iter().try_for_each(|fault| write!(f, ", fault {fault}"))
    }
}

/// Replays a recording. `progress` receives the fraction read, from 0 to 1.
pub fn replay(mut reader: Reader, progress: &dyn Fn(f64)) -> Result<Replay, RecordingError> {
    let header = reader.header().clone();
    let mut cycle = None;
    let (mut requests, mut run_clock) = (Requests::new(), RunClock::default());
    let (mut cycles, mut difference, mut is_whole) = (0, None, true);
    while difference.is_none()
        && let Some(entry) = reader.next_entry(progress)
    {
        match entry? {
            Entry::Request { request, .. } => is_whole &= requests.try_push(request).is_ok(),
            Entry::Dropped { .. } => is_whole = false,
            Entry::Tick(tick) => {
                if cycles == 0 && tick.index > 0 && is_whole {
                    let what = format!(
                        "begins at cycle {}, and what the controller knew by then is not in it; give the recording's first part",
                        tick.index
                    );
                    return Err(reader.refusal(what));
                }
                run_clock.observe(&tick);
                let Tick { index, clock_s, readings, command, status, .. } = tick;
                let recorded = Decision { command, state: status.state, faults: status.faults };
                let replayed = (is_whole && index == cycles).then(|| {
                    let cycle = cycle.get_or_insert_with(|| {
                        Cycle::new(&header.settings.bench, header.equipment, header.safety_gains(&requests))
                    });
                    let output = cycle.tick(clock_s, &readings, &std::mem::take(&mut requests), &mut |_| ());
                    Decision {
                        command: output.command,
                        state: output.status.state,
                        faults: output.status.faults,
                    }
                });
                if replayed.as_ref().is_some_and(|replayed| replayed.is_bit_for_bit(&recorded)) {
                    cycles += 1;
                } else {
                    difference =
                        Some(Difference { cycle: index, t_s: run_clock.time_s(clock_s), recorded, replayed });
                }
            }
            Entry::Injection { .. } | Entry::Event { .. } => {}
        }
    }
    if cycles == 0 && difference.is_none() {
        return Err(reader.refusal("has no cycle to replay; `tiptilt report` says why"));
    }
    let replayed_by = env!("CARGO_PKG_VERSION");
    let mut warnings = reader.condition().warnings();
    let same_laws = header.has_our_laws();
    if !same_laws || header.version != replayed_by {
        let laws = if same_laws { "the same control laws" } else { "control laws that may differ" };
        warnings.push(format!(
            "it was recorded by tiptilt {}, and this is a build of {replayed_by} with {laws}",
            header.version
        ));
    }
    Ok(Replay {
        exact: difference.is_none(),
        plant: header.plant,
        cycles,
        recorded_by: header.version,
        replayed_by,
        same_laws,
        difference,
        warnings,
    })
}
