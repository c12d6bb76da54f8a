//! Each mechanical effect, against its closed form.

use std::f64::consts::{E, FRAC_PI_2, PI};

use super::*;
use crate::signals::GRAVITY_M_S2;

fn detached(twin_keys: &str) -> Bench {
    let mut bench = with_twin(twin_keys);
    bench.tether.attached = false;
    bench
}

#[test]
fn the_table_lags_as_a_critically_damped_system() {
    let mut physics = OpenLoop::new(&detached(""), &Start::default());
    physics.legs = Tilt::from_degrees([1.0, 0.0]);
    // 1 − (1 + ωt) e^(−ωt), at t = lag.
    assert_within(0.01, "roll", physics.run(0.2).tilt.roll_rad.to_degrees(), 1.0 - 3.0 / (E * E));
}

#[test]
fn backlash_swallows_half_its_play_on_the_way_out_and_all_of_it_on_the_way_back() {
    let mut physics = OpenLoop::new(&detached("table.backlash_deg = 0.1"), &Start::default());
    for (leg_deg, table_deg) in [(0.3, 0.25), (0.21, 0.25), (0.1, 0.15)] {
        physics.legs = Tilt::from_degrees([0.0, leg_deg]);
        assert_within(0.01, "pitch", physics.run(2.0).tilt.pitch_rad.to_degrees(), table_deg);
    }
}

#[test]
fn the_gain_turns_the_legs_angles_into_the_tops() {
    let mut physics = OpenLoop::new(&detached("table.gain = [[0.9, 0.1], [0.0, 0.8]]"), &Start::default());
    physics.legs = Tilt::from_degrees([0.02, 0.05]);
    let tilt = physics.run(2.0).tilt;
    assert_within(0.01, "roll", tilt.roll_rad.to_degrees(), 0.023);
    assert_within(0.01, "pitch", tilt.pitch_rad.to_degrees(), 0.04);
}

#[test]
fn a_dish_swings_the_floater_and_drag_slows_it_exponentially() {
    let mut physics = OpenLoop::coasting(&detached("table.flatness.dish_m = 1e-4"), [0.1, 0.0], [0.0, 0.0]);
    let rad_s = (2.0 * GRAVITY_M_S2 * 1e-4 / 0.09).sqrt();
    assert_within(0.01, "x", physics.run(5.0).pose.x_m, 0.1 * (5.0 * rad_s).cos());
    let mut physics = OpenLoop::coasting(&detached("floater.drag_per_s = 0.5"), [0.0, 0.0], [0.1, 0.0]);
    assert_within(0.01, "speed", physics.run(2.0).velocity_m_s.x, 0.1 / E);
}

#[test]
fn bearing_friction_stops_a_floater_and_holds_it_on_a_slight_slope() {
    let mut bench = detached("");
    bench.floater.friction = 0.01;
    let mut physics = OpenLoop::coasting(&bench, [0.0, 0.0], [0.1, 0.0]);
    let stopped_m = physics.run(2.0).pose.x_m;
    assert_within(0.1, "v² / 2μg", stopped_m, 0.1 * 0.1 / (2.0 * 0.01 * GRAVITY_M_S2));
    physics.legs = Tilt::from_degrees([0.0, 0.5]);
    assert_eq!(physics.run(2.0).pose.x_m, stopped_m);
}

#[test]
fn a_rail_returns_the_floater_as_a_damped_spring_that_never_pulls() {
    let mut bench = detached("table.rail_damping_ratio = 0.1");
    bench.twin.step_s = 1e-4;
    let leaving_m_s = OpenLoop::coasting(&bench, [0.0, 0.16], [0.0, 0.1]).run(0.5).velocity_m_s.y;
    // Contact ends when the force, not the depth, comes back to zero.
    let damped = (1.0_f64 - 0.1 * 0.1).sqrt();
    let restitution = (-0.1 / damped * (PI - 2.0 * 0.1_f64.asin())).exp();
    assert_within(0.5, "rebound", -leaving_m_s, 0.1 * restitution);
}

#[test]
fn a_rough_rail_sets_a_glancing_floater_rolling() {
    let state = OpenLoop::coasting(&detached("table.rail_friction = 1.0"), [0.0, 0.16], [0.06, 0.1]).run(0.5);
    // A uniform disc keeps two thirds of its speed.
    assert_within(0.1, "speed", state.velocity_m_s.x, 0.04);
    assert_within(0.1, "spin", state.yaw_rate_rad_s, 0.04 / 0.0325);
}

