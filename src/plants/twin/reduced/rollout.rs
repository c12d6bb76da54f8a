//! An open-loop simulation of a model, and the sensor readings that it predicts.

use super::{History, Input, Mechanism, Physics};
use crate::signals::Vec2;

#[derive(Debug, Clone)]
pub struct Rollout<M> {
    pub mechanism: M,
    physics: Physics,
    from_s: f64,
    /// The model's outputs at the start and after each step.
    scenes: Vec<[f64; 3]>,
}

impl<M: Mechanism> Rollout<M> {
    pub fn new(mechanism: M, physics: &Physics, from_s: f64) -> Self {
        Self { scenes: vec![mechanism.scene()], mechanism, physics: *physics, from_s }
    }

    pub fn step(&mut self, input: &Input) {
        self.mechanism.step(input);
        self.scenes.push(self.mechanism.scene());
    }

    /// Takes the whole steps that fit before `to_s`.
    pub fn advance(&mut self, history: &History, to_s: f64) {
        let step_s = self.mechanism.step_s();
        while self.now_s() + step_s <= to_s {
            self.step(&history.input(self.now_s(), step_s));
        }
    }

    pub fn now_s(&self) -> f64 {
        self.from_s + (self.scenes.len() - 1) as f64 * self.mechanism.step_s()
    }

    /// The position predicted for a camera frame that arrives at this time.
    pub fn position_m(&self, arrival_s: f64) -> Vec2 {
        let [x_m, y_m, _] = self.scene_at(arrival_s - self.physics.camera_delay_s);
        Vec2::new(x_m, y_m)
    }

    /// The tension predicted for a load cell reading that arrives at this time.
    pub fn tension_n(&self, arrival_s: f64) -> f64 {
        self.scene_at(arrival_s - self.physics.load_delay_s)[2] + self.physics.load_zero_n
    }

    /// Interpolates the outputs with a Catmull-Rom spline, and linearly at the ends. The corners of linear
    /// interpolation would make an undetermined delay look identifiable to a fit.
    fn scene_at(&self, at_s: f64) -> [f64; 3] {
        let steps = (at_s - self.from_s) / self.mechanism.step_s();
        let index = (steps as usize).min(self.scenes.len().saturating_sub(2));
        let from = self.scenes[index];
        let (to, share) = (self.scenes.get(index + 1).unwrap_or(&from), steps - index as f64);
        let neighbours = self.scenes.get(index.wrapping_sub(1)).zip(self.scenes.get(index + 2));
        let blend = |column: usize| {
            let (from, to) = (from[column], to[column]);
            let bend = neighbours.map_or(0.0, |(before, after)| {
                (before[column] - 2.0 * from + to) * (1.0 - share) + (from - 2.0 * to + after[column]) * share
            });
            from + (to - from) * share - bend * share * (1.0 - share) / 2.0
        };
        [blend(0), blend(1), blend(2)]
    }
}
