//! The acceleration that the table gives the floater, predicted from the tilts that its legs were sent.

use super::Model;
use super::history::VectorHistory;
use super::lag::{Lag, LagStep};
use super::response::{Effects, ResponseFit};
use super::steps::{INTEGRATION_STEP_S, ROUNDING_S, steps};
use crate::signals::{Tilt, Vec2};

/// The model of the legs' slew and the table's lag, with the recent history of its output.
#[derive(Debug)]
pub struct TablePredictor {
    /// The time up to which the model has been advanced.
    at_s: f64,
    /// The acceleration that the legs' tilt would give without the table's lag.
    legs_m_s2: Vec2,
    lag: Option<Lag>,
    integral_m_s: Vec2,
    history: VectorHistory,
    surplus_history: VectorHistory,
    effects: Effects,
    /// The present acceleration error from the legs' modelled backlash.
    pub play_m_s2: Vec2,
}

impl TablePredictor {
    /// A predictor that is advanced `rate_hz` times a second.
    pub fn new(rate_hz: f64) -> Self {
        let history = || VectorHistory::for_rate(rate_hz + 1.0 / INTEGRATION_STEP_S);
        Self {
            at_s: f64::NEG_INFINITY,
            legs_m_s2: Vec2::zeros(),
            lag: None,
            integral_m_s: Vec2::zeros(),
            history: history(),
            surplus_history: history(),
            effects: Effects::default(),
            play_m_s2: Vec2::zeros(),
        }
    }

    pub fn is_behind(&self, time_s: f64) -> bool {
        time_s > self.at_s + ROUNDING_S
    }

    /// Advances over the `duration_s` up to `to_s`, or over the part of it that is left. It takes short steps,
    /// because within one period of a slow loop the legs slew and the table settles.
    pub fn advance(
        &mut self,
        legs: Tilt,
        to_s: f64,
        duration_s: f64,
        model: &Model,
        fit: Option<&ResponseFit>,
    ) {
        let (input_m_s2, from_s) = (legs.acceleration_m_s2(), self.at_s.max(to_s - duration_s));
        self.at_s = self.at_s.max(to_s);
        if self.lag.is_none() {
            self.legs_m_s2 = input_m_s2;
        }
        let (lag, lag_s) = (self.lag.get_or_insert(Lag::at_rest(input_m_s2)), model.lag_s);
        for (middle_s, step_s) in steps(from_s, to_s) {
            let ([mean_m_s2, end_m_s2], before) = (model.slew_m_s2(self.legs_m_s2, input_m_s2, step_s), *lag);
            lag.advance(mean_m_s2, &LagStep::new(lag_s, step_s));
            self.legs_m_s2 = end_m_s2;
            self.integral_m_s +=
                mean_m_s2 * step_s + before.remaining_integral(lag_s) - lag.remaining_integral(lag_s);
            self.history.push(middle_s + step_s / 2.0, lag.value + self.play_m_s2);

            self.effects.advance(lag.value, lag_s, step_s);
            let surplus_m_s2 = fit.map_or(Vec2::zeros(), |fit| fit.surplus_m_s2(&self.effects));
            self.integral_m_s += (surplus_m_s2 + self.play_m_s2) * step_s;
            self.surplus_history.push(middle_s + step_s / 2.0, surplus_m_s2);
        }
    }

    /// The latest acceleration and its rate, without the backlash and the surplus.
    pub fn latest(&self) -> Lag {
        self.lag.unwrap_or_default()
    }

    /// The integral of the whole acceleration. Only its differences are meaningful.
    pub fn integral_m_s(&self) -> Vec2 {
        self.integral_m_s
    }

    /// The acceleration at a recent time, as the bench file predicts it.
    pub fn acceleration_m_s2(&self, at_s: f64) -> Vec2 {
        self.history.at(at_s)
    }

    /// The extra acceleration at a recent time that the fit of the table's response predicts.
    pub fn surplus_m_s2(&self, at_s: f64) -> Vec2 {
        self.surplus_history.at(at_s)
    }
}
