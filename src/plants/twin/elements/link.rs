//! A massless thread between the centres of two discs.

use super::element::{Element, Inputs, Spring, reduced_mass_kg};
use crate::plants::twin::body::Body;
use crate::plants::twin::step_limit::{ACCURATE_RAD, StepLimit, longest_step_s};
use crate::settings::BuiltBench;
use crate::signals::{PayloadTruth, Vec2};

#[derive(Debug)]
pub struct Thread {
    /// The link's index in the bench file.
    link: usize,
    ends: [usize; 2],
    length_m: f64,
    spring: Spring,
    step_s: f64,
    tension_n: f64,
}

impl Thread {
    /// Creates the thread. Returns `None` if the link names an unknown body, which validation refuses.
    pub fn new(built: &BuiltBench, link: usize, bodies: &[Body]) -> Option<Self> {
        let settings = &built.links[link];
        let [first, second] = settings.ends(&built.bodies);
        let ends = [first?, second?];
        let damping_ratio = settings.damping_ratio.unwrap_or(built.tether.damping_ratio);
        Some(Self {
            link,
            ends,
            length_m: settings.length_m,
            spring: Spring::new(settings.stiffness_n_m(&built.tether), damping_ratio, mass_kg(ends, bodies)),
            step_s: built.twin.step_s,
            tension_n: 0.0,
        })
    }

    fn span_m(&self, bodies: &[Body]) -> Vec2 {
        bodies[self.ends[1]].pose.position_m() - bodies[self.ends[0]].pose.position_m()
    }
}

fn mass_kg([first, second]: [usize; 2], bodies: &[Body]) -> f64 {
    reduced_mass_kg(bodies[first].rigid.mass_kg, bodies[second].rigid.mass_kg)
}

impl Element for Thread {
    fn load(&mut self, bodies: &mut [Body], _inputs: &Inputs) {
        let ([first, second], span_m) = (self.ends, self.span_m(bodies));
        let along = span_m.try_normalize(0.0).unwrap_or_default();
        let rate_m_s = (bodies[second].velocity_m_s - bodies[first].velocity_m_s).dot(&along);
        self.tension_n = self.spring.one_way_n(span_m.norm() - self.length_m, rate_m_s, self.step_s);
        bodies[first].push(along * self.tension_n);
        bodies[second].push(-along * self.tension_n);
    }

    fn step_limit(&self, bodies: &[Body]) -> Option<StepLimit> {
        let Spring { stiffness_n_m, damping_n_s_m } = self.spring;
        let step_s = longest_step_s(mass_kg(self.ends, bodies), stiffness_n_m, damping_n_s_m, ACCURATE_RAD);
        Some(
            StepLimit::new(step_s, "two discs' ring on their link")
                .eased_by("make the link thinner or longer"),
        )
    }

    fn report(&self, _bodies: &[Body], truth: &mut PayloadTruth) {
        truth.links_n[self.link] = self.tension_n;
    }

    #[cfg(test)]
    fn energy_j(&self, bodies: &[Body]) -> f64 {
        self.spring.energy_j((self.span_m(bodies).norm() - self.length_m).max(0.0))
    }
}
