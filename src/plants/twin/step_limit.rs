//! The longest step that can resolve one kind of motion.

/// The phase of an oscillation per step that counts as accurate. The frequency is then 0.4% too high.
pub const ACCURATE_RAD: f64 = 0.3;
/// The phase per step that counts as stable, which is half of leapfrog's limit.
pub const STABLE_RAD: f64 = 1.0;

#[derive(Debug, Clone, Copy)]
pub struct StepLimit {
    pub step_s: f64,
    /// The motion, in words that complete "The step is too long to follow".
    pub motion: &'static str,
    /// An alternative to shortening the step.
    pub remedy: Option<&'static str>,
}

impl StepLimit {
    pub fn new(step_s: f64, motion: &'static str) -> Self {
        Self { step_s, motion, remedy: None }
    }

    pub fn eased_by(self, remedy: &'static str) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}

/// The step in which a damped spring's fastest mode advances by `turn_rad`.
pub fn longest_step_s(mass_kg: f64, stiffness_n_m: f64, damping_n_s_m: f64, turn_rad: f64) -> f64 {
    turn_rad / (stiffness_n_m / mass_kg).sqrt().max(damping_n_s_m / mass_kg)
}
