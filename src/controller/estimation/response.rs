//! The fit of how the table's response differs from the bench file, from the moves before a release.
//!
//! An orbit is flown without feedback on its path, so an error of 1% in gain or 10 ms in lag grows into
//! centimetres. Both can also be mistaken for a level error. The level filter is linear, so the sensitivity
//! of its innovations to each error is propagated alongside it, and the real innovations are regressed on
//! those sensitivities.

use arrayvec::ArrayVec;
use nalgebra::{SMatrix, SVector, Vector3};

use super::kalman::FilterState;
use super::model::Model;
use crate::signals::Vec2;

const TERMS: usize = 6;
/// The fitted terms: the errors in the four entries of the gain matrix, in the delay and in the lag.
type Terms = SVector<f64, TERMS>;

/// The prior standard deviations of the terms. The lag's is a fraction of the lag.
const GAIN_SPREAD: f64 = 0.03;
const DELAY_SPREAD_S: f64 = 0.015;
const LAG_SPREAD_SHARE: f64 = 0.07;
/// A term is used once it is this many standard deviations from zero.
const SIGNIFICANT_SIGMAS: f64 = 2.5;

/// The sensitivity of the table's acceleration to each term.
#[derive(Debug, Clone, Copy, Default)]
pub struct Effects {
    /// The table's last acceleration, and the same filtered by one more pole of the lag.
    pushes_m_s2: Option<[Vec2; 2]>,
    each_m_s2: [Vec2; TERMS],
}

impl Effects {
    pub fn advance(&mut self, push_m_s2: Vec2, lag_s: f64, step_s: f64) {
        let [last_m_s2, behind_m_s2] = self.pushes_m_s2.unwrap_or([push_m_s2; 2]);
        let catch_up_m_s2 = (push_m_s2 - behind_m_s2) * (step_s / (step_s / 2.0 + lag_s / 2.0)).min(1.0);
        self.pushes_m_s2 = Some([push_m_s2, behind_m_s2 + catch_up_m_s2]);
        self.each_m_s2 = [
            Vec2::x() * push_m_s2.x,
            Vec2::x() * push_m_s2.y,
            Vec2::y() * push_m_s2.x,
            Vec2::y() * push_m_s2.y,
            (last_m_s2 - push_m_s2) / step_s,
            -catch_up_m_s2 / step_s,
        ];
    }
}

/// A least-squares fit of the terms.
#[derive(Debug, Clone, Copy)]
pub struct ResponseFit {
    effects: Effects,
    /// The sensitivity of the level filter's state error to each term.
    shifts: [FilterState; TERMS],
    /// The sensitivity of the fitted level error to each term, as of the last pose of a hold.
    level_shifts_m_s2: [Vec2; TERMS],
    /// The matrix of the normal equations, whose right-hand side is `evidence`.
    information: SMatrix<f64, TERMS, TERMS>,
    evidence: Terms,
    /// The fitted terms. Each is zero unless it is statistically significant.
    terms: Terms,
    covariance: SMatrix<f64, TERMS, TERMS>,
}

impl ResponseFit {
    pub fn new(model: &Model) -> Self {
        let mut spreads = Terms::repeat(GAIN_SPREAD);
        (spreads[4], spreads[5]) = (DELAY_SPREAD_S, LAG_SPREAD_SHARE * model.lag_s);
        Self {
            effects: Effects::default(),
            shifts: Default::default(),
            level_shifts_m_s2: Default::default(),
            information: SMatrix::from_diagonal(&spreads.map(|spread| spread.powi(-2))),
            evidence: Terms::zeros(),
            terms: Terms::zeros(),
            covariance: SMatrix::zeros(),
        }
    }

    /// The acceleration that the table gives in addition to the modelled one.
    pub fn surplus_m_s2(&self, effects: &Effects) -> Vec2 {
        self.weighed(effects.each_m_s2)
    }

