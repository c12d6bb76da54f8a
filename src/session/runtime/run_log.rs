//! The facts of a run on which its verdict is based.

use arrayvec::ArrayVec;

use crate::controller::scenario::Ending;
use crate::recording::RunClock;
use crate::signals::{Device, Entry, Event, Fault};

/// The log of a run. It is kept on the cycle's thread, so that no full queue or stalled disk can lose any of
/// it.
#[derive(Debug, Clone, Default)]
pub struct RunLog {
    /// Why the run is ending, or `None` until it has been told to end.
    pub ending: Option<Ending>,
    /// The faults, each listed once, in the order in which they occurred.
    pub faults: ArrayVec<LoggedFault, 64>,
    pub has_armed: bool,
    /// Whether the legs confirmed the last stop, if there was one.
    pub stopped_level: Option<bool>,
    pub brake_time_out: Option<Event>,
    /// The event of a despin that timed out.
    pub despin_time_out: Option<Event>,
    /// The time from time zero to the latest cycle.
    pub elapsed_s: Option<f64>,
    /// The number of entries that did not fit in a queue.
    pub dropped: u64,
    run_clock: RunClock,
}

#[derive(Debug, Clone, Copy)]
pub struct LoggedFault {
    pub fault: Fault,
    /// The time of the fault, or `None` before time zero.
    pub t_s: Option<f64>,
    pub device: Option<Device>,
    /// The measurement that tripped it, or `None` if no cycle raised it.
    pub value: Option<f64>,
}

impl RunLog {
    pub fn observe(&mut self, entry: &Entry) {
        match *entry {
            Entry::Tick(ref tick) => {
                self.elapsed_s = self.run_clock.observe(tick).or(self.elapsed_s);
                self.has_armed |= tick.status.state.is_armed();
            }
            Entry::Event { clock_s, event, .. } => match event {
                Event::FaultRaised { fault, device, value } => {
                    let t_s = self.run_clock.has_started().then(|| self.run_clock.time_s(clock_s));
                    self.add(LoggedFault { fault, t_s, device, value: Some(value) });
                }
                Event::ReleaseMissed { error_m, error_m_s } => {
                    self.ending.get_or_insert(Ending::ReleaseMissed { error_m, error_m_s });
                }
                Event::Stopped { level } => self.stopped_level = Some(level),
                Event::BrakeTimedOut { .. } => self.brake_time_out = Some(event),
                Event::DespinTimedOut { .. } => self.despin_time_out = Some(event),
                _ => {}
            },
            Entry::Dropped { count, .. } => self.dropped = self.dropped.saturating_add(count),
            Entry::Request { .. } | Entry::Injection { .. } => {}
        }
    }

    /// Adds a fault that no cycle raised, with the time of the latest cycle.
    pub fn raise(&mut self, fault: Fault, device: Option<Device>) {
        self.add(LoggedFault { fault, t_s: self.elapsed_s, device, value: None });
    }

    fn add(&mut self, new: LoggedFault) {
        if self.faults.iter().all(|known| known.fault != new.fault) {
            let _ = self.faults.try_push(new);
        }
    }
}
