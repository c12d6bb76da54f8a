//! The error budget of each orbital flight: the emulation error to expect from noise, friction, level error
//! and lag.

use std::fmt;

use super::flights::{Extent, PlannedFlight, flights};
use super::reach::round_up;
use crate::controller::estimation::{Model, STILL_M_S};
use crate::controller::laws::{MEASURING_S, orbit_motion};
use crate::controller::scenario::Script;
use crate::settings::{Bench, Settings};
use crate::signals::{GRAVITY_M_S2, Orbit, Vec2};

/// The level error that remains after a careful calibration.
const CALIBRATED_LEVEL_DEG: f64 = 0.002;
/// The fraction of the friction that stays uncancelled on a floater that moves quickly.
const FRICTION_SHARE: f64 = 0.01;
/// The uncertainty of the lag and the delays together, which is this time plus `TIMING_SHARE` of the lag.
const TIMING_S: f64 = 0.005;
const TIMING_SHARE: f64 = 0.02;
/// The fraction of the motion's size above which an error causes a warning.
const LARGE_SHARE: f64 = 0.25;
/// The least size that a motion is taken to have for that comparison.
const LEAST_MOTION_M: f64 = 0.08;
const FASTER_BY: [f64; 12] = [1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 7.5, 10.0, 15.0, 25.0, 50.0];
const RESPONSE_POINTS: u32 = 200;

/// The contributions to one flight's expected emulation error.
#[derive(Debug, Clone)]
pub struct ErrorBudget {
    flight: PlannedFlight,
    motion_m: f64,
    noise_m: f64,
    friction_m: f64,
    level_m: f64,
    lag_m: f64,
}

pub fn budgets(settings: &Settings, script: &Script) -> Vec<ErrorBudget> {
    flights(settings, script).iter().map(|flight| ErrorBudget::of(flight, &settings.bench, 1.0)).collect()
}

impl ErrorBudget {
    /// The budget of this flight, if its path were flown `pace` times as fast.
    fn of(flight: &PlannedFlight, bench: &Bench, pace: f64) -> Self {
        let (model, camera) = (Model::of(bench), &bench.camera.model);
        let Extent { size_m, is_on_tether } = flight.extent(&model);
        let (n, duration_s) = (flight.orbit.mean_motion_rad_s * pace, (flight.to_s - flight.from_s) / pace);
        let (per_velocity_s, per_acceleration_s2) = sensitivities(n, duration_s, is_on_tether);

        // The errors of a straight line, and of a parabola, that are fitted to the poses.
        let noise_m2_s = camera.noise_m.powi(2) / camera.rate_hz.min(bench.timing.rate_hz);
        let velocity_m_s = (noise_m2_s * (12.0 / MEASURING_S.powi(3) + 16.0 * n * n / MEASURING_S)).sqrt();
        let fitted_m_s2 = (720.0 * noise_m2_s / flight.held_s.powi(5)).sqrt();
        let level_m_s2 = fitted_m_s2.min(GRAVITY_M_S2 * CALIBRATED_LEVEL_DEG.to_radians());
        // Friction cannot be cancelled while the direction of the motion is unknown, but it moves nothing
        // that is at rest.
        let speed_m_s = size_m * (n / 2.0).max(1.0 / duration_s);
        let briskness = speed_m_s / (STILL_M_S / 2.0);
        let friction_share = (FRICTION_SHARE + briskness.powi(-2)).min(briskness).min(1.0);
        // Orbital forces that are delayed by τ make the motion grow at a rate of about n²τ.
        let late_s = TIMING_S + TIMING_SHARE * model.lag_s;
        Self {
            flight: flight.clone(),
            motion_m: size_m,
            noise_m: velocity_m_s * per_velocity_s,
            friction_m: model.friction_m_s2 * friction_share * per_acceleration_s2,
            level_m: level_m_s2 * per_acceleration_s2,
            lag_m: 1.5 * size_m * n * n * late_s * duration_s,
        }
    }

