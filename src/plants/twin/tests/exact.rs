//! Cases with a closed-form answer, on the reference bench without damping or friction.

use std::f64::consts::PI;

use super::*;
use crate::plants::twin::space::Vec3;
use crate::plants::twin::tether::{Fibre, Obstacles, Surroundings};
use crate::settings::Material;
use crate::signals::GRAVITY_M_S2;

#[test]
fn a_free_floater_slides_as_gravity_says() {
    let mut bench = lossless();
    bench.tether.attached = false;
    bench.table.lag_s = 0.0;
    let mut physics = OpenLoop::new(&bench, &Start::default());
    physics.legs = Tilt::from_degrees([0.0, 1.0]);
    assert_within(0.5, "free slide, mm", 1e3 * physics.run(1.0).pose.x_m, 85.60);
}

#[test]
fn a_steady_pull_stretches_the_tether_by_hookes_law() {
    let mut bench = lossless();
    // Damping only brings it to rest.
    bench.tether.damping_ratio = 0.5;
    let mut physics = OpenLoop::new(&bench, &pulled_start(0.02));
    let stretch_m = physics.run(6.0).pose.x_m - TAUT_X_M;
    assert_within(1.0, "static pull, N", physics.mechanics.tension_n(), 0.08);
    assert_within(1.0, "static stretch, mm", 1e3 * stretch_m, 0.9616);
}

/// The frequency, and the share of the amplitude that is left after 10 s.
fn ring(bench: &Bench) -> (f64, f64) {
    let x_m = TAUT_X_M + 0.12 * LENGTH_M / bench.tether.axial_rigidity_n();
    let mut physics =
        OpenLoop::new(bench, &Start { position_m: [x_m, 0.0], pitch_deg: PULL_DEG, ..Start::default() });
    let tensions_n = physics.tensions_n(10.0);
    let last_n = &tensions_n[tensions_n.len() * 93 / 100..];
    (frequency_rad_s(&tensions_n, 0.08, bench.twin.step_s), (highest(last_n) - lowest(last_n)) / 0.08)
}

#[test]
fn the_taut_ring_keeps_its_pitch_and_its_amplitude() {
    let (ring_rad_s, kept) = ring(&lossless());
    assert_within(0.5, "taut ring, rad/s", ring_rad_s, 9.108);
    println!("amplitude kept: {:.2}%", 100.0 * kept);
    assert!((0.97..=1.01).contains(&kept), "{kept}");
}

#[test]
fn a_weightless_zylon_tether_rings_faster() {
    let mut bench = lossless();
    bench.tether.make_of(Material::Zylon);
    bench.tether.density_kg_m3 = 1e-6;
    let (ring_rad_s, kept) = ring(&bench);
    assert_within(1.0, "weightless Zylon ring, rad/s", ring_rad_s, 68.41);
    assert!((0.97..=1.01).contains(&kept), "{kept}");
}

/// The peak tension, and the speed at which the floater leaves.
fn snap(bench: &Bench) -> (f64, f64) {
    let mut physics = OpenLoop::coasting(bench, [0.14, 0.0], [0.1, 0.0]);
    (highest(&physics.tensions_n(0.7)), -physics.mechanics.state().velocity_m_s.x)
}

#[test]
fn a_snap_peaks_as_on_a_spring_and_adds_no_speed() {
    let (peak_n, leaving_m_s) = snap(&lossless());
    assert_within(2.0, "snap peak, N", peak_n, 0.912);
    assert_within(2.0, "speed after the snap, m/s", leaving_m_s, 0.1);
    assert!(leaving_m_s <= 0.1, "{leaving_m_s}");
}

#[test]
fn the_tether_sags_as_a_parabola() {
    let mut physics = OpenLoop::new(&lossless(), &pulled_start(0.08));
    physics.run(1.0);
    let heights_m: Vec<_> = physics.tether().shape_m().iter().map(|node_m| node_m.z).collect();
    assert_within(3.0, "sag, mm", 1e3 * (0.03 - lowest(&heights_m)), 0.639);
}

#[test]
fn the_floater_swings_sideways_as_a_pendulum() {
    let start = Start { velocity_m_s: [0.0, 0.002], ..pulled_start(0.08) };
    let y_m = OpenLoop::new(&lossless(), &start).trace(50.0, |physics| physics.position_m().y);
    assert_within(1.0, "sideways swing, rad/s", frequency_rad_s(&y_m, 0.0, 0.001), 0.2625);
}

#[test]
fn a_plucked_tether_sounds_its_fundamental() {
    let mut bench = lossless();
    bench.twin.step_s = 1e-4;
    let mut physics = OpenLoop::new(&bench, &pulled_start(0.08));
    physics.tether().strike(|along| Vec3::new(0.0, 0.02 * (PI * along).sin(), 0.0));
    let y_m = physics.trace(0.5, |physics| physics.tether().shape_m()[17].y);
    assert_within(2.0, "plucked tether, Hz", frequency_rad_s(&y_m, 0.0, 1e-4) / TAU, 21.89);
}

#[test]
fn a_hanging_rope_weighs_its_free_length_as_it_is_paid_out_and_reeled_in() {
    let rope = Fibre { axial_rigidity_n: 1e5, line_density_kg_m: 0.1, retardation_s: 0.0 };
    let gravity_m_s2 = Vec3::new(0.0, 0.0, -GRAVITY_M_S2);
    let around =
        Surroundings { anchor_m: Vec3::ZERO, tip_m: None, gravity_m_s2, obstacles: Obstacles::default() };
    let mut length_m = 0.5;
    let mut tether = Tether::straight(rope, length_m, 10, Vec3::ZERO, Vec3::new(0.0, 0.0, -length_m));
    let (mut worst, mut node_counts) = (1.0_f64, vec![]);
    // Far enough out that the segments are merged in pairs on the way.
    let mut speed_m_s = 0.0;
    for cruise_m_s in [0.2_f64, -0.2] {
        for step in 0..10_000 {
            speed_m_s += (cruise_m_s - speed_m_s).clamp(-0.002, 0.002);
            length_m += speed_m_s * 0.001;
            tether.wind_to(length_m, 0.001);
            tether.step(0.001, &around);
            let share = tether.anchor_force_n(gravity_m_s2).norm() / (0.1 * length_m * GRAVITY_M_S2);
            // The first steps bring the rope up to speed.
            if step > 250 && (share - 1.0).abs() > (worst - 1.0).abs() {
                worst = share;
            }
            node_counts.push(tether.shape_m().len() as f64);
        }
    }
    assert_within(2.0, "hanging rope, worst tension ÷ weight", worst, 1.0);
    assert_eq!(highest(&node_counts), 41.0, "four times the segments, at most");
    assert!(node_counts[node_counts.len() - 1] < 10.0, "nodes are removed again");
}

#[test]
fn a_finer_step_or_tether_changes_the_answers_by_under_one_percent() {
    let (ring_rad_s, peak_n) = (ring(&lossless()).0, snap(&lossless()).0);
    for (step_s, segments) in [(0.0005, 35), (0.001, 70), (0.001, 350)] {
        let mut finer = lossless();
        (finer.twin.step_s, finer.twin.segments) = (step_s, segments);
        let name = format!("{step_s} s, {segments} segments");
        assert_within(1.0, &format!("ring at {name}"), ring(&finer).0, ring_rad_s);
        assert_within(1.0, &format!("snap at {name}"), snap(&finer).0, peak_n);
    }
}
