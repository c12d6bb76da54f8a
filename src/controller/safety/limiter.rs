//! Converts a commanded acceleration to a tilt within the table's angle and rate limits.

use crate::controller::estimation::Model;
use crate::signals::{Tilt, Vec2};

/// The limits on tilt and its rate, with the last limited tilt. Both limits act on the vector, not on each
/// axis, so that the acceleration keeps its direction.
#[derive(Debug, Clone, Copy)]
pub struct TiltLimiter {
    model: Model,
    tilt: Tilt,
}

impl TiltLimiter {
    /// Starts at a tilt. A table that was left past the limit is brought back inside it by the first
    /// command.
    pub fn starting_from(model: Model, tilt: Tilt) -> Self {
        Self { model, tilt: Tilt::from_vector_rad(tilt.as_vector_rad().cap_magnitude(model.max_tilt_rad)) }
    }

    pub fn tilt(&self) -> Tilt {
        self.tilt
    }

    /// Moves the tilt one cycle's step toward this acceleration. If that is not finite, returns false and
    /// keeps the tilt.
    #[must_use]
    pub fn approach(&mut self, acceleration_m_s2: Vec2) -> bool {
        // `min`, `max` and `clamp` turn NaN into full scale, so it must not get that far.
        if !acceleration_m_s2.norm().is_finite() {
            return false;
        }
        let wanted = Tilt::for_acceleration(acceleration_m_s2.cap_magnitude(self.model.max_accel_m_s2));
        let wanted_rad = wanted.as_vector_rad().cap_magnitude(self.model.max_tilt_rad);
        let change_rad = wanted_rad - self.tilt.as_vector_rad();
        // Allow one period's change even after missed cycles: lost time is never made up.
        let max_change_rad = self.model.max_rate_rad_s * self.model.period_s;
        let next_rad = if change_rad.norm() <= max_change_rad {
            wanted_rad
        } else {
            self.tilt.as_vector_rad() + change_rad.cap_magnitude(max_change_rad)
        };
        // Adding zero turns −0 into 0.
        self.tilt = Tilt::from_vector_rad(next_rad.add_scalar(0.0));
        true
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::settings::Bench;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn any_demands_give_finite_tilts_within_both_limits(demands in prop::collection::vec((prop::num::f64::ANY, -1.0..1.0), 1..60)) {
            let mut limiter = TiltLimiter::starting_from(Model::of(&Bench::reference()), Tilt::LEVEL);
            for (x, y) in demands {
                let before = limiter.tilt();
                let accepted = limiter.approach(Vec2::new(x, y));
                prop_assert!(x.is_finite() || !accepted);
                prop_assert!(limiter.tilt().magnitude_rad().to_degrees() <= 2.0 + 1e-12);
                prop_assert!((limiter.tilt().as_vector_rad() - before.as_vector_rad()).norm().to_degrees() <= 0.15 + 1e-12);
            }
        }
    }

    #[test]
    fn saturation_keeps_the_direction() {
        let mut limiter = TiltLimiter::starting_from(Model::of(&Bench::reference()), Tilt::LEVEL);
        assert!((0..20).all(|_| limiter.approach(Vec2::new(30.0, -10.0))));
        let given_m_s2 = limiter.tilt().acceleration_m_s2();
        assert!(
            (given_m_s2.x / given_m_s2.y + 3.0).abs() < 1e-6 && (given_m_s2.norm() - 0.3424).abs() < 1e-3
        );
    }
}
