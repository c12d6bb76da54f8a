//! The reduced twin, which is simple enough to fit: a point mass on a lagging table, and a damped spring that
//! sags. The cost of a step does not depend on the twin's settings.

use super::Input;
use crate::settings::{Bench, CameraMount, Flatness};
use crate::signals::{GRAVITY_M_S2, Stamped, Vec2, behind_play};

/// The phase through which the floater's oscillation on the tether advances in one step. Its frequency is
/// then accurate to 0.01%.
const TURN_RAD: f64 = 0.04;
const STEP_RANGE_S: [f64; 2] = [0.000_25, 0.004];
/// The speed below which friction fades out, which keeps the model smooth.
const CREEP_M_S: f64 = 1e-4;
/// The lowest density that a bench file allows.
const LIGHTEST_KG_M3: f64 = 1e-6;

/// The floater's initial state in a window: `[x_m, y_m, vx_m_s, vy_m_s]`.
pub type Launch = [f64; 4];

/// The twin's mechanics, either full or reduced.
pub trait Mechanism {
    fn step_s(&self) -> f64;
    fn step(&mut self, input: &Input);
    /// The outputs `[x_m, y_m, tension_n]`, as ideal sensors would show them.
    fn scene(&self) -> [f64; 3];
}

/// The bench parameters that the reduced twin and its sensors need.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Physics {
    pub axial_rigidity_n: f64,
    pub length_m: f64,
    pub damping_ratio: f64,
    pub mass_kg: f64,
    pub lag_s: f64,
    pub camera_delay_s: f64,
    pub load_delay_s: f64,
    pub level_offset_deg: [f64; 2],
    /// What the load cell reads without a load.
    pub load_zero_n: f64,
    /// The tether's density. Only its square is used, so that a fit may pass through zero.
    pub density_kg_m3: f64,
    pub anchor_m: [f64; 2],
    pub gain: [[f64; 2]; 2],
    /// The legs' backlash. A negative value has the opposite effect, so that a fit may pass through zero.
    pub backlash_deg: f64,
    pub flatness: Flatness,
    pub drag_per_s: f64,
    pub friction: f64,
    /// The marker's height, which causes parallax. It is zero for a camera that tilts with the table.
    pub marker_height_m: f64,
    area_m2: f64,
    /// The distance from the floater's centre to the tether's attachment, which turns to face the anchor.
    tie_m: f64,
    reach_m: [f64; 2],
}

impl Physics {
    /// The parameters that the controller believes. [`Bench::describing`] gives those of a twin.
    pub fn of(bench: &Bench) -> Self {
        let Bench { table, floater, tether, .. } = bench;
        Self {
            axial_rigidity_n: tether.axial_rigidity_n(),
            length_m: tether.length_m,
            damping_ratio: tether.damping_ratio,
            mass_kg: floater.mass_kg,
            lag_s: table.lag_s,
            camera_delay_s: bench.camera.model.delay_s,
            load_delay_s: bench.load_cell.model.delay_s,
            level_offset_deg: table.level_offset_deg,
            load_zero_n: 0.0,
            anchor_m: tether.anchor_m,
            tie_m: Vec2::from(bench.twin.floater.attachment_m).norm(),
            density_kg_m3: tether.density_kg_m3,
            area_m2: tether.area_m2(),
            gain: table.gain,
            backlash_deg: table.backlash_deg,
            flatness: table.flatness,
            drag_per_s: floater.drag_per_s,
            friction: floater.friction,
            marker_height_m: bench.camera.model.lever_m(),
            reach_m: bench.reach_m().into(),
        }
    }

    /// Writes these parameters into a bench.
    pub fn describe(&self, bench: &mut Bench) {
        let Bench { table, floater, tether, camera, load_cell, .. } = bench;
        if self.axial_rigidity_n != tether.axial_rigidity_n() {
            tether.youngs_modulus_pa = self.axial_rigidity_n / self.area_m2;
        }
        tether.length_m = self.length_m;
        tether.damping_ratio = self.damping_ratio;
        tether.density_kg_m3 = self.density_kg_m3.max(LIGHTEST_KG_M3);
        tether.anchor_m = self.anchor_m;
        floater.mass_kg = self.mass_kg;
        floater.drag_per_s = self.drag_per_s;
        floater.friction = self.friction;
        table.lag_s = self.lag_s;
        table.level_offset_deg = self.level_offset_deg;
        table.gain = self.gain;
        table.backlash_deg = self.backlash_deg;
        table.flatness = self.flatness;
        load_cell.model.delay_s = self.load_delay_s;
        camera.model.delay_s = self.camera_delay_s;
        if self.marker_height_m != camera.model.lever_m() {
            (camera.model.fixed_to, camera.model.marker_height_m) = (CameraMount::Lab, self.marker_height_m);
        }
    }

