//! Orbit mode: steer the floater onto its release state, then leave it to the orbital forces.

use super::context::{LawContext, LawOutput};
use super::hcw::{field, net_acceleration_m_s2, orbit_motion};
use super::lqr::lqr;
use super::reference::at_rest;
use crate::controller::estimation::Estimate;
use crate::signals::{Event, Events, Release, Vec2};

/// The law of orbit mode.
#[derive(Debug)]
pub struct OrbitControl {
    /// The release that was asked for. Without one, the floater is let go at once.
    planned: Option<Release>,
    /// The state through which the free orbit passes, once the floater has been let go.
    released: Option<(Release, FreeFlight)>,
}

impl OrbitControl {
    pub fn new(planned: Option<Release>) -> Self {
        Self { planned, released: None }
    }

    pub fn update(&mut self, context: &LawContext, events: &mut Events) -> LawOutput {
        let LawContext { estimate, since_s, .. } = *context;
        let release =
            self.released.as_ref().map(|(release, _)| *release).or(self.planned).unwrap_or(Release {
                after_s: since_s,
                run_up_s: 0.0,
                position_m: estimate.position_m.into(),
                velocity_m_s: estimate.velocity_m_s.into(),
            });
        let reference_at = |since_s: f64| {
            let from_release_s = since_s - release.after_s;
            let on_orbit = |t_s| {
                orbit_motion(&context.orbit, release.position_m.into(), release.velocity_m_s.into(), t_s)
            };
            if from_release_s < -release.run_up_s {
                at_rest(on_orbit(-release.run_up_s)[0])
            } else {
                on_orbit(from_release_s)
            }
        };
        // A tethered floater that was not steered anywhere has no analytic path to be compared with.
        let target_m = (self.planned.is_some() || !context.model.tethered).then(|| reference_at(since_s)[0]);
        if since_s < release.after_s {
            return LawOutput::new(lqr(context, &reference_at(context.ahead_s)), target_m);
        }
        let (_, flight) = self.released.get_or_insert_with(|| {
            let _ = events.try_push(Event::OrbitReleased);
            (release, FreeFlight::starting_at(estimate))
        });
        LawOutput::new(flight.command_m_s2(context), target_m)
    }
}

/// What a released floater needs besides the orbital forces. Any stray impulse along the track
/// grows into a drift, so the estimator's own corrections must not cause one.
#[derive(Debug)]
struct FreeFlight {
    last: Estimate,
    /// Motion that a pose revealed, and that the estimated velocity never showed.
    uncorrected_m: Vec2,
    disturbance_m_s2: Vec2,
    spread_m_s2: f64,
}

impl FreeFlight {
    const CORRECT_OVER_S: f64 = 0.2;
    /// How fast an estimate of the disturbance loses its worth.
    const AGEING_PER_S: f64 = 0.3;

    fn starting_at(estimate: &Estimate) -> Self {
        Self {
            last: *estimate,
            uncorrected_m: Vec2::zeros(),
            disturbance_m_s2: Vec2::zeros(),
            spread_m_s2: f64::INFINITY,
        }
    }

    fn command_m_s2(&mut self, context: &LawContext) -> Vec2 {
        let LawContext { orbit, estimate, model, elapsed_s, .. } = *context;
        let last = std::mem::replace(&mut self.last, *estimate);
        if last != *estimate {
            let expected_m = (last.velocity_m_s + estimate.velocity_m_s) * (elapsed_s / 2.0);
            self.uncorrected_m += estimate.position_m - last.position_m - expected_m;
            // The lead for the table's lag has missed a correction of the velocity likewise.
            let expected_m_s = (net_acceleration_m_s2(&last, model) + net_acceleration_m_s2(estimate, model))
                * (elapsed_s / 2.0);
            self.uncorrected_m += (estimate.velocity_m_s - last.velocity_m_s - expected_m_s) * model.lag_s;
        }
        let late_velocity_m_s = self.uncorrected_m / Self::CORRECT_OVER_S.max(elapsed_s);
        self.uncorrected_m -= late_velocity_m_s * elapsed_s;

        // After a push the filter doubts everything, but the table is no less level than it was.
        self.spread_m_s2 *= 1.0 + Self::AGEING_PER_S * elapsed_s;
        if estimate.disturbance_spread_m_s2 <= self.spread_m_s2 {
            (self.disturbance_m_s2, self.spread_m_s2) =
                (estimate.disturbance_m_s2, estimate.disturbance_spread_m_s2);
        }
        // Space has no level error and no friction, so those are cancelled. Nothing else is.
        field(&orbit, Vec2::zeros(), late_velocity_m_s) - self.disturbance_m_s2 - estimate.friction_m_s2
    }
}