#[test]
fn a_tether_tied_off_centre_makes_the_floater_a_yaw_pendulum() {
    let bench = with_twin("floater = { attachment_m = [-0.02, 0], inertia_kg_m2 = 0.001 }");
    let mut start = Start { yaw_deg: 1.0, ..pulled_start(0.08) };
    start.position_m[0] += 0.02;
    let yaws_rad =
        OpenLoop::new(&bench, &start).trace(30.0, |physics| physics.mechanics.state().pose.yaw_rad);
    let exact_rad_s = (0.08 * 0.02 * (1.0 + 0.02 / LENGTH_M) / 0.001_f64).sqrt();
    assert_within(0.5, "yaw", frequency_rad_s(&yaws_rad, 0.0, 0.001), exact_rad_s);
}

#[test]
fn the_ring_decays_at_its_damping_ratio() {
    let mut bench = lossless();
    bench.tether.damping_ratio = 0.02;
    let x_m = OpenLoop::new(&bench, &pulled_start(0.1)).trace(10.0, |physics| physics.position_m().x);
    let swing_m = |first: usize| highest(&x_m[first..first + 690]) - lowest(&x_m[first..first + 690]);
    // Ten periods of 690 steps apart.
    assert_within(2.0, "damping ratio", (swing_m(500) / swing_m(7400)).ln() / (10.0 * TAU), 0.02);
}

#[test]
fn an_anchor_that_stays_in_the_lab_stretches_the_tether_as_the_top_swings_away() {
    let physics = OpenLoop::new(&with_twin("table.pivot_depth_m = 0.1"), &pulled_start(0.08));
    let (sin, cos) = PULL_DEG.to_radians().sin_cos();
    let x_m = TAUT_X_M + 0.08 / STIFFNESS_N_M;
    let span_m = (1.0 + x_m * cos + 0.13 * sin).hypot(0.13 * cos - x_m * sin - 0.13);
    assert_within(0.2, "tension", physics.mechanics.tension_n(), STIFFNESS_N_M * (span_m - LENGTH_M));
}

#[test]
fn a_slack_tether_starts_at_rest_hanging_as_a_catenary() {
    let mut bench = lossless();
    bench.tether.height_m = 1.0;
    let mut physics = OpenLoop::new(&bench, &Start::default());
    // 2a sinh(1 / 2a) = 1.16 m gives a = 0.5222 m. The ends' tension is w a cosh(1 / 2a).
    let exact_n = LINE_DENSITY_KG_M * GRAVITY_M_S2 * 0.5222 * (0.5 / 0.5222_f64).cosh();
    let tensions_n = physics.tensions_n(0.5);
    assert_within(0.5, "most", highest(&tensions_n), exact_n);
    assert_within(0.5, "least", lowest(&tensions_n), exact_n);
}

#[test]
fn a_slack_tether_lies_on_the_table_and_hangs_over_its_edge() {
    let mut physics = OpenLoop::new(&lossless(), &Start::default());
    let before_m = physics.tether().shape_m();
    physics.run(0.5);
    let shape_m = physics.tether().shape_m();
    let over_table_m: Vec<_> =
        shape_m.iter().filter(|node_m| node_m.x > -0.31).map(|node_m| node_m.z).collect();
    assert!(lowest(&over_table_m).abs() < 1e-4, "{over_table_m:?}");
    assert!(shape_m.iter().any(|node_m| node_m.z < -0.1));
    assert!(shape_m.iter().zip(before_m).all(|(now_m, before_m)| (*now_m - before_m).norm() < 1e-3));
}

#[test]
fn friction_keeps_a_cut_tether_on_the_table() {
    let lowest_m = |friction: f64| {
        let mut bench = with_twin(&format!("tether.friction = {friction:?}"));
        // About 0.15 m hangs from each side of the gap, and pulls on 0.55 m that lies on the table.
        (bench.tether.anchor_m, bench.tether.height_m, bench.tether.length_m) = ([-0.5, 0.0], 0.0, 0.85);
        let mut physics = OpenLoop::coasting(&bench, [0.25, 0.0], [0.0, 0.0]);
        physics.mechanics.cut_tether();
        physics.run(3.0);
        lowest(&physics.tether().shape_m().iter().map(|node_m| node_m.z).collect::<Vec<_>>())
    };
    assert!(lowest_m(0.5) > -0.15);
    assert!(lowest_m(0.0) < -0.3);
}

