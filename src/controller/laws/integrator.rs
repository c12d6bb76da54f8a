//! A PID's integral term, with anti-windup.

/// An integrator that stores its output, not the summed error, so that a new gain causes no jump.
#[derive(Debug, Clone, Copy, Default)]
pub struct Integrator {
    pub output_m_s2: f64,
}

impl Integrator {
    /// Adds a change and returns the output. `shortfall_m_s2` is what the limits withheld from the
    /// last command; integrating further that way would only wind up.
    pub fn advance(&mut self, change_m_s2: f64, shortfall_m_s2: f64, max_m_s2: f64) -> f64 {
        const ROUNDING_M_S2: f64 = 1e-9;
        if change_m_s2.signum() * shortfall_m_s2 < ROUNDING_M_S2 {
            self.output_m_s2 = (self.output_m_s2 + change_m_s2).clamp(-max_m_s2, max_m_s2);
        }
        self.output_m_s2
    }
}
