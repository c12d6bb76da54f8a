//! Tilt mode: roll and pitch as asked, with no feedback.

use super::context::LawOutput;
use super::reference::Reference;
use crate::signals::{Tilt, Trajectory};

/// The law of tilt mode.
#[derive(Debug)]
pub struct TiltControl {
    reference_rad: Reference,
}

impl TiltControl {
    pub fn new(trajectory: Trajectory) -> Self {
        Self { reference_rad: Reference::new(trajectory) }
    }

    pub fn set_goal(&mut self, trajectory: Trajectory, since_s: f64) {
        self.reference_rad.continue_with(trajectory, since_s);
    }

    pub fn update(&mut self, applied: Tilt, since_s: f64) -> LawOutput {
        self.reference_rad.start_from(applied.as_vector_rad());
        LawOutput::new(Tilt::from_vector_rad(self.reference_rad.at(since_s)[0]).acceleration_m_s2(), None)
    }
}
