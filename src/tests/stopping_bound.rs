//! The cheap bound that lets a cycle skip the look-ahead, against the simulated stop that it stands for.

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::controller::design::Designer;
use crate::controller::estimation::{Estimate, Model, TetherEstimate};
use crate::controller::safety::Brake;
use crate::settings::Bench;
use crate::signals::{GRAVITY_M_S2, Vec2};

fn log_uniform(random: &mut ChaCha8Rng, least: f64, most: f64) -> f64 {
    random.random_range(least.ln()..most.ln()).exp()
}

/// Often zero, small or along x, since terms that line up make the longest stops.
fn vector(random: &mut ChaCha8Rng, most: f64) -> Vec2 {
    let share = [0.0, log_uniform(random, 1e-3, 1.0), random.random()][random.random_range(0..3)];
    let angle_rad = [0.0, std::f64::consts::PI, random.random_range(0.0..6.3)][random.random_range(0..3)];
    Vec2::new(angle_rad.cos(), angle_rad.sin()) * share * most
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn no_predicted_stop_leaves_its_bound(seed: u64) {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut bench = Bench::reference();
        bench.tether.attached = random.random();
        bench.floater.mass_kg = log_uniform(random, 0.1, 30.0);
        bench.table.lag_s = log_uniform(random, 0.004, 2.0);
        bench.table.max_tilt_deg = log_uniform(random, 0.05, 15.0);
        bench.table.max_rate_deg_s = log_uniform(random, 0.1, 1000.0);
        bench.timing.rate_hz = log_uniform(random, 10.0, 1000.0);
        bench.floater.friction = vector(random, 1e-3).norm();
        let designer = Designer { bench: &bench, bus_period_s: vector(random, 0.1).norm(), mean_motion_rad_s: 0.0 };
        let model = Model::of(&bench);
        let brake = Brake { model: &model, gains: designer.safety_gains().unwrap().brake };
        let (most_m_s2, slew_m_s3) = (model.max_accel_m_s2, GRAVITY_M_S2 * model.max_rate_rad_s);
        for _ in 0..200 {
            let (distance_m, direction) = model.chord(Vec2::zeros());
            let (length_m, tension_n) = (distance_m + vector(random, 0.05).x, vector(random, 1.0).norm());
            let taut = model.tethered && tension_n > 0.0;
            let estimate = Estimate {
                tether: TetherEstimate { distance_m, direction, length_m, tension_n, taut, ..Default::default() },
                velocity_m_s: vector(random, 1.0),
                table_m_s2: vector(random, most_m_s2),
                table_m_s3: vector(random, slew_m_s3.min(2.0 * most_m_s2 / model.lag_s)),
                disturbance_m_s2: vector(random, 0.08),
                ..Estimate::default()
            };
            let commanded_m_s2 = vector(random, most_m_s2);
            let next_m_s2 = commanded_m_s2 + vector(random, slew_m_s3 * model.period_s);
            let Some(bound) = brake.stop_bound(&estimate, commanded_m_s2, next_m_s2) else { continue };
            for point in brake.stopping_path(&estimate, commanded_m_s2, next_m_s2) {
                prop_assert!(point.position_m.norm() <= bound.distance_m + 1e-9, "{point:?} from {estimate:?}");
                prop_assert!(point.snap_n <= bound.snap_n, "{point:?} from {estimate:?}");
            }
        }
    }
}
