//! The collision of two discs, as one impulse with Newton's restitution and Coulomb friction.

use super::element::{Element, FLOATER, Inputs, left_of, reduced_mass_kg};
use crate::plants::twin::body::Body;
use crate::plants::twin::step_limit::StepLimit;
use crate::settings::BuiltBench;
use crate::signals::PayloadTruth;

/// The time constant of the reported force. An impact is instantaneous, so it is reported as a decaying
/// force.
const REPORTED_OVER_S: f64 = 0.02;
/// The highest closing speed for which the step must be short enough that discs cannot tunnel through each
/// other.
const FASTEST_M_S: f64 = 2.0;

#[derive(Debug)]
pub struct Impact {
    pair: [usize; 2],
    restitution: f64,
    friction: f64,
    step_s: f64,
    /// The fraction of the reported force that decays in one step.
    fading: f64,
    force_n: f64,
}

impl Impact {
    pub fn new(built: &BuiltBench, pair: [usize; 2]) -> Self {
        let rims = || pair.into_iter().filter_map(|disc| built.bodies.get(disc.checked_sub(1)?));
        Self {
            pair,
            restitution: rims().map(|rim| rim.restitution).fold(1.0, f64::min),
            friction: rims().map(|rim| rim.friction).fold(0.0, f64::max),
            step_s: built.twin.step_s,
            fading: 1.0 - (-built.twin.step_s / REPORTED_OVER_S).exp(),
            force_n: 0.0,
        }
    }
}

impl Element for Impact {
    fn load(&mut self, _bodies: &mut [Body], _inputs: &Inputs) {
        self.force_n *= 1.0 - self.fading;
    }

    /// Applies the impulse in the step before the discs would overlap, so that no step has to be undone.
    fn collide(&mut self, bodies: &mut [Body]) {
        let Ok([first, second]) = bodies.get_disjoint_mut(self.pair) else { return };
        let span_m = second.pose.position_m() - first.pose.position_m();
        let (apart_m, touching_m) = (span_m.norm(), first.rigid.radius_m + second.rigid.radius_m);
        let Some(normal) = span_m.try_normalize(0.0) else { return };
        let closing_m_s = (first.velocity_m_s - second.velocity_m_s).dot(&normal);
        let mass_kg = reduced_mass_kg(first.rigid.mass_kg, second.rigid.mass_kg);

        if closing_m_s > 0.0 && apart_m - closing_m_s * self.step_s < touching_m {
            let push_n_s = (1.0 + self.restitution) * mass_kg * closing_m_s;
            let arm_m = apart_m * first.rigid.radius_m / touching_m;
            let (point_m, tangent) = (first.pose.position_m() + normal * arm_m, left_of(normal));
            let slip_m_s = (first.velocity_at_m_s(point_m) - second.velocity_at_m_s(point_m)).dot(&tangent);
            let rims_kg = reduced_mass_kg(
                first.rigid.apparent_mass_kg(arm_m),
                second.rigid.apparent_mass_kg(apart_m - arm_m),
            );
            let grip_n_s = (rims_kg * slip_m_s.abs()).min(self.friction * push_n_s).copysign(slip_m_s);
            let impulse_n_s = normal * push_n_s + tangent * grip_n_s;
            first.strike_at(point_m, -impulse_n_s);
            second.strike_at(point_m, impulse_n_s);
            self.force_n += impulse_n_s.norm() * self.fading / self.step_s;
        }
        // Discs that are pressed together overlap a little in each step. Separate them about their centre of
        // mass.
        if apart_m < touching_m {
            let moment_kg_m = normal * (touching_m - apart_m) * mass_kg;
            first.shift(-moment_kg_m / first.rigid.mass_kg);
            second.shift(moment_kg_m / second.rigid.mass_kg);
        }
    }

    fn step_limit(&self, bodies: &[Body]) -> Option<StepLimit> {
        let touching_m: f64 = self.pair.iter().map(|disc| bodies[*disc].rigid.radius_m).sum();
        Some(
            StepLimit::new(touching_m / FASTEST_M_S, "such small discs past each other")
                .eased_by("make them larger"),
        )
    }

    fn report(&self, _bodies: &[Body], truth: &mut PayloadTruth) {
        if self.pair.contains(&FLOATER) {
            truth.contact_n += self.force_n;
        }
    }
}
