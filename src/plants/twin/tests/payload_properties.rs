//! What random payloads must keep on a level table.

use proptest::prelude::*;

use super::payloads::settings;
use super::*;
use crate::settings::Settings;

prop_compose! {
    /// The keys of the body at `place` of four around the floater, which heads for it, and of its link if it has one.
    fn bodies(place: u32)(
        (mass_kg, diameter_m) in (0.1..5.0, 0.03..0.1),
        (restitution, friction) in (prop_oneof![Just(1.0), 0.0..1.0], prop_oneof![Just(0.0), 0.0..1.0]),
        (speed_m_s, aim_rad) in (0.05..0.2, -0.4..0.4),
        link in prop::option::of((0.15..0.2, prop_oneof![Just(0.0), 0.0..0.3])),
    ) -> (String, Option<String>) {
        let at = |length: f64, angle_rad: f64| [length * angle_rad.cos(), length * angle_rad.sin()];
        let bearing_rad = (f64::from(place) + 0.5) * TAU / 4.0;
        let (position_m, velocity_m_s) = (at(-0.15, bearing_rad), at(speed_m_s, bearing_rad + aim_rad));
        let body = format!(
            "{{name='b{place}', mass_kg={mass_kg}, diameter_m={diameter_m}, position_m={position_m:?}, \
             velocity_m_s={velocity_m_s:?}, restitution={restitution}, friction={friction}}}"
        );
        let link = link.map(|(length_m, damping)| {
            format!("{{between=['floater', 'b{place}'], length_m={length_m}, damping_ratio={damping}}}")
        });
        (body, link)
    }
}

prop_compose! {
    fn payloads()(
        bodies in (0..=4_u32).prop_flat_map(|count| Vec::from_iter((0..count).map(bodies))),
        slosh in prop::option::of((0.01..0.04, 0.005..0.08, prop_oneof![Just(0.0), 0.0..0.1])),
        panel in prop::option::of((0.02..0.5, 0.05..0.3, 0.001..0.1, prop_oneof![Just(0.0), 0.0..0.1])),
        (mass_kg, speed_m_s, spin_deg_s, bend_deg) in (0.5..5.0, 0.03..0.1, -30.0..30.0, -20.0..20.0),
    ) -> Vec<String> {
        let (bodies, links): (Vec<_>, Vec<_>) = bodies.into_iter().unzip();
        let mut keys = vec![
            format!("floater.mass_kg={mass_kg}"),
            format!("start={{velocity_m_s=[{speed_m_s}, 0], yaw_rate_deg_s={spin_deg_s}, panel_deg={bend_deg}}}"),
            format!("body=[{}]", bodies.join(", ")),
            format!("link=[{}]", Vec::from_iter(links.into_iter().flatten()).join(", ")),
        ];
        keys.extend(slosh.map(|(radius_m, depth_m, damping)| {
            format!("floater.slosh={{radius_m={radius_m}, depth_m={depth_m}, damping_ratio={damping}}}")
        }));
        keys.extend(panel.map(|(mass_kg, length_m, hinge, damping)| {
            format!("floater.panel={{mass_kg={mass_kg}, length_m={length_m}, hinge_n_m_rad={hinge}, damping_ratio={damping}}}")
        }));
        keys
    }
}

prop_compose! {
    fn docks()(offset_m in -0.03..0.03, angle_deg in 20.0..70.0, damping in 0.0..0.5, friction in 0.0..1.0) -> String {
        format!(
            "dock={{apex_m=[0.14, {offset_m}], half_angle_deg={angle_deg}, half_width_m=0.025, \
             damping_ratio={damping}, friction={friction}}}"
        )
    }
}

/// At `share` of a step that the solver accepts.
fn scene(keys: &[String], share: f64) -> OpenLoop {
    let Settings { mut bench, scenario } = settings(&Vec::from_iter(keys.iter().map(String::as_str)));
    while check_solver(&bench).is_err() {
        bench.twin.step_s /= 2.0;
    }
    bench.twin.step_s *= share;
    OpenLoop::new(&bench, &scenario.start)
}

/// Linear, and angular about the table's centre.
fn momentum(physics: &OpenLoop) -> (Vec2, f64) {
    physics.mechanics.assembly.bodies.iter().fold((Vec2::zeros(), 0.0), |(linear, angular), body| {
        let own_n_s = body.velocity_m_s * body.rigid.mass_kg;
        let spin_n_m_s = body.rigid.inertia_kg_m2 * body.yaw_rate_rad_s;
        (linear + own_n_s, angular + body.pose.position_m().perp(&own_n_s) + spin_n_m_s)
    })
}

fn energy_j(physics: &OpenLoop) -> f64 {
    let assembly = &physics.mechanics.assembly;
    let doubled_j = assembly.bodies.iter().map(|body| {
        body.rigid.mass_kg * body.velocity_m_s.norm_squared()
            + body.rigid.inertia_kg_m2 * body.yaw_rate_rad_s.powi(2)
    });
    doubled_j.sum::<f64>() / 2.0 + assembly.stored_energy_j()
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..crate::testing::seeded(super::properties::cases()) })]

    #[test]
    fn momentum_is_kept(keys in payloads()) {
        let mut physics = scene(&keys, 1.0);
        let (linear, angular) = momentum(&physics);
        physics.run(4.0);
        let after = momentum(&physics);
        prop_assert!((after.0 - linear).norm() < 1e-11, "{linear} became {}", after.0);
        // A disc has some 0.01 N m s. Parting two that are pressed together costs a little of it.
        prop_assert!((after.1 - angular).abs() < 5e-5, "{angular} became {}", after.1);
    }

    #[test]
    fn energy_never_grows(mut keys in payloads(), dock in prop::option::of(docks())) {
        keys.extend(dock.into_iter().chain(["floater.probe={length_m=0.06, tip_radius_m=0.003}".to_owned()]));
        let mut physics = scene(&keys, 0.25);
        let start_j = energy_j(&physics);
        let mut least_j = start_j;
        let gains = physics.trace(3.0, |physics| {
            let now_j = energy_j(physics);
            least_j = least_j.min(now_j);
            (now_j - least_j) / start_j
        });
        // Leapfrog's energy wavers by (ωh)² / 4 within a bounce, and ωh is at most a quarter of 0.3 here.
        prop_assert!(highest(&gains) <= 0.075_f64.powi(2) / 4.0, "{} of the energy", highest(&gains));
    }
}
