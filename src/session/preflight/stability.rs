//! Refuses gains that are unstable on the bench's model.

use super::Conditions;
use crate::controller::design::{Design, Designer, Loop, Pole, Review};
use crate::settings::{Bench, ChosenGains, Problem};

/// A loop that a scenario closes, with its gains.
#[derive(Debug, Clone, PartialEq)]
pub struct LoopInUse {
    pub which: Loop,
    pub mean_motion_rad_s: f64,
    pub chosen: ChosenGains,
    pub design: Design,
}

impl LoopInUse {
    /// The setting that overrides the designed gains.
    pub fn key(&self) -> &'static str {
        match self.which {
            Loop::Lqr => "control.lqr",
            Loop::PositionPid => "control.position_pid",
            Loop::Tension { .. } => "control.tension_pid",
        }
    }

    pub fn is_chosen_in(&self, chosen: &ChosenGains) -> bool {
        match self.which {
            Loop::Lqr => chosen.lqr.is_some(),
            Loop::PositionPid => chosen.position_pid.is_some(),
            Loop::Tension { .. } => chosen.tension_pid.is_some(),
        }
    }

    /// The gains, as they would be written under [`Self::key`].
    pub fn gains_text(&self) -> String {
        match self.which {
            Loop::Lqr => self.design.lqr_weights.to_string(),
            Loop::PositionPid => self.design.gains.position_pid.to_string(),
            Loop::Tension { length_m } => self.design.gains.tension_pid(length_m).to_string(),
        }
    }

    pub fn review(&self, bench: &Bench, bus_period_s: f64) -> Review {
        self.designer(bench, bus_period_s).review(&self.design.gains, self.which)
    }

    /// Refuses an unstable loop, and warns of one that may run but should not be trusted.
    pub fn check(&self, bench: &Bench, conditions: &Conditions) -> Result<Option<String>, Problem> {
        match self.refusal(bench, conditions.bus_period_s) {
            None => Ok(self.slow_bus_warning(bench, conditions.bus_period_s)),
            Some(problem) if conditions.allow_unstable => {
                Ok(Some(format!("{}: {}", problem.key, problem.what)))
            }
            Some(problem) => Err(problem),
        }
    }

    /// Why the loop may not run, or `None` if it is stable.
    pub fn refusal(&self, bench: &Bench, bus_period_s: f64) -> Option<Problem> {
        self.growing_mode(bench, bus_period_s).map(|pole| self.unstable(bench, bus_period_s, pole))
    }

    pub fn recheck(&self, measured: &Bench, conditions: &Conditions) -> Result<(), Problem> {
        let review = self.review(measured, conditions.bus_period_s);
        // The position loops predict across the delay that they were designed for, and no more.
        let extra_delay_s = match self.which {
            Loop::Tension { .. } => 0.0,
            _ => {
                self.designer(measured, conditions.bus_period_s).command_delay_s()
                    - self.design.gains.safety.command_delay_s
            }
        };
        if conditions.allow_unstable
            || review
                .margins
                .is_some_and(|margins| margins.delay_s.is_none_or(|room_s| room_s > extra_delay_s))
        {
            return Ok(());
        }
        let what = format!(
            "{} would be unstable at the measured rates: bus {:.1} Hz, camera {:.1} Hz, load cell {:.1} Hz",
            self.gains_text(),
            1.0 / conditions.bus_period_s.max(measured.period_s()),
            measured.camera.model.rate_hz,
            measured.load_cell.model.rate_hz
        );
        Err(Problem::new(
            self.key(),
            what,
            "run `tiptilt probe`, then mend the slow device or put its real rate in the bench file",
        ))
    }

    fn designer<'a>(&self, bench: &'a Bench, bus_period_s: f64) -> Designer<'a> {
        Designer { bench, bus_period_s, mean_motion_rad_s: self.mean_motion_rad_s }
    }

    fn growing_mode(&self, bench: &Bench, bus_period_s: f64) -> Option<Pole> {
        self.designer(bench, bus_period_s)
            .poles(&self.design.gains, self.which)
            .into_iter()
            .find(|pole| !pole.decays())
    }

    /// A warning if the delay margin is under one period of the bus, which updates unevenly.
    fn slow_bus_warning(&self, bench: &Bench, bus_period_s: f64) -> Option<String> {
        if bus_period_s <= bench.period_s() {
            return None;
        }
        let room_s = self.review(bench, bus_period_s).margins?.delay_s?;
        (room_s < bus_period_s).then(|| {
            format!(
                "the bus updates at {:.0} Hz, which is slow for {}: the loop takes only {:.0} ms more delay; raise the baud rate, or spread the drives over more buses",
                1.0 / bus_period_s,
                self.key(),
                room_s * 1e3
            )
        })
    }

    /// The same loop with designed gains, if those are stable.
    fn designed(&self, bench: &Bench, bus_period_s: f64) -> Option<Self> {
        let lengths_m = if let Loop::Tension { length_m } = self.which { Some([length_m; 2]) } else { None };
        let design = self.designer(bench, bus_period_s).design(&ChosenGains::default(), lengths_m).ok()?;
        Some(Self { design, ..self.clone() })
            .filter(|designed| designed.growing_mode(bench, bus_period_s).is_none())
    }

    fn unstable(&self, bench: &Bench, bus_period_s: f64, pole: Pole) -> Problem {
        let what = format!(
            "{} is unstable on this bench: a mode at {:.2} rad/s ({:.2} Hz) grows at {:.2} 1/s",
            self.gains_text(),
            pole.frequency_rad_s,
            pole.frequency_hz(),
            pole.growth_per_s.max(0.0)
        );
        if let Some(designed) = self.designed(bench, bus_period_s) {
            return Problem::new(
                self.key(),
                what,
                format!("use {}, or leave them out to have them designed", designed.gains_text()),
            );
        }
        let remedy = match self.largest_workable_lag_s(bench, bus_period_s) {
            Some(lag_s) => format!(
                "no stable gains were found for a lag of {} s; the largest that would work is {lag_s:.2} s",
                bench.table.lag_s
            ),
            None => {
                "no stable gains were found for any lag; the sensors, the bus or the loop are too slow".into()
            }
        };
        Problem::new("table.lag_s", format!("{} {what}", self.key()), remedy)
    }

    fn largest_workable_lag_s(&self, bench: &Bench, bus_period_s: f64) -> Option<f64> {
        let mut trial = bench.clone();
        let (mut works_s, mut fails_s) = (None, bench.table.lag_s);
        for _ in 0..10 {
            trial.table.lag_s = (works_s.unwrap_or(0.0) + fails_s) / 2.0;
            match self.designed(&trial, bus_period_s) {
                Some(_) => works_s = Some(trial.table.lag_s),
                None => fails_s = trial.table.lag_s,
            }
        }
        works_s.map(|lag_s| (lag_s * 100.0).floor() / 100.0)
    }
}
