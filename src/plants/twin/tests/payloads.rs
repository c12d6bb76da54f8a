//! Docking, slosh, links, impact and the panel against their closed forms.

use super::*;
use crate::settings::{Settings, Sources, load};
use crate::signals::{PayloadTruth, PlantKind};

const STEP_S: f64 = 0.001;
const THRUSTERS: &str = "floater.thrusters={max_force_n=0.1, max_torque_n_m=0.001}";
const TANK: &str = "floater.slosh={radius_m=0.025, depth_m=0.025, damping_ratio=0}";
const PROBE: &str = "floater.probe={length_m=0.06, tip_radius_m=0.003}";
const CONE: &str = "dock={apex_m=[0.11, 0], half_angle_deg=30, half_width_m=0.025, damping_ratio=0}";
const WALL: &str = "dock={apex_m=[0.064, 0.05], half_angle_deg=90, half_width_m=0.1, damping_ratio=0}";
const LINK: &str = "link=[{between=['floater', 'b'], length_m=0.2}]";

/// A lossless bench without a tether and with its rails far away, and then these keys.
pub(super) fn settings(keys: &[&str]) -> Settings {
    let plain =
        ["floater.friction=0", "tether.damping_ratio=0", "tether.attached=false", "table.size_m=[20, 20]"];
    let overrides = plain.iter().chain(keys).map(|key| (*key).to_owned()).collect();
    load(&Sources { overrides, ..Sources::default() }, PlantKind::Twin).unwrap().settings
}

fn scene(keys: &[&str]) -> OpenLoop {
    let Settings { bench, scenario } = settings(keys);
    OpenLoop::new(&bench, &scenario.start)
}

fn body(name: &str, mass_kg: f64, [x_m, y_m]: [f64; 2], more: &str) -> String {
    format!("{{name='{name}', mass_kg={mass_kg}, diameter_m=0.065, position_m=[{x_m}, {y_m}]{more}}}")
}

impl OpenLoop {
    fn watch<T>(&mut self, duration_s: f64, read: impl Fn(PayloadTruth) -> T) -> Vec<T> {
        self.trace(duration_s, |physics| read(physics.mechanics.payloads().unwrap()))
    }

    fn payloads_after(&mut self, duration_s: f64) -> PayloadTruth {
        self.run(duration_s);
        self.mechanics.payloads().unwrap()
    }
}

