//! Gain design from the bench's model, and stability analysis of any gains.

mod hybrid;
mod margins;
mod poles;
mod polynomial;
mod position;
mod riccati;
mod shaper;
mod simplex;
mod tension;

use nalgebra::Complex;
use schemars::JsonSchema;
use serde::Serialize;

pub use hybrid::HybridLoop;
pub use margins::Margins;
pub use poles::Pole;
pub use shaper::{shaper, vibration_modes};

use super::estimation::Model;
use crate::settings::{Bench, ChosenGains, LqrWeights, Problem};
use crate::signals::{Gains, MAX_SCHEDULE_POINTS, SafetyGains, ScheduledPid};
use position::PositionPlant;
use tension::TensionPlant;

/// The command delay in bus periods. A command waits half a bus period for its turn, and its frame takes
/// about another third.
const BUS_DELAY_SHARE: f64 = 0.8;
/// The largest ratio between neighbouring lengths of the gain schedule, unless the schedule runs out of
/// points.
const SCHEDULE_RATIO: f64 = 1.12;

/// The inputs of gain design: a bench, its bus and its orbit.
pub struct Designer<'a> {
    pub bench: &'a Bench,
    /// The time between two commands to the same leg; zero on the twin.
    pub bus_period_s: f64,
    pub mean_motion_rad_s: f64,
}

/// Designed gains, with the LQR weights that led to them.
#[derive(Debug, Clone, PartialEq)]
pub struct Design {
    pub gains: Gains,
    pub lqr_weights: LqrWeights,
}

/// Everything that a design depends on. Equal inputs give equal designs.
#[derive(PartialEq)]
pub struct DesignInputs {
    chosen: ChosenGains,
    position: PositionPlant,
    /// The plant at each length of the gain schedule.
    tension: Vec<(f64, TensionPlant)>,
}

/// A feedback loop that can be analysed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loop {
    Lqr,
    PositionPid,
    Tension { length_m: f64 },
}

impl Designer<'_> {
    pub fn command_delay_s(&self) -> f64 {
        BUS_DELAY_SHARE * self.bus_period_s
    }

    #[cfg(test)]
    pub fn safety_gains(&self) -> Result<SafetyGains, Problem> {
        safety_gains(&self.position_plant())
    }

    /// Designs the gains that are not `chosen`. The tension gains are scheduled over `lengths_m`, if that is
    /// given.
    pub fn design(&self, chosen: &ChosenGains, lengths_m: Option<[f64; 2]>) -> Result<Design, Problem> {
        let inputs = self.inputs(chosen, lengths_m);
        Ok(inputs.with_tension_loop(inputs.position_loops()?))
    }

    pub fn inputs(&self, chosen: &ChosenGains, lengths_m: Option<[f64; 2]>) -> DesignInputs {
        let schedule_m = lengths_m.into_iter().flat_map(schedule_lengths_m);
        DesignInputs {
            chosen: *chosen,
            position: self.position_plant(),
            tension: schedule_m.map(|length_m| (length_m, self.tension_plant(length_m))).collect(),
        }
    }

    /// The closed-loop poles, slowest first. Of a complex pair, only the upper one is listed.
    pub fn poles(&self, gains: &Gains, which: Loop) -> Vec<Pole> {
        match which {
            Loop::Lqr => self.position_plant().poles(&gains.lqr, 0.0),
            Loop::PositionPid => self
                .position_plant()
                .poles(&position::pid_as_feedback(gains.position_pid), gains.position_pid.ki),
            Loop::Tension { length_m } => self.tension_plant(length_m).poles(gains.tension_pid(length_m)),
        }
    }

    pub fn review(&self, gains: &Gains, which: Loop) -> Review {
        let pid = gains.position_pid;
        let margins = match which {
            Loop::Lqr => self.position_plant().margins(&gains.lqr, 0.0),
            Loop::PositionPid => self.position_plant().margins(&position::pid_as_feedback(pid), pid.ki),
            Loop::Tension { length_m } => self.tension_plant(length_m).margins(gains.tension_pid(length_m)),
        };
        let poles = self.poles(gains, which);
        let stable = poles.iter().all(Pole::decays);
        Review { stable, poles, margins: stable.then_some(margins) }
    }

    /// The speed that a position loop reaches on a move across the table.
    pub fn top_speed_m_s(&self, gains: &Gains, which: Loop) -> Option<f64> {
        let (feedback, max_error_m) = match which {
            Loop::Lqr => (gains.lqr, gains.lqr_max_error_m),
            Loop::PositionPid => (position::pid_as_feedback(gains.position_pid), gains.pid_max_error_m),
            Loop::Tension { .. } => return None,
        };
        Some(self.position_plant().top_speed_m_s(&feedback, max_error_m))
    }

    /// The LQR's margins on a table whose frequency response is the model's times `ratio`, a function of
    /// rad/s.
    pub fn lqr_margins_with(&self, gains: &Gains, ratio: &dyn Fn(f64) -> Complex<f64>) -> Margins {
        self.position_plant().margins_with(&gains.lqr, 0.0, ratio)
    }

    fn position_plant(&self) -> PositionPlant {
        PositionPlant::new(self.bench, self.command_delay_s(), self.mean_motion_rad_s)
    }

    fn tension_plant(&self, length_m: f64) -> TensionPlant {
        TensionPlant::new(self.bench, &Model::of(self.bench), self.command_delay_s(), length_m)
    }
}

