//! What must hold on any bench that the solver accepts.

use proptest::prelude::*;

use super::*;
use crate::plants::twin::body::RigidBody;
use crate::plants::twin::space::Vec3;
use crate::settings::Material;
use crate::signals::GRAVITY_M_S2;

prop_compose! {
    fn benches()(
        material in prop::sample::select(&[Material::Cotton, Material::Zylon, Material::Kevlar, Material::Spectra]),
        segments in prop_oneof![5..40_usize, 5..=350_usize],
        mass_exponent in -1.0..1.0_f64,
        damping_ratio in prop_oneof![Just(0.0), 0.0..0.1],
        height_m in prop_oneof![Just(0.03), 0.0..0.03],
        friction in prop_oneof![Just(0.0), 0.0..0.5],
        off_centre_m in prop_oneof![Just(0.0), 0.0..0.0325],
    ) -> Bench {
        let mut bench = lossless();
        bench.tether.make_of(material);
        bench.tether.damping_ratio = damping_ratio;
        bench.tether.height_m = height_m;
        bench.floater.mass_kg = 2.0 * 10_f64.powf(mass_exponent);
        bench.twin.segments = segments;
        bench.twin.tether.friction = friction;
        bench.twin.floater.attachment_m = [-off_centre_m, 0.0];
        while check_solver(&bench).is_err() {
            bench.twin.step_s /= 2.0;
        }
        bench
    }
}

/// With the table level, and counting the rails as springs.
fn energy_j(physics: &mut OpenLoop, body: &RigidBody, reach_m: Vec2) -> f64 {
    let state = physics.mechanics.state();
    let in_rails_m = (state.pose.position_m().abs() - reach_m).map(|depth_m| depth_m.max(0.0));
    let doubled_j = body.mass_kg * state.velocity_m_s.norm_squared()
        + body.inertia_kg_m2 * state.yaw_rate_rad_s.powi(2)
        + body.rail_stiffness_n_m * in_rails_m.norm_squared();
    doubled_j / 2.0 + physics.tether().energy_j(Vec3::new(0.0, 0.0, -GRAVITY_M_S2))
}

/// `PROPTEST_CASES` asks for a longer search.
pub(super) fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(64)
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..crate::testing::seeded(cases()) })]

    #[test]
    fn random_tilts_and_spool_moves_never_blow_up_or_push(
        bench in benches(),
        moves in prop::collection::vec((-1.4..1.4, -1.0..2.0, -0.05..0.05_f64), 4),
    ) {
        let mut physics = OpenLoop::coasting(&bench, [0.12, 0.0], [0.0, 0.0]);
        // Gravity and the spool together cannot give the floater more than this.
        let fastest_m_s = 1.0;
        let hardest_n = fastest_m_s * (bench.tether.axial_rigidity_n() / 0.96 * bench.floater.mass_kg).sqrt();
        for (roll_deg, pitch_deg, spool_m_s) in moves {
            physics.legs = Tilt::from_degrees([roll_deg, pitch_deg]);
            let steps = physics.trace(1.0, |physics| {
                physics.length_m += spool_m_s * bench.twin.step_s;
                prop_assert!(physics.mechanics.state().velocity_m_s.norm() < fastest_m_s);
                prop_assert!((0.0..hardest_n).contains(&physics.mechanics.tension_n()));
                prop_assert!(physics.tether().tensions_n().all(|tension_n| (0.0..hardest_n).contains(&tension_n)));
                prop_assert!(physics.tether().excess_m() < 0.001 * LENGTH_M, "{} m", physics.tether().excess_m());
                Ok(())
            });
            steps.into_iter().collect::<Result<(), _>>()?;
        }
    }

    #[test]
    fn energy_does_not_grow_on_a_level_table_with_a_still_spool(
        bench in benches(),
        velocity_m_s in (0.03..0.3, -0.1..0.1),
    ) {
        let mut physics = OpenLoop::coasting(&bench, [0.14, 0.0], velocity_m_s.into());
        let (body, reach_m) = (RigidBody::of(&bench.as_built().unwrap()), bench.reach_m());
        let start_j = energy_j(&mut physics, &body, reach_m);
        let kinetic_j = body.mass_kg * Vec2::from(<[f64; 2]>::from(velocity_m_s)).norm_squared() / 2.0;
        let gains = physics.trace(3.0, |physics| (energy_j(physics, &body, reach_m) - start_j) / kinetic_j);
        // The floater pays for half of a jerk on the tether in the next step.
        let gains: Vec<_> = gains.windows(2).map(lowest).collect();
        // Leapfrog's energy wavers by (ωh)² / 4 within a bounce, without growing.
        let mass_kg = body.apparent_mass_kg(body.attachment_m.norm());
        let ring_rad = (bench.tether.axial_rigidity_n() / LENGTH_M / mass_kg).sqrt() * bench.twin.step_s;
        let waver = ring_rad.powi(2) / 4.0 + 1e-4;
        prop_assert!(highest(&gains) <= waver, "{} of the floater's energy", highest(&gains));
    }
}