    /// The level filter's state, corrected for the fitted terms.
    pub fn corrected(&self, state: FilterState) -> FilterState {
        FilterState {
            position_m: state.position_m + self.weighed(self.shifts.map(|shift| shift.position_m)),
            velocity_m_s: state.velocity_m_s + self.weighed(self.shifts.map(|shift| shift.velocity_m_s)),
            disturbance_m_s2: state.disturbance_m_s2
                + self.weighed(self.shifts.map(|shift| shift.disturbance_m_s2)),
        }
    }

    /// The terms' correction to the fitted level error, and the standard deviation of that correction.
    pub fn level_shift_m_s2(&self) -> (Vec2, f64) {
        let shifts_m_s2 = SMatrix::<f64, 2, TERMS>::from_columns(&self.level_shifts_m_s2);
        (shifts_m_s2 * self.terms, (shifts_m_s2 * self.covariance).dot(&shifts_m_s2).max(0.0).sqrt())
    }

    fn weighed(&self, each: [Vec2; TERMS]) -> Vec2 {
        each.iter().zip(&self.terms).map(|(one, term)| one * *term).sum()
    }

    /// Starts or ends a hold. Outside a hold, the level filter already uses the corrected level error.
    pub fn set_holding(&mut self, is_holding: bool) {
        for (shift, level_m_s2) in self.shifts.iter_mut().zip(self.level_shifts_m_s2) {
            shift.disturbance_m_s2 = if is_holding { level_m_s2 } else { Vec2::zeros() };
        }
    }

    pub fn advance(&mut self, push_m_s2: Vec2, model: &Model, step_s: f64) {
        self.effects.advance(push_m_s2, model.lag_s, step_s);
        for (shift, effect_m_s2) in self.shifts.iter_mut().zip(self.effects.each_m_s2) {
            shift.advance(effect_m_s2 + shift.disturbance_m_s2, step_s);
        }
    }

    /// Updates the fit with one of the level filter's innovations, which has the variance `spread_m2`.
    pub fn learn(&mut self, innovation_m: Vec2, spread_m2: f64) {
        let shifts_m = SMatrix::<f64, 2, TERMS>::from_columns(&self.shifts.map(|shift| shift.position_m));
        self.information += shifts_m.tr_mul(&shifts_m) / spread_m2;
        self.evidence += shifts_m.tr_mul(&innovation_m) / spread_m2;
        if let Some(factor) = self.information.cholesky() {
            (self.terms, self.covariance) = (factor.solve(&self.evidence), factor.inverse());
            self.drop_insignificant_terms();
        }
    }

    /// Sets insignificant terms to zero, since they would only add noise. The least significant goes first,
    /// because removing it may make another significant.
    fn drop_insignificant_terms(&mut self) {
        let mut kept: ArrayVec<usize, TERMS> = (0..TERMS).collect();
        loop {
            let sigmas = |term: &usize| self.terms[*term].abs() / self.covariance[(*term, *term)].sqrt();
            let weakest = kept.iter().copied().min_by(|a, b| sigmas(a).total_cmp(&sigmas(b)));
            let Some(term) = weakest.filter(|term| sigmas(term) < SIGNIFICANT_SIGMAS) else { return };
            let gain = self.covariance.column(term) / self.covariance[(term, term)];
            self.terms -= gain * self.terms[term];
            self.covariance -= gain * self.covariance.row(term).into_owned();
            self.terms[term] = 0.0;
            kept.retain(|other| *other != term);
        }
    }

    /// Updates the sensitivities for a measurement update that the level filter made with this gain.
    pub fn correct(&mut self, gain: Vector3<f64>, is_holding: bool) {
        self.shifts.iter_mut().for_each(|shift| shift.correct(gain, -shift.position_m));
        if is_holding {
            self.level_shifts_m_s2 = self.shifts.map(|shift| shift.disturbance_m_s2);
        }
    }
}
