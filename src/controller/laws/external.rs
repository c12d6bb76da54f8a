//! External mode: the user's own law gives the acceleration, and the step gives that law its references.

use super::context::{LawContext, LawOutput, Targets};
use super::reference::Reference;
use crate::signals::{Trajectory, Vec2};

/// The bound on a law's acceleration. It is far beyond any tilt, and its square does not overflow.
const ABSURD_M_S2: f64 = 1e6;

/// The law of external mode.
#[derive(Debug)]
pub struct ExternalControl {
    reference_m: Option<Reference>,
    reference_n: Option<Reference>,
}

impl ExternalControl {
    pub fn new(position: Option<Trajectory>, tension: Option<Trajectory>) -> Self {
        Self { reference_m: position.map(Reference::new), reference_n: tension.map(Reference::new) }
    }

    pub fn set_goal(&mut self, position: Option<Trajectory>, tension: Option<Trajectory>, since_s: f64) {
        for (reference, trajectory) in [(&mut self.reference_m, position), (&mut self.reference_n, tension)] {
            match (reference, trajectory) {
                (Some(reference), Some(trajectory)) => reference.continue_with(trajectory, since_s),
                (reference, trajectory) => *reference = trajectory.map(Reference::new),
            }
        }
    }

    pub fn update(&mut self, context: &LawContext) -> LawOutput {
        let LawContext { estimate, since_s, reply, .. } = *context;
        let follow = |reference: &mut Option<Reference>, present: Vec2| {
            let reference = reference.as_mut()?;
            reference.start_from(present);
            Some(reference.at(since_s)[0])
        };
        let targets = Targets {
            position_m: follow(&mut self.reference_m, estimate.position_m),
            tension_n: follow(&mut self.reference_n, Vec2::x() * estimate.tether.tension_n.max(0.0))
                .map(|value| value.x),
            ..Targets::default()
        };
        let asked_m_s2 = Vec2::from(reply.unwrap_or_default().accel_m_s2);
        let sane_m_s2 = asked_m_s2 / (asked_m_s2.amax() / ABSURD_M_S2).max(1.0);
        LawOutput { targets, ..LawOutput::new(sane_m_s2 - estimate.drift_m_s2(), None) }
    }
}