    pub fn without_delays(self) -> Self {
        Self { camera_delay_s: 0.0, load_delay_s: 0.0, ..self }
    }

    /// How long before a sample's arrival the model must start, to cover the sensors' delays.
    pub fn lead_s(&self) -> f64 {
        self.camera_delay_s.max(self.load_delay_s).clamp(0.0, 0.5) + 0.02
    }

    /// The time after which the table's initial state no longer matters.
    pub fn memory_s(&self) -> f64 {
        (6.0 * self.lag_s).clamp(0.3, 60.0)
    }

    pub fn step_s(&self, paid_out_m: f64) -> f64 {
        (TURN_RAD / self.ring_rad_s(self.length_m + paid_out_m)).clamp(STEP_RANGE_S[0], STEP_RANGE_S[1])
    }

    /// The tether's stretch with the floater at this position, and the unit vector away from the anchor.
    pub fn stretch_m(&self, [x_m, y_m]: [f64; 2], paid_out_m: f64) -> (f64, [f64; 2]) {
        let [along_m, across_m] = [x_m - self.anchor_m[0], y_m - self.anchor_m[1]];
        let distance_m = (along_m * along_m + across_m * across_m).sqrt().max(1e-9);
        (distance_m - self.tie_m - self.length_m - paid_out_m, [along_m / distance_m, across_m / distance_m])
    }

    pub fn is_near_a_rail(&self, position_m: Vec2) -> bool {
        const MARGIN_M: f64 = 0.003;
        (0..2).any(|axis| position_m[axis].abs() > self.reach_m[axis] - MARGIN_M)
    }

    /// The peak tension on the taut tether for each m/s of sudden change in the floater's speed.
    pub fn impedance_n_s_m(&self) -> f64 {
        self.mass_kg * self.ring_rad_s(self.length_m)
    }

    /// The tension error that a forecast may make because of the tether's sag, given the loads around that
    /// time. While slack is being taken up, the tension depends on exactly how the thread hangs and lies,
    /// which no bench file describes.
    pub fn unknown_tension_n(&self, loads: &[Stamped<f64>]) -> f64 {
        let sag_n = self.sag_n3(self.length_m).cbrt();
        let is_taken_up =
            loads.iter().any(|load| (sag_n..4.0 * sag_n).contains(&(load.value - self.load_zero_n)));
        if is_taken_up { sag_n } else { 0.0 }
    }

    /// The cube of the tension at which the length lost to sag equals the elastic stretch.
    fn sag_n3(&self, length_m: f64) -> f64 {
        let weight_n = self.density_kg_m3 * self.area_m2 * length_m * GRAVITY_M_S2;
        self.axial_rigidity_n * weight_n.powi(2) / 24.0
    }

    fn ring_rad_s(&self, length_m: f64) -> f64 {
        (self.axial_rigidity_n / (length_m * self.mass_kg)).sqrt()
    }

    /// The tension that solves stretch = T / k − w²L³ / 24T². The second term is the length lost to sag.
    fn tension_n(&self, stretch_m: f64, length_m: f64) -> f64 {
        let hooke_n = self.axial_rigidity_n / length_m * stretch_m;
        let sag_n3 = self.sag_n3(length_m);
        // Newton's method converges from this upper bound on the root.
        let mut tension_n = hooke_n.max(0.0) + sag_n3.cbrt().min((sag_n3 / hooke_n.abs()).sqrt());
        for _ in 0..3 {
            tension_n -= (tension_n * tension_n * (tension_n - hooke_n) - sag_n3)
                / (tension_n * (3.0 * tension_n - 2.0 * hooke_n));
        }
        tension_n
    }
}

#[derive(Debug, Clone)]
pub struct Reduced {
    physics: Physics,
    tethered: bool,
    step_s: f64,
    lag_rad_s: f64,
    lag_decay: f64,
    retardation_s: f64,
    paid_out_m: f64,
    acceleration_m_s2: [f64; 2],
    tension_n: f64,
    pub position_m: [f64; 2],
    pub velocity_m_s: [f64; 2],
    /// The floater's acceleration due to the tilt alone.
    downhill_m_s2: [f64; 2],
    /// The legs' angles after the lag, including the level offset. `held_rad` is the same after the backlash.
    lagged_rad: [f64; 2],
    held_rad: [f64; 2],
    /// The rate of change of `lagged_rad`.
    pub tilt_rate_rad_s: [f64; 2],
}

