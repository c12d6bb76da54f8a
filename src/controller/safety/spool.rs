//! The spool's acceleration-limited ramp. A drive's own ramp is far too abrupt for a thin tether, so the
//! cycle generates one.

use crate::settings::Spool;
use crate::signals::{SpoolLaw, SpoolMove, SpoolTarget, Stamped};

/// The fraction of the spool's acceleration limit that the ramp uses. The rest lets the drive catch up.
const ACCEL_SHARE: f64 = 0.8;
/// The drive's setpoint leads the ramp by this time plus one cycle, so that the drive does not stop between
/// two updates.
const LEAD_S: f64 = 0.11;
/// The most that the setpoint may lead the drive, which bounds the spool's travel if the controller dies.
const MAX_LEAD_S: f64 = 0.2;
const CATCH_UP_S: f64 = 1.0;
/// The final approach speed, which is slow enough not to excite the tether's ringing when the drive stops
/// abruptly.
const FINAL_SPEED_M_S: f64 = 2e-4;
const ARRIVED_M: f64 = 5e-5;

/// The limits that a control law puts on the spool, within the spool's own limits.
#[derive(Debug, Clone, Copy)]
pub struct SpoolPace {
    /// The fraction of its speed at which the spool may pay out, from 0 to 1.
    pub pay_out_share: f64,
    pub accel_m_s2: f64,
}

impl SpoolPace {
    pub const FULL: Self = Self { pay_out_share: 1.0, accel_m_s2: f64::INFINITY };
}

/// The spool's reference length, speed and acceleration.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SpoolRamp {
    pub length_m: f64,
    pub speed_m_s: f64,
    pub accel_m_s2: f64,
    pub goal: Option<SpoolMove>,
    /// The duration of the last cycle.
    cycle_s: f64,
}

impl SpoolRamp {
    pub fn at_rest(length_m: f64) -> Self {
        Self { length_m, ..Self::default() }
    }

    /// The length at which the ramp ends. Kissel's law has none: it may pass its goal and come back.
    fn end_m(&self) -> Option<f64> {
        self.goal.filter(|goal| !matches!(goal.law, Some(SpoolLaw::Tension { .. }))).map(|goal| goal.length_m)
    }

    /// Advances the ramp by one cycle. `law_m_s` is the speed that the goal's law commands, if it has one.
    pub fn advance(&mut self, spool: &Spool, law_m_s: Option<f64>, pace: SpoolPace, elapsed_s: f64) {
        let Some(goal) = self.goal.filter(|_| elapsed_s > 0.0) else { return };
        let last_m = if law_m_s > Some(0.0) { spool.capacity_m } else { spool.min_length_m };
        let may_go_back = matches!(goal.law, Some(SpoolLaw::VirtualMass { .. })) && law_m_s < Some(0.0);
        let left_m = self.end_m().filter(|_| !may_go_back).unwrap_or(last_m) - self.length_m;
        // A lower acceleration limit from `pace` must never make the ramp overshoot its end.
        let needed_m_s2 = self.speed_m_s.powi(2) / (2.0 * left_m.abs());
        let max_change_m_s =
            pace.accel_m_s2.max(needed_m_s2).min(ACCEL_SHARE * spool.max_accel_m_s2) * elapsed_s;
        // The speed from which whole steps of braking end exactly at the goal.
        let stoppable_m_s = (max_change_m_s.powi(2) / 4.0 + 2.0 * max_change_m_s * left_m.abs() / elapsed_s)
            .sqrt()
            - max_change_m_s / 2.0;
        let allowed_m_s = law_m_s.map_or(goal.speed_m_s, |law_m_s| law_m_s.abs().min(goal.speed_m_s));
        let cruise_m_s = allowed_m_s * if left_m > 0.0 { pace.pay_out_share } else { 1.0 };
        let wanted_m_s = cruise_m_s.min(stoppable_m_s).min(left_m.abs() / elapsed_s).copysign(left_m);
        let change_m_s = (wanted_m_s - self.speed_m_s).clamp(-max_change_m_s, max_change_m_s);
        self.speed_m_s += change_m_s;
        (self.accel_m_s2, self.cycle_s) = (change_m_s / elapsed_s, elapsed_s);
        self.length_m += self.speed_m_s * elapsed_s;
    }