impl DesignInputs {
    /// Whether the two designs differ in their tension gains at most.
    pub fn shares_position_loops(&self, other: &Self) -> bool {
        (self.chosen, &self.position) == (other.chosen, &other.position)
    }

    /// The design without its tension gains.
    pub fn position_loops(&self) -> Result<Design, Problem> {
        let (chosen, plant) = (&self.chosen, &self.position);
        let (lqr_weights, lqr) = match chosen.lqr {
            Some(weights) => plant.lqr(&weights).map(|lqr| (weights, lqr)),
            None => plant.robust_lqr(),
        }
        .ok_or_else(|| {
            let what = format!("no stable regulator exists for {}", chosen.lqr.unwrap_or_default());
            Problem::new(
                "control.lqr",
                what,
                format!("weigh both positions, for example {}", LqrWeights::default()),
            )
        })?;
        let position_pid = chosen.position_pid.unwrap_or_else(|| plant.pid());
        let gains = Gains {
            safety: safety_gains(plant)?,
            lqr,
            lqr_max_error_m: plant.max_error_m(&lqr),
            position_pid,
            pid_max_error_m: plant.max_error_m(&position::pid_as_feedback(position_pid)),
            ..Gains::default()
        };
        Ok(Design { gains, lqr_weights })
    }

    /// Completes a design of the position loops, replacing any tension gains that it has.
    pub fn with_tension_loop(&self, mut design: Design) -> Design {
        let schedule = &mut design.gains.tension;
        schedule.clear();
        for (length_m, plant) in &self.tension {
            let neighbour = schedule.last().map(|point| point.pid);
            let pid = self.chosen.tension_pid.unwrap_or_else(|| plant.design(neighbour));
            schedule.push(ScheduledPid { length_m: *length_m, pid });
        }
        design
    }
}

/// The brake and the command delay. They depend on the bench and its bus alone.
fn safety_gains(plant: &PositionPlant) -> Result<SafetyGains, Problem> {
    let brake = plant.brake().ok_or_else(|| {
        Problem::new("table.lag_s", "no brake could be designed for this lag", "check the value")
    })?;
    Ok(SafetyGains { command_delay_s: plant.command_delay_s, brake })
}

/// The stability analysis of one closed loop.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Review {
    pub stable: bool,
    /// The closed-loop poles, slowest first. Of a complex pair, only the upper one is listed.
    pub poles: Vec<Pole>,
    /// The stability margins. An unstable loop has none.
    pub margins: Option<Margins>,
}

fn schedule_lengths_m([shortest_m, longest_m]: [f64; 2]) -> impl Iterator<Item = f64> {
    let ratio = longest_m / shortest_m;
    let gaps = ((ratio.ln() / SCHEDULE_RATIO.ln()).ceil() as usize).min(MAX_SCHEDULE_POINTS - 1);
    (0..=gaps).map(move |index| shortest_m * ratio.powf(index as f64 / gaps.max(1) as f64))
}

#[cfg(test)]
mod tests;
