//! Whether the floater is docked, from the camera alone.

use crate::settings::{Bench, Dock, Probe};
use crate::signals::{Pose, Stamped, Vec2};

/// The time constant of the low-pass filter on the tip's position.
const SMOOTHING_S: f64 = 0.1;
/// How long the tip must stay in the latch to count as docked. A tip that only bounces off the apex leaves
/// sooner.
const STAYED_S: f64 = 0.3;
/// How far outside the latch a latched tip may appear, in addition to the camera's noise.
const GIVE_M: f64 = 5e-4;

/// The observer that tracks the probe's tip and detects docking.
#[derive(Debug)]
pub struct DockingObserver {
    dock: Dock,
    probe: Probe,
    allowance_m: f64,
    /// The tip's filtered position, relative to its seat.
    tip_m: Option<Stamped<Vec2>>,
    near_since_s: Option<f64>,
    is_docked: bool,
}

impl DockingObserver {
    /// The observer for this bench, or `None` if it has no dock.
    pub fn of(bench: &Bench) -> Option<Self> {
        let (dock, probe) = bench.dock.zip(bench.floater.probe)?;
        let camera = &bench.camera.model;
        let allowance_m = GIVE_M + camera.noise_m + camera.yaw_noise_deg.to_radians() * probe.length_m;
        Some(Self { dock, probe, allowance_m, tip_m: None, near_since_s: None, is_docked: false })
    }

    pub fn observe(&mut self, Stamped { at_s, value: pose }: Stamped<Pose>) {
        let seen_m = self.probe.tip_m(pose) - self.dock.seat_m(&self.probe);
        let tip_m = self.tip_m.map_or(seen_m, |last| {
            seen_m.lerp(&last.value, (-(at_s - last.at_s).max(0.0) / SMOOTHING_S).exp())
        });
        self.tip_m = Some(Stamped { at_s, value: tip_m });
        let past_latch_m = tip_m.norm() - self.dock.latch_distance_m;
        self.near_since_s = (past_latch_m < self.allowance_m).then(|| self.near_since_s.unwrap_or(at_s));
        self.is_docked = self.near_since_s.is_some_and(|since_s| at_s - since_s >= STAYED_S)
            && (self.is_docked || past_latch_m < 0.0);
    }

    /// Forgets the tip, because the camera no longer shows it.
    pub fn lose(&mut self) {
        (self.tip_m, self.near_since_s, self.is_docked) = (None, None, false);
    }

    /// Whether the floater is docked, or `None` without a pose.
    pub fn is_docked(&self) -> Option<bool> {
        self.tip_m.map(|_| self.is_docked)
    }

    pub fn distance_m(&self) -> Option<f64> {
        self.tip_m.map(|tip_m| tip_m.value.norm())
    }
}
