//! A critically damped second-order lag, which models how the table follows its legs.

use crate::signals::Vec2;

/// The lag's state: its output and that output's rate.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Lag {
    pub value: Vec2,
    pub rate: Vec2,
}

impl Lag {
    pub fn at_rest(value: Vec2) -> Self {
        Self { value, rate: Vec2::zeros() }
    }

    /// The output's second derivative for this `input`.
    pub fn curvature(&self, input: Vec2, lag_s: f64) -> Vec2 {
        let natural_rad_s = 2.0 / lag_s;
        (input - self.value) * natural_rad_s.powi(2) - self.rate * (2.0 * natural_rad_s)
    }

    /// The integral of its output from now on, if its input went to zero.
    pub fn remaining_integral(&self, lag_s: f64) -> Vec2 {
        self.value * lag_s + self.rate * (lag_s * lag_s / 4.0)
    }

    pub fn advance(&mut self, input: Vec2, step: &LagStep) {
        let offset = self.value - input;
        let slope = self.rate + offset * step.natural_rad_s;
        self.value = input + (offset + slope * step.duration_s) * step.decay;
        self.rate = (self.rate - slope * (step.natural_rad_s * step.duration_s)) * step.decay;
    }
}

/// The exact discretisation of the lag for one interval of constant input, computed once for many steps.
pub struct LagStep {
    natural_rad_s: f64,
    duration_s: f64,
    decay: f64,
}

impl LagStep {
    pub fn new(lag_s: f64, duration_s: f64) -> Self {
        let natural_rad_s = 2.0 / lag_s;
        Self { natural_rad_s, duration_s, decay: libm::exp(-natural_rad_s * duration_s) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_response_is_the_closed_form_for_any_step_size() {
        for steps in [1, 7, 300] {
            let mut lag = Lag::default();
            let step = LagStep::new(0.2, 0.3 / f64::from(steps));
            (0..steps).for_each(|_| lag.advance(Vec2::x(), &step));
            // 1 − (1 + ωt) e^(−ωt) and its derivative, at ωt = 3.
            assert!((lag.value.x - (1.0 - 4.0 * (-3.0_f64).exp())).abs() < 1e-12);
            assert!((lag.rate.x - 30.0 * (-3.0_f64).exp()).abs() < 1e-12);
        }
    }
}