impl Reduced {
    /// Creates the model with the table settled at `input`. [`Self::after`] sets the step size.
    pub fn at_rest(physics: &Physics, tethered: bool, input: &Input) -> Self {
        let legs_rad = [0, 1].map(|axis| input.legs_rad[axis] + physics.level_offset_deg[axis].to_radians());
        Self {
            physics: *physics,
            tethered,
            step_s: 0.0,
            lag_rad_s: 2.0 / physics.lag_s.max(1e-6),
            lag_decay: 1.0,
            retardation_s: 2.0 * physics.damping_ratio / physics.ring_rad_s(physics.length_m),
            paid_out_m: input.paid_out_m,
            acceleration_m_s2: [0.0; 2],
            tension_n: 0.0,
            position_m: [0.0; 2],
            velocity_m_s: [0.0; 2],
            downhill_m_s2: [0.0; 2],
            lagged_rad: legs_rad,
            held_rad: legs_rad,
            tilt_rate_rad_s: [0.0; 2],
        }
    }

    /// Advances only the table through `inputs`, in steps of `step_s`. The floater's state is set later, by
    /// [`Self::launched`].
    pub fn after(mut self, step_s: f64, inputs: &[Input]) -> Self {
        (self.step_s, self.lag_decay) = (step_s, (-self.lag_rad_s * step_s).exp());
        self.paid_out_m = inputs.last().map_or(self.paid_out_m, |input| input.paid_out_m);
        inputs.iter().for_each(|input| self.turn_table(input.legs_rad));
        self
    }

    pub fn launched(&self, [x_m, y_m, vx_m_s, vy_m_s]: Launch) -> Self {
        let mut reduced = Self { position_m: [x_m, y_m], velocity_m_s: [vx_m_s, vy_m_s], ..self.clone() };
        reduced.find_forces(0.0);
        reduced
    }

    pub fn free_length_m(&self) -> f64 {
        self.physics.length_m + self.paid_out_m
    }

    /// Each leg's position within its backlash, measured from the middle.
    pub fn play_rad(&self) -> [f64; 2] {
        [self.lagged_rad[0] - self.held_rad[0], self.lagged_rad[1] - self.held_rad[1]]
    }

    /// Roll and pitch of the table top, from true level.
    pub fn tilt_rad(&self) -> [f64; 2] {
        let (play_rad, side) = (self.play_rad(), self.physics.backlash_deg.signum());
        let [roll_rad, pitch_rad] =
            [self.lagged_rad[0] - side * play_rad[0], self.lagged_rad[1] - side * play_rad[1]];
        let [of_roll, of_pitch] = self.physics.gain;
        [of_roll[0] * roll_rad + of_roll[1] * pitch_rad, of_pitch[0] * roll_rad + of_pitch[1] * pitch_rad]
    }

    /// Advances the table by the exact step of a critically damped lag, followed by the backlash.
    fn turn_table(&mut self, legs_rad: [f64; 2]) {
        let half_play_rad = self.physics.backlash_deg.abs().to_radians() / 2.0;
        for axis in [0, 1] {
            let driven_rad = legs_rad[axis] + self.physics.level_offset_deg[axis].to_radians();
            let (error_rad, rate_rad_s) = (self.lagged_rad[axis] - driven_rad, self.tilt_rate_rad_s[axis]);
            let drift_rad = (rate_rad_s + self.lag_rad_s * error_rad) * self.step_s;
            self.lagged_rad[axis] = driven_rad + (error_rad + drift_rad) * self.lag_decay;
            self.tilt_rate_rad_s[axis] = (rate_rad_s - self.lag_rad_s * drift_rad) * self.lag_decay;
            self.held_rad[axis] = behind_play(self.held_rad[axis], self.lagged_rad[axis], half_play_rad);
        }
    }

    fn find_forces(&mut self, pay_out_m_s: f64) {
        let physics = &self.physics;
        let [vx_m_s, vy_m_s] = self.velocity_m_s;
        let (mut stretch_m, [along, across]) = physics.stretch_m(self.position_m, self.paid_out_m);
        if stretch_m > 0.0 {
            // Damping fades in with the stretch, because a discontinuity at contact would stall a fit.
            let viscous_m = self.retardation_s * (vx_m_s * along + vy_m_s * across - pay_out_m_s);
            stretch_m += viscous_m.max(-stretch_m).min(3.0 * stretch_m);
        }
        self.tension_n = if self.tethered { physics.tension_n(stretch_m, self.free_length_m()) } else { 0.0 };
        let pull_m_s2 = self.tension_n / physics.mass_kg;
        let speed_m_s = (vx_m_s * vx_m_s + vy_m_s * vy_m_s + CREEP_M_S * CREEP_M_S).sqrt();
        let drag_per_s =
            (physics.friction * GRAVITY_M_S2 / speed_m_s).min(1.0 / self.step_s) + physics.drag_per_s;
        let [roll_rad, pitch_rad] = self.tilt_rad();
        self.downhill_m_s2 =
            [GRAVITY_M_S2 * pitch_rad.sin(), -GRAVITY_M_S2 * roll_rad.sin() * pitch_rad.cos()];
        let uneven_m_s2 = physics.flatness.acceleration_m_s2(self.position_m);
        self.acceleration_m_s2 = [
            self.downhill_m_s2[0] + uneven_m_s2[0] - pull_m_s2 * along - drag_per_s * vx_m_s,
            self.downhill_m_s2[1] + uneven_m_s2[1] - pull_m_s2 * across - drag_per_s * vy_m_s,
        ];
    }

