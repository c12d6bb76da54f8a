//! Compensates for the legs' modelled gain, cross-coupling and backlash, so that the rest of the cycle works
//! with the table top's true tilt.

use nalgebra::Matrix2;

use crate::controller::estimation::{Lag, LagStep, Model};
use crate::settings::{Bench, Table};
use crate::signals::{Command, Motion, Readings, Tilt, Vec2, behind_play};

/// The time, in table lags, over which the tilt that was lost to backlash is made up.
const MAKE_UP_LAGS: f64 = 2.0;

/// The map between the table top's tilt and the legs' angles, with a model of each leg's backlash.
#[derive(Debug)]
pub struct LegCompensation {
    gain: Matrix2<f64>,
    inverse_gain: Matrix2<f64>,
    half_play_rad: f64,
    lag_s: f64,
    /// The backlash model's state, or `None` while the legs are not driven.
    play: Option<Play>,
}

/// The state of the backlash model, in leg angles.
#[derive(Debug, Clone, Copy)]
struct Play {
    /// The last command, before (`asked_rad`) and after (`sent_rad`) backlash compensation.
    asked_rad: Vec2,
    sent_rad: Vec2,
    /// The same two commands, filtered by the table's lag.
    asked: Lag,
    sent: Lag,
    /// The output of the backlash: the angle at which the legs hold the table top.
    held_rad: Vec2,
    /// The integral of the tilt error that built up while a leg crossed its backlash.
    missed_rad_s: Vec2,
}

impl LegCompensation {
    /// The compensation for this bench, or `None` if its legs are modelled as ideal.
    pub fn of(bench: &Bench) -> Option<Self> {
        let table = &bench.table;
        (table.gain != Table::ideal_gain() || table.backlash_deg > 0.0).then(|| Self {
            gain: table.gain_matrix(),
            inverse_gain: table.inverse_gain(),
            half_play_rad: table.backlash_deg.to_radians() / 2.0,
            lag_s: Model::of(bench).lag_s,
            play: None,
        })
    }

    /// The readings, with the legs' reported angles converted to the table top's tilt.
    pub fn of_the_top(&self, readings: &Readings) -> Readings {
        let mut readings = readings.clone();
        if let Some(report) = &mut readings.tilt {
            report.value = Tilt::from_vector_rad(self.gain * report.value.as_vector_rad());
        }
        readings
    }

    /// The floater's acceleration error while a leg crosses its backlash, or makes up for having done so.
    pub fn play_m_s2(&self) -> Vec2 {
        let error_rad = self.play.map_or(Vec2::zeros(), |play| play.held_rad - play.asked.value);
        Tilt::from_vector_rad(self.gain * error_rad).acceleration_m_s2()
    }

    /// The leg command that gives the table top the tilt in `command`. The final level of a stop is not
    /// compensated, so that the legs end exactly where every other way of levelling puts them.
    pub fn for_the_legs(&mut self, command: Command, elapsed_s: f64, is_running: bool) -> Command {
        let tilt = match command.legs {
            Motion::MoveTo(tilt) if is_running || tilt != Tilt::LEVEL => tilt,
            _ => {
                self.play = None;
                return command;
            }
        };
        let asked_rad = self.inverse_gain * tilt.as_vector_rad();
        let play = self.play.get_or_insert(Play::at_rest(asked_rad));
        play.advance(elapsed_s, self.lag_s, self.half_play_rad);
        (play.asked_rad, play.sent_rad) =
            (asked_rad, asked_rad + play.extra_rad(self.lag_s, self.half_play_rad));
        Command { legs: Motion::MoveTo(Tilt::from_vector_rad(play.sent_rad)), ..command }
    }
}

impl Play {
    fn at_rest(at_rad: Vec2) -> Self {
        let lag = Lag::at_rest(at_rad);
        Self {
            asked_rad: at_rad,
            sent_rad: at_rad,
            asked: lag,
            sent: lag,
            held_rad: at_rad,
            missed_rad_s: Vec2::zeros(),
        }
    }

    /// The correction to the legs' command: half the backlash in the direction in which the top must move
    /// next, and at most as much again to make up the impulse that was lost while a leg crossed its backlash.
    fn extra_rad(&self, lag_s: f64, half_play_rad: f64) -> Vec2 {
        let make_up_rad = (self.missed_rad_s / (MAKE_UP_LAGS * lag_s))
            .map(|rad| rad.max(-half_play_rad).min(half_play_rad));
        let short_rad = self.asked.value + self.asked.rate * lag_s + make_up_rad - self.held_rad;
        short_rad.map(|rad| if rad == 0.0 { 0.0 } else { half_play_rad.copysign(rad) }) + make_up_rad
    }

    fn advance(&mut self, elapsed_s: f64, lag_s: f64, half_play_rad: f64) {
        let step = LagStep::new(lag_s, elapsed_s);
        self.asked.advance(self.asked_rad, &step);
        self.sent.advance(self.sent_rad, &step);
        self.held_rad =
            self.held_rad.zip_map(&self.sent.value, |held, sent| behind_play(held, sent, half_play_rad));
        self.missed_rad_s += (self.asked.value - self.held_rad) * elapsed_s;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::controller::safety::TiltLimiter;

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn neither_the_legs_nor_the_top_pass_the_limit_and_a_stop_ends_exactly_level(
            own in [0.5..1.5, 0.5..1.5],
            other in [-0.3..0.3, -0.3..0.3],
            backlash_deg in 0.0..0.15,
            demands in prop::collection::vec([-1.0..1.0, -1.0..1.0], 1..8),
        ) {
            let mut bench = Bench::reference();
            (bench.table.gain, bench.table.backlash_deg) = ([[own[0], other[0]], [other[1], own[1]]], backlash_deg);
            let mut legs = LegCompensation::of(&bench).unwrap();
            let mut limiter = TiltLimiter::starting_from(Model::of(&bench), Tilt::LEVEL);
            let moving_to = Command::tilt_to;
            for demand in demands.into_iter().flat_map(|demand| [demand; 40]) {
                prop_assert!(limiter.approach(demand.into()));
                let Motion::MoveTo(sent) = legs.for_the_legs(moving_to(limiter.tilt()), 0.01, true).legs else { panic!() };
                prop_assert!(sent.magnitude_rad().max(limiter.tilt().magnitude_rad()).to_degrees() <= 2.0 + 1e-9);
            }
            prop_assert_eq!(legs.for_the_legs(moving_to(Tilt::LEVEL), 0.01, false), moving_to(Tilt::LEVEL));
        }
    }
}
