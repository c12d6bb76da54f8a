//! Orbit mode: steer the floater to its release state, then apply only the orbital forces.

use super::context::{LawContext, LawOutput};
use super::flight::FreeFlight;
use super::hcw::orbit_motion;
use super::lqr::lqr;
use super::reference::{Kinematics, at_rest};
use crate::signals::{Event, Events, Orbit, Release, Vec2};

/// The largest error at the release. Beyond it, the floater is on a different orbit from the requested one.
const RELEASE_TOLERANCE_M: f64 = 0.01;
const RELEASE_TOLERANCE_M_S: f64 = 0.01;

/// The law of orbit mode.
#[derive(Debug)]
pub struct OrbitControl {
    orbit: Orbit,
    /// The requested release. Without one, the floater is released at once.
    planned: Option<Release>,
    flight: Option<FreeFlight>,
    /// The sum of the burns that have been requested and not yet begun.
    burn_m_s: Vec2,
}

impl OrbitControl {
    pub fn new(orbit: Orbit, planned: Option<Release>) -> Self {
        Self { orbit, planned, flight: None, burn_m_s: Vec2::zeros() }
    }

    /// The orbit into which the floater has been released, if it is in free flight.
    pub fn free_orbit(&self) -> Option<Orbit> {
        self.flight.as_ref().map(|_| self.orbit)
    }

    pub fn burn(&mut self, delta_v_m_s: Vec2) {
        self.burn_m_s += delta_v_m_s;
    }

    #[inline(never)]
    pub fn update(&mut self, context: &LawContext, events: &mut Events) -> LawOutput {
        let LawContext { since_s, ahead_s, .. } = *context;
        let flight = match (&mut self.flight, self.planned) {
            (Some(flight), _) => {
                flight.advance(context);
                flight
            }
            (None, Some(release)) if since_s < release.after_s => {
                let [now, ahead] = [since_s, ahead_s].map(|t_s| approach(&self.orbit, &release, t_s));
                return LawOutput::new(lqr(context, &ahead), Some(now[0]));
            }
            (unreleased, planned) => {
                let asked = planned.map(|release| approach(&self.orbit, &release, ahead_s));
                let asked = asked.map(|[position_m, velocity_m_s, ..]| [position_m, velocity_m_s]);
                let miss = asked.and_then(|asked| miss(context, asked));
                let _ = events.try_push(miss.unwrap_or(Event::OrbitReleased));
                unreleased.insert(FreeFlight::new(context, asked))
            }
        };
        flight.burn(std::mem::take(&mut self.burn_m_s));

        // A tethered floater without a release state has no position reference.
        let target_m = (self.planned.is_some() || !context.model.tethered)
            .then(|| flight.ideal.position_m - flight.ideal.velocity_m_s * (ahead_s - since_s));
        let mut output = LawOutput::new(flight.command_m_s2(context), target_m);
        output.targets.ideal_m = Some(flight.ideal.position_m);
        output
    }
}

/// The reference that leads to the release state: a wait, and then a run-up along the orbit.
fn approach(orbit: &Orbit, release: &Release, since_s: f64) -> Kinematics {
    let on_orbit = |t_s| orbit_motion(orbit, release.position_m.into(), release.velocity_m_s.into(), t_s);
    let from_release_s = since_s - release.after_s;
    if from_release_s < -release.run_up_s {
        at_rest(on_orbit(-release.run_up_s)[0])
    } else {
        on_orbit(from_release_s)
    }
}

fn miss(context: &LawContext, [position_m, velocity_m_s]: [Vec2; 2]) -> Option<Event> {
    let error_m = (context.estimate.smoothed_m - position_m).norm();
    let error_m_s = (context.estimate.smoothed_m_s - velocity_m_s).norm();
    (error_m > RELEASE_TOLERANCE_M || error_m_s > RELEASE_TOLERANCE_M_S)
        .then_some(Event::ReleaseMissed { error_m, error_m_s })
}