    /// The first half of a velocity Verlet step. The velocity is provisional until the new forces are known.
    fn glide(&mut self, axis: usize) {
        let gain_m_s = self.acceleration_m_s2[axis] * self.step_s;
        self.position_m[axis] += (self.velocity_m_s[axis] + gain_m_s / 2.0) * self.step_s;
        self.velocity_m_s[axis] += gain_m_s;
        if self.position_m[axis].abs() > self.physics.reach_m[axis] {
            self.position_m[axis] = self.physics.reach_m[axis].copysign(self.position_m[axis]);
            self.velocity_m_s[axis] = 0.0;
        }
    }
}

impl Mechanism for Reduced {
    fn step_s(&self) -> f64 {
        self.step_s
    }

    fn step(&mut self, input: &Input) {
        let before_m_s2 = self.acceleration_m_s2;
        self.glide(0);
        self.glide(1);
        self.turn_table(input.legs_rad);
        let pay_out_m_s = (input.paid_out_m - self.paid_out_m) / self.step_s;
        self.paid_out_m = input.paid_out_m;
        self.find_forces(pay_out_m_s);
        self.velocity_m_s[0] += (self.acceleration_m_s2[0] - before_m_s2[0]) * self.step_s / 2.0;
        self.velocity_m_s[1] += (self.acceleration_m_s2[1] - before_m_s2[1]) * self.step_s / 2.0;
    }

    fn scene(&self) -> [f64; 3] {
        let seen_m = |axis: usize| {
            self.position_m[axis] + self.physics.marker_height_m / GRAVITY_M_S2 * self.downhill_m_s2[axis]
        };
        [seen_m(0), seen_m(1), self.tension_n]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held_at(pitch_deg: f64, physics: &Physics, launch: Launch, steps: usize) -> Vec<[f64; 3]> {
        let input = Input { legs_rad: [0.0, pitch_deg.to_radians()], paid_out_m: 0.0 };
        let mut reduced = Reduced::at_rest(physics, true, &input).after(0.004, &[input]).launched(launch);
        let step = |_| {
            reduced.step(&input);
            reduced.scene()
        };
        (0..steps).map(step).collect()
    }

    fn ideal() -> Physics {
        Physics { damping_ratio: 0.0, friction: 0.0, density_kg_m3: 1e-6, ..Physics::of(&Bench::reference()) }
    }

    #[test]
    fn a_degree_slides_the_floater_85_6_mm_in_a_second() {
        assert!((held_at(1.0, &ideal(), [0.0; 4], 250)[249][0] - 0.085_604).abs() < 1e-6);
    }

    #[test]
    fn the_ring_follows_the_damped_oscillator() {
        let (ring_rad_s, ratio) = (83.198_f64.sqrt(), 0.02);
        let physics = Physics { damping_ratio: ratio, ..ideal() };
        let scenes = held_at(0.467_25, &physics, [0.16 + 0.12 / 83.198, 0.0, 0.0, 0.0], 750);
        for (index, [x_m, ..]) in scenes.into_iter().enumerate() {
            let phase_rad = ring_rad_s * 0.004 * (index + 1) as f64;
            let turn_rad = phase_rad * (1.0 - ratio * ratio).sqrt();
            let exact_n =
                0.08 + 0.04 * (-ratio * phase_rad).exp() * (turn_rad.cos() + ratio * turn_rad.sin());
            assert!(((x_m - 0.16) * 83.198 - exact_n).abs() < 1e-4, "step {index}");
        }
    }

    #[test]
    fn the_tension_solves_the_hanging_tether_from_slack_to_taut() {
        let physics = Physics::of(&Bench::reference());
        for tension_n in [0.0003, 0.002, 0.008, 0.02, 0.08, 1.5] {
            let sag_m =
                (3.0964e-5 * GRAVITY_M_S2).powi(2) * 1.16_f64.powi(3) / (24.0 * tension_n * tension_n);
            let stretch_m = tension_n * 1.16 / physics.axial_rigidity_n - sag_m;
            assert!((physics.tension_n(stretch_m, 1.16) / tension_n - 1.0).abs() < 1e-3, "{tension_n}");
        }
    }
}
