//! The solver, the contact and the hulls, against closed forms and the published experiment.

use std::f64::consts::{PI, SQRT_2};

use nalgebra::vector;

use super::flight::{Flight, Sample, fly};
use super::hull::Hull;
use super::mesh::{Mesh, Vec3};
use super::plan::Plan;
use super::settings::{BoxPart, CylinderPart, DEFAULTS, ThrowSettings};
use super::target::Target;

fn published(change: impl FnOnce(&mut ThrowSettings)) -> ThrowSettings {
    let mut settings = toml::from_str(DEFAULTS).unwrap();
    change(&mut settings);
    settings
}

/// The flight, and where the nodes were at its end.
fn throw(settings: ThrowSettings) -> (Flight, Vec<Vec3>) {
    let mut last_m = Vec::new();
    let flight = fly(&Plan::new(settings).unwrap(), |_, positions_m| last_m = positions_m.to_vec()).unwrap();
    assert_eq!(flight.warnings, [""; 0]);
    (flight, last_m)
}

fn end(flight: &Flight) -> &Sample {
    flight.samples.last().unwrap()
}

fn block(size_m: [f64; 3]) -> BoxPart {
    BoxPart { size_m, centre_m: [0.0; 3], rotation_deg: [0.0; 3] }
}

/// A flat net of four meshes a side, whose masses fly straight ahead.
fn small_flat(change: impl FnOnce(&mut ThrowSettings)) -> ThrowSettings {
    published(|settings| {
        (settings.net.side_m, settings.net.stowed_scale, settings.net.angle_deg) = (0.32, 1.0, 0.0);
        change(settings);
    })
}

#[track_caller]
fn assert_near(value: f64, expected: f64, share: f64) {
    assert!(
        (value - expected).abs() <= share * expected.abs(),
        "{value} is not within {share} of {expected}"
    );
}

#[test]
fn the_published_net_has_its_mass_and_nodes() {
    for (inner_nodes, nodes) in [(0, 125), (2, 585), (8, 1945), (20, 4673)] {
        let net = published(|settings| settings.net.inner_nodes = inner_nodes).net;
        let mesh = Mesh::new(&net);
        assert_eq!((mesh.nodes.len(), net.nodes()), (nodes, nodes));
        assert_near(mesh.mass_kg(), 0.13028, 0.001);
    }
}

#[test]
fn the_published_throw_keeps_its_momentum_and_opens_on_time() {
    for inner_nodes in [0, 2] {
        let (flight, _) = throw(published(|settings| settings.net.inner_nodes = inner_nodes));
        let (samples, launch) = (&flight.samples, flight.samples[0]);
        assert_near(launch.momentum_n_s.z, 0.19576, 0.005);
        assert_near(launch.energy_j, 0.1944, 0.005);
        assert_near(end(&flight).travel_m / 1.2, 1.5027, 0.005);
        for sample in samples {
            assert!((sample.momentum_n_s - launch.momentum_n_s).norm() < 1e-8 * launch.momentum_n_s.z);
            assert!((0.757..1.001).contains(&(sample.energy_j / launch.energy_j)), "{sample:?}");
        }
        let moves_s = samples.iter().find(|sample| sample.centre_moved_m > 0.001).unwrap().t_s;
        assert_near(moves_s, 0.46, 0.03 / 0.46);
        let widest = samples.iter().max_by(|a, b| a.mouth_m2.total_cmp(&b.mouth_m2)).unwrap();
        assert_near(widest.mouth_m2, 1.0, 0.02);
        assert!(widest.t_s >= 0.842);
    }
}

#[test]
fn a_newton_on_each_mass_stretches_the_corner_thread_and_the_perimeter() {
    // The second net has no centre knot.
    for (side_m, inner_nodes) in [(0.8, 0), (0.4, 2)] {
        let (flight, _) = throw(small_flat(|settings| {
            settings.duration_s = 0.6;
            (settings.net.side_m, settings.net.inner_nodes) = (side_m, inner_nodes);
            (settings.net.speed_m_s, settings.net.corner_pull_n) = (0.0, 1.0);
        }));
        let radii_m: Vec<_> = flight.samples.iter().map(|sample| (sample.mouth_m2 / 2.0).sqrt()).collect();
        let pulled_m = radii_m[60..].iter().sum::<f64>() / radii_m[60..].len() as f64;
        assert_near(radii_m[0], side_m / SQRT_2 + 0.14142, 1e-9);
        assert_near(pulled_m - radii_m[0], (0.14142 + side_m / 2.0) / 800.0, 0.02);
    }
}

