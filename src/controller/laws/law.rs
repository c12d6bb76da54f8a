//! The list of laws. A new law is a new file and a new variant here.

use super::context::{LawContext, LawOutput};
use super::external::ExternalControl;
use super::orbit::OrbitControl;
use super::position::PositionControl;
use super::tension::TensionControl;
use super::tilt::TiltControl;
use crate::signals::{Events, Fault, Goal, Mode};

/// The law in use. Each variant owns its state, so nothing is carried from one mode into another.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would be allocated on the cycle's thread")]
pub enum Law {
    Level,
    Tilt(TiltControl),
    Position(PositionControl),
    Tension(TensionControl),
    Orbit(OrbitControl),
    External(ExternalControl),
}

impl Law {
    pub fn new(goal: Goal) -> Self {
        match goal {
            Goal::Level => Self::Level,
            Goal::Tilt(trajectory) => Self::Tilt(TiltControl::new(trajectory)),
            Goal::Position { trajectory, law, .. } => Self::Position(PositionControl::new(trajectory, law)),
            Goal::Tension { trajectory, toward_m, .. } => {
                Self::Tension(TensionControl::new(trajectory, toward_m))
            }
            Goal::Orbit { orbit, release } => Self::Orbit(OrbitControl::new(orbit, release)),
            Goal::External { position, tension, .. } => {
                Self::External(ExternalControl::new(position, tension))
            }
        }
    }

    pub fn mode(&self) -> Mode {
        match self {
            Self::Level => Mode::Level,
            Self::Tilt(_) => Mode::Tilt,
            Self::Position(_) => Mode::Position,
            Self::Tension(_) => Mode::Tension,
            Self::Orbit(_) => Mode::Orbit,
            Self::External(_) => Mode::External,
        }
    }

    /// Takes a new goal, `since_s` after the last. Within one mode a law keeps its state, so that a
    /// held tether stays held.
    pub fn set_goal(&mut self, goal: Goal, since_s: f64) {
        match (self, goal) {
            (Self::Tilt(tilt), Goal::Tilt(trajectory)) => tilt.set_goal(trajectory, since_s),
            (Self::Position(position), Goal::Position { trajectory, law, .. }) => {
                position.set_goal(trajectory, law, since_s)
            }
            (Self::Tension(tension), Goal::Tension { trajectory, toward_m, .. }) => {
                tension.set_goal(trajectory, toward_m, since_s)
            }
            (Self::External(external), Goal::External { position, tension, .. }) => {
                external.set_goal(position, tension, since_s)
            }
            (Self::Orbit(flying), Goal::Orbit { orbit, release: None })
                if flying.free_orbit() == Some(orbit) => {}
            (law, goal) => *law = Self::new(goal),
        }
    }

    /// A feedback law's output without the orbital forces, or the fault that ends the run. It is `None` for
    /// an open-loop law.
    pub fn feedback(
        &mut self,
        context: &LawContext,
        events: &mut Events,
    ) -> Result<Option<LawOutput>, Fault> {
        Ok(match self {
            Self::Level | Self::Tilt(_) => None,
            Self::Position(position) => Some(position.update(context)),
            Self::Tension(tension) => Some(tension.update(context, events)?),
            Self::Orbit(orbit) => Some(orbit.update(context, events)),
            Self::External(external) => Some(external.update(context)),
        })
    }
}
