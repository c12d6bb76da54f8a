//! The spool's drum and guide: where the tether leaves them, and the load on the cell behind them.

use super::space::Vec3;
use crate::settings::BuiltBench;

const WRAP_DEG: f64 = 90.0;

#[derive(Debug, Clone)]
pub struct Spool {
    /// The anchor's position when the tether has the bench file's length.
    anchor_m: Vec3,
    anchor_length_m: f64,
    /// How far the anchor rises for each metre paid out.
    rise: f64,
    /// The capstan ratio e^(μθ).
    grip: f64,
    range_m: [f64; 2],
    length_m: f64,
    /// The length paid out in the last step, which is negative when reeling in.
    paid_out_m: f64,
    load_n: f64,
}

impl Spool {
    pub fn new(built: &BuiltBench, length_m: f64) -> Self {
        let (spool, effects) = (&built.spool, &built.twin.spool);
        Self {
            anchor_m: Vec3::above(built.tether.anchor_m.into(), built.tether.height_m),
            anchor_length_m: built.tether.length_m,
            rise: if effects.traverse { spool.helix_pitch_m / spool.turn_length_m() } else { 0.0 },
            grip: (effects.friction * effects.wrap_deg.unwrap_or(WRAP_DEG).to_radians()).exp(),
            range_m: [spool.min_length_m.min(length_m), spool.capacity_m.max(length_m)],
            length_m,
            paid_out_m: 0.0,
            load_n: 0.0,
        }
    }

    /// Turns the spool to a free length, stopping when it is full or empty.
    pub fn turn_to(&mut self, length_m: f64) {
        let length_m = length_m.max(self.range_m[0]).min(self.range_m[1]);
        self.paid_out_m = length_m - self.length_m;
        self.length_m = length_m;
    }

    pub fn length_m(&self) -> f64 {
        self.length_m
    }

    /// The anchor's current position, in the lab frame.
    pub fn anchor_m(&self) -> Vec3 {
        self.anchor_m + Vec3::new(0.0, 0.0, self.rise * (self.length_m - self.anchor_length_m))
    }

    /// Starts with the same tension on both sides of the guide.
    pub fn preload(&mut self, tension_n: f64) {
        self.load_n = tension_n;
    }

    /// Updates the cell's load from the free tether's tension, with capstan friction at the guide. The guide
    /// sticks while the spool is still.
    pub fn update_load(&mut self, tension_n: f64) {
        let (least_n, most_n) = (tension_n / self.grip, tension_n * self.grip);
        self.load_n = if self.paid_out_m > 0.0 {
            least_n
        } else if self.paid_out_m < 0.0 {
            most_n
        } else {
            self.load_n.max(least_n).min(most_n)
        };
    }

    pub fn load_n(&self) -> f64 {
        self.load_n
    }
}