/// The strongest frequency within 10% of `near_rad_s`, under a Hann window.
fn peak_rad_s(samples: &[f64], near_rad_s: f64) -> f64 {
    let level = mean(samples);
    let strength = |rad_s: &f64| {
        let terms = samples.iter().enumerate().step_by(20).map(|(index, sample)| {
            let window = 1.0 - (TAU * index as f64 / samples.len() as f64).cos();
            let (sin, cos) = (rad_s * index as f64 * STEP_S).sin_cos();
            Vec2::new(cos, sin) * window * (sample - level)
        });
        terms.sum::<Vec2>().norm()
    };
    let candidates = (-1000..1000).map(|step| near_rad_s * (1.0 + f64::from(step) * 1e-4));
    candidates.map(|rad_s| (strength(&rad_s), rad_s)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

#[test]
fn thrust_is_limited_lags_and_turns_with_the_floater() {
    let mut physics = scene(&[THRUSTERS, "floater.thrusters.lag_s=0.2", "start.yaw_deg=90"]);
    physics.mechanics.command_thrust(Vec2::new(3.0, 4.0), 0.0);
    let velocity_m_s = physics.run(1.0).velocity_m_s;
    let speed_m_s = 0.1 * (1.0 - 0.2 * (1.0 - (-5_f64).exp()));
    assert!((velocity_m_s - Vec2::new(-0.8, 0.6) * speed_m_s).norm() < 1e-5, "{velocity_m_s}");

    let mut physics = scene(&[THRUSTERS]);
    physics.mechanics.command_thrust(Vec2::zeros(), -1.0);
    assert_within(0.1, "spin-up", physics.run(1.0).yaw_rate_rad_s, -0.001 / 5.281_25e-4);
    physics.mechanics.command_thrust(Vec2::new(f64::NAN, 0.0), 1.0);
    assert_eq!(physics.payloads_after(0.01).torque_n_m, 0.0);
}

#[test]
fn a_flat_wall_gives_the_springs_peak_and_half_period() {
    let forces_n = scene(&[PROBE, WALL, "start.velocity_m_s=[0.02, 0]"]).watch(0.2, |truth| truth.contact_n);
    let pressed_n = Vec::from_iter(forces_n.into_iter().filter(|force_n| *force_n > 0.0));
    // At both ends the force changes by k v h in a step.
    let ends = (pressed_n[0] + pressed_n[pressed_n.len() - 1]) / (2000.0 * 0.02 * STEP_S);
    assert_within(1.0, "peak on a wall", highest(&pressed_n), 0.8944);
    assert_within(1.0, "time on a wall", (pressed_n.len() as f64 - 1.0 + ends) * STEP_S, 0.070_25);
}

#[test]
fn a_damped_wall_gives_its_restitution_wherever_in_a_step_the_tip_lands() {
    for shift in 0..5 {
        let start = format!("start={{position_m=[{}, 0], velocity_m_s=[0.02, 0]}}", f64::from(shift) * 4e-6);
        let after = scene(&[PROBE, WALL, "dock.damping_ratio=0.3", &start]).run(0.2);
        assert_within(1.0, "restitution", -after.velocity_m_s.x / 0.02, 0.4510);
    }
}

#[test]
fn one_hit_on_the_cone_deflects_and_turns_the_floater() {
    let after = scene(&[PROBE, CONE, "start={position_m=[0.017, 0.015], velocity_m_s=[0.02, 0]}"]).run(0.15);
    assert_within(1.0, "vx after a hit", after.velocity_m_s.x, 0.018_36);
    assert_within(1.0, "vy after a hit", after.velocity_m_s.y, -0.002_834);
    assert_within(1.0, "spin after a hit", after.yaw_rate_rad_s, -0.3219);
}

#[test]
fn the_tip_slides_in_against_friction_or_jams() {
    let on_the_wall = |friction: &str| {
        let start = "start={position_m=[0.009359, 0.02], pitch_deg=0.5}";
        scene(&[PROBE, CONE, "dock.damping_ratio=0.3", "floater.inertia_kg_m2=1000", start, friction])
    };
    let mut sliding = on_the_wall("dock.friction=0.3");
    let [early_m_s, late_m_s] = [0.5; 2].map(|duration_s| sliding.run(duration_s).velocity_m_s.norm());
    assert_within(1.0, "sliding in", (late_m_s - early_m_s) / 0.5, 0.061_28);
    assert!(on_the_wall("dock.friction=1.65").run(2.0).velocity_m_s.norm() > 0.005);
    assert!(on_the_wall("dock.friction=1.8").run(2.0).velocity_m_s.norm() < 1e-6);
}

#[test]
fn the_latch_holds_a_slow_tip_and_misses_a_fast_one() {
    let approach = |speed_m_s: f64| {
        scene(&[
            PROBE,
            CONE,
            THRUSTERS,
            "dock.damping_ratio=0.05",
            &format!("start.velocity_m_s=[{speed_m_s}, 0]"),
        ])
    };
    let mut slow = approach(0.02);
    assert!(slow.payloads_after(3.0).is_docked);
    slow.mechanics.command_thrust(Vec2::new(-0.1, 0.0), 0.001);
    let held = slow.run(5.0).pose;
    assert!(
        (held.position_m() - Vec2::new(0.044, 0.0)).norm() < 3e-4 && held.yaw_rad.abs() < 0.01,
        "{held:?}"
    );

    // This takes the tip's centre through the apex, and it must still come back.
    let after = approach(0.4).payloads_after(0.5);
    assert!(!after.is_docked && after.discs[0].velocity_m_s.x < -0.3, "{after:?}");
}

#[test]
fn the_liquid_has_the_textbooks_mode() {
    let slosh = settings(&[TANK]).bench.floater.slosh.unwrap();
    assert_within(0.1, "moving mass", slosh.moving_mass_kg(), 0.021_215);
    assert_within(0.1, "slosh stiffness", slosh.stiffness_n_m(), 14.570);
    let offsets_m = |mass: &str| {
        let mut physics = scene(&[TANK, THRUSTERS, mass]);
        physics.mechanics.command_thrust(Vec2::new(0.08, 0.0), 0.0);
        physics.watch(5.0, |truth| truth.slosh_m.x)
    };
    let (fixed_m, free_m) = (offsets_m("floater.mass_kg=1000"), offsets_m("floater.mass_kg=1"));
    assert_within(0.1, "fixed tank", frequency_rad_s(&fixed_m, mean(&fixed_m), STEP_S), 26.206);
    assert_within(0.2, "free tank", frequency_rad_s(&free_m, mean(&free_m), STEP_S), 26.489);
    assert_within(1.0, "slosh of a step", (highest(&free_m) - lowest(&free_m)) / 2.0, 0.1165e-3);
}

#[test]
fn tilt_neither_sloshes_nor_stretches_nor_bends() {
    let other = format!("body=[{}]", body("b", 0.5, [-0.2, 0.0], ""));
    let mut physics =
        scene(&[TANK, &other, LINK, "floater.panel={mass_kg=0.1, length_m=0.1, hinge_n_m_rad=0.01}"]);
    physics.legs = Tilt::from_degrees([1.0, -1.5]);
    for truth in physics.watch(3.0, |truth| truth) {
        assert!(
            truth.slosh_m.norm() < 1e-9 && truth.links_n[0] < 1e-9 && truth.panel_rad.abs() < 1e-9,
            "{truth:?}"
        );
    }
    assert!(physics.position_m().norm() > 1.0);
}

#[test]
fn slosh_and_the_taut_tether_share_two_modes() {
    let tether = "tether={attached=true, density_kg_m3=1}";
    let start = "start={position_m=[0.1614423, 0], pitch_deg=0.467249}";
    let offsets_m = scene(&[TANK, tether, start]).watch(20.0, |truth| truth.slosh_m.x);
    assert_within(0.5, "taut, slow mode", peak_rad_s(&offsets_m, 9.0), 9.108);
    assert_within(0.5, "taut, fast mode", peak_rad_s(&offsets_m, 26.0), 26.528);
}

#[test]
fn a_link_tows_and_snaps() {
    let other = format!("body=[{}]", body("b", 0.5, [-0.2, 0.0], ""));
    let mut towing = scene(&[THRUSTERS, &other, LINK]);
    towing.mechanics.command_thrust(Vec2::new(0.06, 0.0), 0.0);
    let tensions_n = towing.watch(10.0, |truth| truth.links_n[0]);
    assert_within(0.5, "tow", mean(&tensions_n), 0.02);
    assert_within(0.5, "ring in tow", frequency_rad_s(&tensions_n, 0.02, STEP_S), 38.05);
    let tensions_n =
        scene(&[&other, LINK, "start.velocity_m_s=[0.05, 0]"]).watch(0.2, |truth| truth.links_n[0]);
    assert_within(2.0, "snap of a link", highest(&tensions_n), 0.6341);
}

#[test]
fn three_taut_bodies_have_two_modes() {
    // Stretched as the tow will hold them, but for 10 µm in the first link.
    let others = format!(
        "body=[{}, {}]",
        body("b", 1.0, [-0.200_093, 0.0], ""),
        body("c", 1.0, [-0.400_134, 0.0], "")
    );
    let mut physics = scene(&[THRUSTERS, &others, LINK, "link[1]={between=['b', 'c'], length_m=0.2}"]);
    physics.mechanics.command_thrust(Vec2::new(0.06, 0.0), 0.0);
    let tensions_n = physics.watch(10.0, |truth| truth.links_n[0]);
    assert_within(0.5, "three, slow mode", peak_rad_s(&tensions_n, 22.0), 21.97);
    assert_within(0.5, "three, fast mode", peak_rad_s(&tensions_n, 38.0), 38.05);
}

/// The angles and tensions of a dumbbell that is let go at rest, at `angle_deg` from the radial.
fn libration(angle_deg: f64, duration_s: f64) -> (Vec<f64>, Vec<f64>) {
    let (sin, cos) = angle_deg.to_radians().sin_cos();
    let apart_m = 0.2 + 0.012 * cos * cos / 482.5;
    let other = format!("body=[{}]", body("b", 1.0, [apart_m * cos, apart_m * sin], ""));
    let mut physics = scene(&[&other, LINK, "link[0].damping_ratio=0.1"]);
    physics.mechanics.assembly.inputs.mean_motion_rad_s = 0.2;
    let read = |truth: PayloadTruth| {
        let span_m = truth.discs[1].pose.position_m() - truth.discs[0].pose.position_m();
        (span_m.y.atan2(span_m.x), truth.links_n[0])
    };
    physics.watch(duration_s, read).into_iter().unzip()
}

#[test]
fn a_dumbbell_librates() {
    let (angles_rad, tensions_n) = libration(0.5, 2.0 * 18.138);
    assert_within(0.5, "small libration", TAU / frequency_rad_s(&angles_rad, 0.0, STEP_S), 18.138);
    assert_within(0.5, "its tension", mean(&tensions_n), 0.012);
    let (angles_rad, tensions_n) = libration(30.0, 40.0);
    assert_within(1.0, "libration from 30°", TAU / frequency_rad_s(&angles_rad, 0.0, STEP_S), 19.465);
    assert_within(1.0, "its least tension", lowest(&tensions_n), 0.007);
    assert_within(1.0, "its most tension", highest(&tensions_n), 0.021_93);

    let [mut taut_deg, mut slack_deg] = [60.0, 70.0];
    while slack_deg - taut_deg > 0.01 {
        let angle_deg = f64::midpoint(taut_deg, slack_deg);
        *(if lowest(&libration(angle_deg, 8.0).1) > 0.0 { &mut taut_deg } else { &mut slack_deg }) =
            angle_deg;
    }
    assert_within(100.0 * 0.5 / 65.91, "first slack", slack_deg, 65.91);
}

#[test]
fn a_panel_swings_against_its_hub() {
    let mut physics =
        scene(&["floater.panel={mass_kg=0.1, length_m=0.1, hinge_n_m_rad=0.01}", "start.panel_deg=1"]);
    let (bends_rad, yaws_rad): (Vec<_>, Vec<_>) =
        physics.watch(5.0, |truth| (truth.panel_rad, truth.discs[0].pose.yaw_rad)).into_iter().unzip();
    assert_within(0.5, "panel", frequency_rad_s(&bends_rad, 0.0, STEP_S), 8.456);
    assert_within(0.5, "hub", highest(&yaws_rad) / (lowest(&bends_rad) - 1_f64.to_radians()), -0.3726);
}

#[test]
fn discs_rebound_by_their_restitution_and_spin_by_their_friction() {
    let hit = |other: String| {
        scene(&[&format!("body=[{other}]"), "start.velocity_m_s=[0.1, 0]"]).payloads_after(1.0).discs
    };
    let [first, second, ..] = hit(body("b", 0.5, [0.1, 0.0], "")).map(|disc| disc.velocity_m_s.x);
    assert_within(1.0, "striker", first, 0.04);
    assert_within(1.0, "struck", second, 0.12);
    assert_within(1.0, "energy lost", (0.01 - first * first - 0.5 * second * second) / 2.0, 0.0006);

    let [first, second, ..] = hit(body("b", 1.0, [0.1, 0.065 / 2_f64.sqrt()], ", friction=0.1"));
    assert_within(2.0, "glancing impulse", second.velocity_m_s.sum() / 2_f64.sqrt(), 0.063_64);
    assert_within(2.0, "striker's spin", first.yaw_rate_rad_s, 0.3916);
    assert_within(2.0, "struck's spin", second.yaw_rate_rad_s, 0.3916);
}

#[test]
fn discs_that_are_pressed_against_a_rail_stay_apart() {
    let others = format!("body=[{}, {}]", body("b", 0.2, [0.1, 0.0], ""), body("c", 2.0, [0.2, 0.0], ""));
    let mut physics = scene(&[&others, "table.size_m=[0.63, 0.4]", "start.pitch_deg=2"]);
    let rest = physics.payloads_after(30.0);
    for (disc, x_m) in rest.discs.iter().zip([0.1525, 0.2175, 0.2825]) {
        assert!((disc.pose.x_m - x_m).abs() < 3e-4 && disc.velocity_m_s.norm() < 0.005, "{disc:?}");
    }
    let contacts_n = physics.watch(2.0, |truth| truth.contact_n);
    assert_within(1.0, "the floater's weight downhill", mean(&contacts_n), 0.3424);
}