#[test]
fn a_spinning_floater_winds_the_tether_on_its_body_and_is_turned_back() {
    let bench = with_twin(
        "segments = 200\nfloater = { attachment_m = [-0.0325, 0], height_m = 0.06, inertia_kg_m2 = 0.05 }",
    );
    let mut start = pulled_start(0.08);
    start.position_m[0] += 0.0325;
    let mut physics = OpenLoop::new(&bench, &start);
    physics.mechanics.assembly.floater_mut().yaw_rate_rad_s = 0.5;
    let watched = physics.trace(14.0, |physics| {
        let centre_m = physics.position_m();
        let radii_m: Vec<_> =
            physics.tether().shape_m().iter().map(|at_m| (at_m.in_plane() - centre_m).norm()).collect();
        (physics.mechanics.state().pose.yaw_rad, lowest(&radii_m))
    });
    let (yaws_rad, nearest_m): (Vec<_>, Vec<_>) = watched.into_iter().unzip();
    assert!(lowest(&nearest_m) > 0.0320, "{}", lowest(&nearest_m));
    // Its spin's energy lifts it up the slope by r (1 + yaw − π/2). Without a body it would spin on.
    let spin_j = 0.05 * 0.5 * 0.5 / 2.0;
    assert_within(5.0, "furthest yaw", highest(&yaws_rad), spin_j / (0.08 * 0.0325) - 1.0 + FRAC_PI_2);
}

#[test]
fn the_tether_bends_round_the_pole() {
    let mut bench = with_twin("segments = 100\ntether.pole_radius_m = 0.05");
    (bench.tether.anchor_m, bench.tether.length_m) = ([0.05, 0.0], 0.2);
    bench.tether.damping_ratio = 0.3;
    // The pole's centre is at (0.1, 0). The floater slides along the far rail and round behind it.
    let start = Start { position_m: [0.05, 0.16], roll_deg: -0.3, pitch_deg: 1.0, ..Start::default() };
    let nearest_m = OpenLoop::new(&bench, &start).trace(2.0, |physics| {
        let from_pole_m =
            |at_m: &crate::plants::twin::space::Vec3| (at_m.in_plane() - Vec2::new(0.1, 0.0)).norm();
        lowest(&physics.tether().shape_m()[..90].iter().map(from_pole_m).collect::<Vec<_>>())
    });
    assert_within(1.0, "nearest approach", lowest(&nearest_m), 0.05);
}

#[test]
fn the_guide_scales_the_load_by_the_capstan_ratio_and_sticks_when_still() {
    let mut bench = with_twin("spool = { friction = 0.2, wrap_deg = 180 }");
    bench.tether.damping_ratio = 0.5;
    let mut physics = OpenLoop::new(&bench, &pulled_start(0.08));
    for (speed_m_s, exponent) in [(0.002, -0.2 * PI), (0.0, -0.2 * PI), (-0.002, 0.2 * PI)] {
        // A gentle stop, since a jerk would drag the tether over the guide.
        let mut now_m_s = physics.mechanics.state().velocity_m_s.x;
        physics.trace(4.0, |physics| {
            now_m_s += (speed_m_s - now_m_s).clamp(-1e-6, 1e-6);
            physics.length_m += now_m_s * 0.001;
        });
        physics.trace(2.0, |physics| physics.length_m += speed_m_s * 0.001);
        assert_within(2.0, "load", physics.mechanics.load_n(), 0.08 * exponent.exp());
    }
}

#[test]
fn the_tension_does_not_jump_as_the_spool_adds_and_removes_nodes() {
    let mut bench = lossless();
    bench.tether.damping_ratio = 0.02;
    let mut physics = OpenLoop::new(&bench, &pulled_start(0.08));
    let mut time_s = 0.0_f64;
    let watched = physics.trace(30.0, |physics| {
        time_s += 0.001;
        physics.length_m = LENGTH_M + 0.05 * (1.0 - (TAU * time_s / 30.0).cos());
        (physics.mechanics.tension_n(), physics.tether().shape_m().len() as f64)
    });
    let (tensions_n, nodes): (Vec<_>, Vec<_>) = watched.into_iter().unzip();
    assert_eq!((highest(&nodes), nodes[nodes.len() - 1]), (39.0, 36.0));
    let jumps_n: Vec<_> = tensions_n.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    assert!(highest(&jumps_n) < 0.005 * 0.08, "{}", highest(&jumps_n));
}

#[test]
fn the_anchor_climbs_the_helix() {
    let mut physics = OpenLoop::new(&with_twin("spool.traverse = true"), &Start::default());
    // Half a turn of √((2π 0.15)² + 0.02²) m.
    physics.trace(5.0, |physics| physics.length_m += 0.942_69 / 2.0 / 5000.0);
    assert_within(0.1, "height", physics.tether().shape_m().last().unwrap().z, 0.03 + 0.01);
}
