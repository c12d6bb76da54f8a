//! Conversion from the loop's clock to a run's time.

use crate::signals::{Signal, Tick};

/// A run's clock, which finds time zero by observing the ticks.
#[derive(Debug, Clone, Copy, Default)]
pub struct RunClock {
    first_clock_s: Option<f64>,
    zero_clock_s: Option<f64>,
}

impl RunClock {
    /// The tick's run time, or `None` before time zero. It keeps counting after a stop and through a second
    /// start.
    pub fn observe(&mut self, tick: &Tick) -> Option<f64> {
        self.first_clock_s.get_or_insert(tick.clock_s);
        let own_s = tick.row.get(Signal::Time);
        self.zero_clock_s = self.zero_clock_s.or(own_s.map(|t_s| tick.clock_s - t_s));
        let t_s = tick.clock_s - self.zero_clock_s?;
        Some(round_to_ns(own_s.filter(|own_s| (own_s - t_s).abs() < 1e-6).unwrap_or(t_s)))
    }

    pub fn has_started(&self) -> bool {
        self.zero_clock_s.is_some()
    }

    /// The run time at `clock_s`, which is negative before time zero. A run that has not started counts from
    /// its first cycle.
    pub fn time_s(&self, clock_s: f64) -> f64 {
        round_to_ns(clock_s - self.zero_clock_s.or(self.first_clock_s).unwrap_or(clock_s))
    }
}

/// Rounds to a nanosecond. A difference of clocks is 3.9999999999999996 as often as 4, which would miss
/// `from_s = 4`.
fn round_to_ns(t_s: f64) -> f64 {
    (t_s * 1e9).round() / 1e9 + 0.0
}

#[cfg(test)]
impl Tick {
    /// A running cycle with these values, on a clock that started 1.7 s before time zero.
    pub fn made_up(t_s: f64, values: &[(Signal, f64)]) -> Self {
        let mut tick = Self { clock_s: t_s + 1.7, ..Self::default() };
        tick.status.state = crate::signals::State::Running;
        tick.status.t_s = (t_s >= 0.0).then_some(tick.clock_s - 1.7);
        let basics =
            [(Signal::Time, tick.status.t_s.unwrap_or(f64::NAN)), (Signal::State, 2.0), (Signal::Mode, 0.0)];
        basics.iter().chain(values).for_each(|(signal, value)| tick.row[*signal] = *value);
        tick
    }
}
