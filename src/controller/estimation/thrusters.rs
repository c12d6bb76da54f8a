//! The controller's model of the floater's thrusters.

use crate::settings::Bench;

/// The longest despin. The yaw rate is limited to what the thrusters can stop in this time.
const LONGEST_DESPIN_S: f64 = 6.0;
/// The yaw loop's natural frequency, unless the bench calls for a lower one.
const YAW_LOOP_RAD_S: f64 = 2.0;
/// The most phase that the yaw loop may lose at that frequency to the delays and the thrusters' lag.
const DELAY_PHASE_RAD: f64 = 0.25;
/// The least ratio of a panel's natural frequency to the yaw loop's, since the loop does not model the panel.
const PANEL_SEPARATION: f64 = 10.0;

/// The thrusters' limits and lag, with the floater's mass and inertia.
#[derive(Debug, Clone, Copy)]
pub struct ThrusterModel {
    pub max_force_n: f64,
    pub max_torque_n_m: f64,
    pub lag_s: f64,
    pub period_s: f64,
    /// The mass. Like the inertia, it includes any panel as if that were rigid.
    pub mass_kg: f64,
    pub inertia_kg_m2: f64,
    pub max_yaw_rate_rad_s: f64,
    pub yaw_loop_rad_s: f64,
}

impl ThrusterModel {
    /// The model for this bench, or `None` if its floater has no thrusters.
    pub fn of(bench: &Bench) -> Option<Self> {
        let (floater, camera) = (&bench.floater, &bench.camera.model);
        let thrusters = floater.thrusters.as_ref()?;
        let (mut mass_kg, mut inertia_kg_m2) = (floater.mass_kg, floater.yaw_inertia_kg_m2());
        let delay_s = camera.delay_s + 0.5 / camera.rate_hz + bench.period_s() + thrusters.lag_s / 2.0;
        let mut yaw_loop_rad_s = YAW_LOOP_RAD_S.min(DELAY_PHASE_RAD / delay_s);
        if let Some(panel) = &floater.panel {
            let reduced_kg = mass_kg * panel.mass_kg / (mass_kg + panel.mass_kg);
            let arm_m = (floater.diameter_m + panel.length_m) / 2.0;
            mass_kg += panel.mass_kg;
            inertia_kg_m2 += panel.inertia_kg_m2() + reduced_kg * arm_m.powi(2);
            let swing_rad_s = (panel.hinge_n_m_rad / (4.0 * panel.inertia_kg_m2())).sqrt();
            yaw_loop_rad_s = yaw_loop_rad_s.min(swing_rad_s / PANEL_SEPARATION);
        }
        let stoppable_rad_s = LONGEST_DESPIN_S * thrusters.max_torque_n_m / inertia_kg_m2;
        Some(Self {
            max_force_n: thrusters.max_force_n,
            max_torque_n_m: thrusters.max_torque_n_m,
            lag_s: thrusters.lag_s,
            period_s: bench.period_s(),
            mass_kg,
            inertia_kg_m2,
            max_yaw_rate_rad_s: bench.limits.yaw_rate_deg_s.to_radians().min(stoppable_rad_s),
            yaw_loop_rad_s,
        })
    }

    pub fn max_accel_m_s2(&self) -> f64 {
        self.max_force_n / self.mass_kg
    }

    pub fn max_accel_rad_s2(&self) -> f64 {
        self.max_torque_n_m / self.inertia_kg_m2
    }
}