    fn total_m(&self) -> f64 {
        self.noise_m.hypot(self.friction_m).hypot(self.level_m).hypot(self.lag_m)
    }

    fn is_large(&self) -> bool {
        self.total_m() > LARGE_SHARE * self.motion_m.max(LEAST_MOTION_M)
    }

    /// A warning if the error is large compared with the motion. It names a time scale at which the error
    /// would be small enough.
    pub fn warning(&self, bench: &Bench) -> Option<String> {
        if !self.is_large() {
            return None;
        }
        let n = self.flight.orbit.mean_motion_rad_s;
        let pace = FASTER_BY.into_iter().find(|pace| !Self::of(&self.flight, bench, *pace).is_large());
        let remedy = match (pace, bench.scale.factors()) {
            (Some(pace), Some(scale)) => {
                format!(
                    "scale.time = {} would do, with the bench's times divided by {pace}",
                    round_up(scale.time * pace)
                )
            }
            (Some(pace), None) => format!(
                "a time scale {pace} times as fast would do: mean_motion_rad_s = {}",
                round_up(n * pace)
            ),
            (None, _) => "no faster time scale would do; shorten the flight".to_owned(),
        };
        let hold = if self.level_m > 0.7 * self.total_m() {
            "; a longer hold before the release also helps"
        } else {
            ""
        };
        Some(format!("{self}; that error is too much, and {remedy}{hold}"))
    }
}

impl fmt::Display for ErrorBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [total, noise, friction, level, lag, motion] =
            [self.total_m(), self.noise_m, self.friction_m, self.level_m, self.lag_m, self.motion_m]
                .map(|m| m * 1e3);
        write!(
            f,
            "step[{}]: expect an emulation error of about {total:.1} mm (noise {noise:.1}, friction {friction:.1}, level {level:.1}, lag {lag:.1}) on a motion of {motion:.0} mm",
            self.flight.step
        )
    }
}

/// A flight's position error per m/s of velocity error at its release, and per m/s² of constant acceleration
/// error.
fn sensitivities(mean_motion_rad_s: f64, duration_s: f64, is_on_tether: bool) -> (f64, f64) {
    if is_on_tether {
        let swing_s = 1.0 / (3.0_f64.sqrt() * mean_motion_rad_s);
        return (swing_s.min(duration_s), (2.0 * swing_s.powi(2)).min(duration_s.powi(2) / 2.0));
    }
    // An along-track error is the worst case. A constant acceleration is summed as a train of small impulses.
    let (orbit, step_s) =
        (Orbit { mean_motion_rad_s, ..Orbit::default() }, duration_s / f64::from(RESPONSE_POINTS));
    let (mut per_velocity_s, mut summed_s2) = (0.0_f64, Vec2::zeros());
    for t_s in (0..RESPONSE_POINTS).map(|index| (f64::from(index) + 0.5) * step_s) {
        let response_s = orbit_motion(&orbit, Vec2::zeros(), Vec2::y(), t_s)[0];
        per_velocity_s = per_velocity_s.max(response_s.norm());
        summed_s2 += response_s * step_s;
    }
    (per_velocity_s, summed_s2.norm())
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    /// After a whole orbit, an impulse gives a drift of 3vT, and a constant acceleration gives 4πa/n²
    /// radially and 1.5aT² along the track.
    #[test]
    fn the_sensitivities_of_a_whole_orbit_are_the_closed_forms() {
        let (n, period_s) = (0.5, TAU / 0.5);
        let (per_velocity_s, per_acceleration_s2) = sensitivities(n, period_s, false);
        assert!((per_velocity_s / (3.0 * period_s) - 1.0).abs() < 0.05, "{per_velocity_s}");
        assert!(
            (per_acceleration_s2 / (2.0 * TAU / (n * n)).hypot(1.5 * period_s.powi(2)) - 1.0).abs() < 1e-3
        );
    }
}