#[test]
fn residual_gravity_adds_momentum_and_residual_rotation_turns_it() {
    let (falling, _) = throw(small_flat(|settings| settings.residual.gravity_m_s2 = [0.0, -0.1, 0.0]));
    let mass_kg = Mesh::new(&small_flat(|_| ()).net).mass_kg();
    assert_near(end(&falling).momentum_n_s.y, -0.1 * mass_kg * 1.2, 1e-9);
    let (turning, _) = throw(small_flat(|settings| settings.residual.rotation_deg_s = [5.0, 0.0, 0.0]));
    let momentum_n_s = end(&turning).momentum_n_s;
    assert_near(momentum_n_s.y.atan2(momentum_n_s.z).to_degrees(), 2.0 * 5.0 * 1.2, 1e-4);
}

#[test]
fn hulls_have_the_measures_of_their_shapes() {
    // A pyramid on a square of side 2 and of height 3, with points inside it and in its base.
    let base =
        (0..25).map(|index| vector![f64::from(index % 5) / 2.0 - 1.0, f64::from(index / 5) / 2.0 - 1.0, 0.0]);
    let pyramid = Hull::of(&base.clone().chain([Vec3::z() * 3.0, Vec3::z()]).collect::<Vec<_>>());
    assert_near(pyramid.volume_m3, 4.0, 1e-7);
    assert_near(pyramid.area_m2, 4.0 + 4.0 * 10_f64.sqrt(), 1e-7);
    assert!((pyramid.centroid_m - Vec3::z() * 0.75).norm() < 1e-7);
    assert_near(pyramid.clearance_m, 2.25 / 10_f64.sqrt(), 1e-7);

    let flat = Hull::of(&base.collect::<Vec<_>>());
    assert!(flat.volume_m3 < 1e-7 && flat.centroid_m.norm() < 1e-7);
    assert_near(flat.area_m2, 8.0, 1e-7);

    let can = CylinderPart {
        diameter_m: 2.0,
        length_m: 5.0,
        centre_m: [1.0, 0.0, 0.0],
        rotation_deg: [20.0, 30.0, 40.0],
    };
    let settings = published(|settings| {
        (settings.target.cylinders, settings.target.spin_deg_s) = (vec![can], [0.0, 0.0, 45.0]);
    });
    let cylinder = Target::new(&settings.target).unwrap().hull(2.0);
    assert_near(cylinder.volume_m3, 5.0 * PI, 2e-4);
    assert_near(cylinder.area_m2, 12.0 * PI, 2e-4);
    assert_near(cylinder.clearance_m, 1.0, 2e-4);
    assert!((cylinder.centroid_m - vector![0.0, 1.0, 1.3]).norm() < 1e-7);
}

#[test]
fn capture_quality_is_as_worked_by_hand() {
    let hull = |size_m, x_m| {
        let settings = published(|settings| {
            (settings.target.boxes, settings.target.position_m) = (vec![block(size_m)], [x_m, 0.0, 0.0]);
        });
        Target::new(&settings.target).unwrap().hull(0.0)
    };
    let cube = hull([1.0; 3], 0.0);
    assert!(cube.capture_quality(&cube) < 1e-7);
    assert_near(hull([2.0; 3], 0.0).capture_quality(&cube), 0.1 * 7.0 + 0.1 * 3.0, 1e-7);
    assert_near(hull([1.0; 3], 0.25).capture_quality(&cube), 0.8 * 0.25 / 0.5, 1e-7);
    let brick = hull([1.0, 2.0, 4.0], 3.0);
    assert_near(cube.capture_quality(&brick), 0.1 * 7.0 / 8.0 + 0.1 * 22.0 / 28.0 + 0.8 * 3.0 / 0.5, 1e-7);

    // The flat net without its corner threads has no volume and two sides, and is 1.3 m from the cube.
    let (flight, _) = throw(small_flat(|settings| {
        (settings.duration_s, settings.target.boxes) = (0.01, vec![block([0.2; 3])]);
    }));
    let expected = 0.1 + 0.1 * (0.24 - 2.0 * 0.32 * 0.32) / 0.24 + 0.8 * 1.3 / 0.1;
    assert_near(flight.samples[0].capture_quality.unwrap(), expected, 1e-7);
}