    /// How far the drive was behind the ramp when it reported.
    pub fn behind_m(&self, reported_m: Stamped<f64>, clock_s: f64) -> f64 {
        self.length_m - self.speed_m_s * (clock_s - reported_m.at_s).max(0.0) - reported_m.value
    }

    pub fn has_arrived(&self, reported_m: f64) -> bool {
        self.end_m()
            .is_some_and(|end_m| (end_m - reported_m).abs() < ARRIVED_M && self.speed_m_s.abs() < 1e-6)
    }

    pub fn target(&self, spool: &Spool, reported_m: Stamped<f64>, clock_s: f64) -> Option<SpoolTarget> {
        let goal = self.goal?;
        let catch_up_m_s = self.behind_m(reported_m, clock_s) / CATCH_UP_S;
        let speed_m_s = (self.speed_m_s + catch_up_m_s).abs().max(FINAL_SPEED_M_S).min(spool.max_speed_m_s);
        let left_m = self.end_m().map_or(f64::INFINITY, |end_m| (end_m - self.length_m).abs());
        let ahead_m = (self.speed_m_s * (LEAD_S + self.cycle_s)).clamp(-left_m, left_m);
        let max_lead_m = MAX_LEAD_S * goal.speed_m_s.max(self.speed_m_s.abs());
        let length_m = (self.length_m + ahead_m)
            .clamp(spool.min_length_m.min(reported_m.value), spool.capacity_m.max(reported_m.value))
            .clamp(reported_m.value - max_lead_m, reported_m.value + max_lead_m);
        Some(SpoolTarget { length_m, speed_m_s })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Bench;

    #[test]
    fn the_ramp_is_a_trapezoid_that_ends_at_the_goal() {
        let spool = Bench::reference().spool;
        let mut ramp = SpoolRamp {
            goal: Some(SpoolMove { length_m: 1.0, speed_m_s: 0.0157, law: None }),
            ..SpoolRamp::at_rest(0.92)
        };
        let mut t_s = 0.0_f64;
        while !ramp.has_arrived(ramp.length_m) {
            ramp.advance(&spool, None, SpoolPace::FULL, 0.01);
            t_s += 0.01;
            assert!(
                ramp.length_m < 1.000_001
                    && ramp.speed_m_s <= 0.0157
                    && ramp.accel_m_s2.abs() < 0.008_001
                    && t_s < 9.0
            );
        }
        assert!((t_s - (0.08 / 0.0157 + 0.0157 / 0.008)).abs() < 0.05, "{t_s}");
    }

    #[test]
    fn a_pace_that_turns_gentle_at_speed_still_ends_at_the_goal() {
        let spool = Bench::reference().spool;
        let mut ramp = SpoolRamp {
            goal: Some(SpoolMove { length_m: 1.0, speed_m_s: 0.02, law: None }),
            ..SpoolRamp::at_rest(0.9)
        };
        for cycle in 0..3000 {
            let accel_m_s2 = if cycle < 300 { f64::INFINITY } else { 4e-4 };
            ramp.advance(&spool, None, SpoolPace { accel_m_s2, ..SpoolPace::FULL }, 0.01);
            assert!(ramp.length_m < 1.0 + ARRIVED_M, "{ramp:?}");
        }
        assert!(ramp.has_arrived(ramp.length_m), "{ramp:?}");
    }

    #[test]
    fn a_stalled_spool_is_never_led_by_more_than_a_fifth_of_a_second() {
        let spool = Bench::reference().spool;
        let mut ramp = SpoolRamp {
            goal: Some(SpoolMove { length_m: 1.0, speed_m_s: 0.01, law: None }),
            ..SpoolRamp::at_rest(0.92)
        };
        (0..500).for_each(|_| ramp.advance(&spool, None, SpoolPace::FULL, 0.01));
        let target = ramp.target(&spool, Stamped { at_s: 5.0, value: 0.92 }, 5.0).unwrap();
        assert!((target.length_m - 0.922).abs() < 1e-12);
    }
}
