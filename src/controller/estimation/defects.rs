//! The modelled imperfections of the bench, which act on the floater or on its measured position.

use crate::settings::{Bench, Flatness};
use crate::signals::{GRAVITY_M_S2, Vec2};

/// The table top's flatness error, the air drag, and the marker's parallax under a camera that is fixed to
/// the lab.
#[derive(Debug, Clone, Copy)]
pub struct Defects {
    /// The flatness error, or `None` for a flat top.
    flatness: Option<Flatness>,
    drag_per_s: f64,
    marker_lever_m: f64,
}

impl Defects {
    pub fn of(bench: &Bench) -> Self {
        Self {
            flatness: Some(bench.table.flatness).filter(|top| !top.is_flat()),
            drag_per_s: bench.floater.drag_per_s,
            marker_lever_m: bench.camera.model.lever_m(),
        }
    }

    /// The floater's acceleration from the top's local slope and from air drag.
    pub fn acceleration_m_s2(&self, position_m: Vec2, velocity_m_s: Vec2) -> Vec2 {
        let downhill_m_s2 = self.flatness.map_or([0.0; 2], |top| top.acceleration_m_s2(position_m.into()));
        Vec2::from(downhill_m_s2) - velocity_m_s * self.drag_per_s
    }

    /// The rate of change of [`Self::acceleration_m_s2`], which is needed to compensate for the table's lag.
    pub fn jerk_m_s3(&self, position_m: Vec2, velocity_m_s: Vec2, acceleration_m_s2: Vec2) -> Vec2 {
        const STEP_S: f64 = 0.01;
        let later_m_s2 = self
            .acceleration_m_s2(position_m + velocity_m_s * STEP_S, velocity_m_s + acceleration_m_s2 * STEP_S);
        (later_m_s2 - self.acceleration_m_s2(position_m, velocity_m_s)) / STEP_S
    }

    /// The camera's parallax error at the tilt that gives the acceleration `table_m_s2`.
    pub fn parallax_m(&self, table_m_s2: Vec2) -> Vec2 {
        table_m_s2 * (self.marker_lever_m / GRAVITY_M_S2)
    }
}

/// The largest tilt in radians, and the fraction of the legs' rate limit, that the table top can reach in
/// every direction without the legs or the top passing a limit.
pub fn usable_tilt(bench: &Bench) -> (f64, f64) {
    let table = &bench.table;
    let [[a, b], [c, d]] = table.gain;
    let least_gain = ((a + d).hypot(b - c) - (a - d).hypot(b + c)).abs() / 2.0;
    // Backlash compensation may send both legs further out, by as much as their backlash.
    let legs_deg = table.max_tilt_deg - table.backlash_deg * std::f64::consts::SQRT_2;
    ((legs_deg * least_gain).min(table.max_tilt_deg).to_radians(), least_gain.min(1.0))
}