#[test]
fn a_point_is_pushed_out_of_a_cylinder_by_the_shortest_way() {
    // Its axis is along x.
    let can =
        CylinderPart { diameter_m: 2.0, length_m: 6.0, centre_m: [0.0; 3], rotation_deg: [0.0, 90.0, 0.0] };
    let target = Target::new(&published(|settings| settings.target.cylinders = vec![can]).target).unwrap();
    for (offset_m, distance_m, normal) in [
        ([0.0, 1.2, 1.6], 1.0, [0.0, 0.6, 0.8]),
        ([-2.9, 0.5, 0.0], -0.1, [-1.0, 0.0, 0.0]),
        ([1.0, 0.0, -0.5], -0.5, [0.0, 0.0, -1.0]),
        ([6.0, 5.0, 0.0], 5.0, [0.6, 0.8, 0.0]),
    ] {
        let found = target.proximity(&target.pose(0.0), Vec3::from(offset_m) + Vec3::z() * 1.3);
        assert_near(found.distance_m, distance_m, 1e-9);
        assert!((found.normal - Vec3::from(normal)).norm() < 1e-9);
    }
}

/// A net at rest, which a gravity of 10 m/s² along z presses on a wall just ahead of it.
fn on_a_wall(change: impl FnOnce(&mut ThrowSettings)) -> Flight {
    let settings = small_flat(|settings| {
        (settings.duration_s, settings.net.speed_m_s, settings.net.corner_radius_m) = (0.3, 0.0, 0.0015);
        (settings.target.boxes, settings.target.position_m) =
            (vec![block([2.0, 2.0, 0.2])], [0.0, 0.0, 0.101_501]);
        settings.residual.gravity_m_s2 = [0.0, 0.0, 10.0];
        change(settings);
    });
    throw(settings).0
}

#[test]
fn friction_holds_a_net_below_coulombs_limit_and_lets_it_slide_above() {
    assert!(end(&on_a_wall(|settings| settings.residual.gravity_m_s2[0] = 2.5)).travel_m < 1e-4);
    let sliding = on_a_wall(|settings| settings.residual.gravity_m_s2[0] = 5.0);
    assert_near(end(&sliding).travel_m, (5.0 - 0.3 * 10.0) * 0.3 * 0.3 / 2.0, 0.01);
}

#[test]
fn a_spinning_target_carries_a_net_round_with_it() {
    let carried = on_a_wall(|settings| {
        (settings.target.position_m[0], settings.target.spin_deg_s) = (-0.5, [0.0, 0.0, 10.0]);
    });
    let mass_kg = Mesh::new(&small_flat(|_| ()).net).mass_kg();
    let (angle_rad, speed_m_s) = (3_f64.to_radians(), 0.5 * 10_f64.to_radians());
    assert_near(end(&carried).momentum_n_s.y / mass_kg, speed_m_s * angle_rad.cos(), 0.01);
}

#[test]
fn a_thin_panel_slips_between_knots_and_is_caught_by_inner_nodes() {
    // It is 25 mm thick, and stands edge on between two columns of knots.
    let settings = |inner_nodes| {
        small_flat(|settings| {
            (settings.duration_s, settings.net.inner_nodes) = (0.4, inner_nodes);
            (settings.target.boxes, settings.target.position_m) =
                (vec![block([0.025, 0.25, 0.05])], [0.04, 0.0, 0.028]);
        })
    };
    let warnings = |inner_nodes| Plan::new(settings(inner_nodes)).unwrap().warnings;
    assert!(warnings(2)[0].contains("net.inner_nodes = 3 would catch it") && warnings(3).is_empty());
    let hindmost_m =
        |positions_m: &[Vec3]| positions_m.iter().map(|at_m| at_m.z).fold(f64::INFINITY, f64::min);

    let (coarse, positions_m) = throw(settings(0));
    assert!(coarse.first_contact_s.is_none() && hindmost_m(&positions_m) > 0.2);
    let (fine, positions_m) = throw(settings(3));
    assert!(hindmost_m(&positions_m) < 0.053, "{}", hindmost_m(&positions_m));
    assert!(end(&fine).momentum_n_s.z < 0.0, "{:?}", end(&fine));
}

#[test]
fn a_contact_that_is_too_soft_to_hold_is_warned_of() {
    let settings = small_flat(|settings| {
        (settings.duration_s, settings.target.stiffness_n_m) = (0.2, 10.0);
        (settings.target.boxes, settings.target.position_m) =
            (vec![block([1.0, 1.0, 0.01])], [0.0, 0.0, 0.05]);
    });
    let flight = fly(&Plan::new(settings).unwrap(), |_, _| ()).unwrap();
    assert!(flight.warnings[0].contains("raise target.stiffness_n_m"));
}
