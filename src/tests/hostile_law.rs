//! An external law that does its worst, for the campaign.

use std::f64::consts::TAU;

use nalgebra::Rotation2;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use crate::session::runtime::{Answer, LawChannel, LawPort, LawReport};
use crate::settings::Bench;
use crate::signals::*;

#[derive(Clone, Copy)]
enum Tactic {
    /// Steers at a steady speed toward a point, which may be past a rail or the tether's end.
    Approach {
        target_m: Vec2,
        speed_m_s: f64,
    },
    Push(Vec2),
    Shake {
        accel_m_s2: Vec2,
        frequency_hz: f64,
    },
    /// Feeds whatever motion there is.
    Pump {
        gain_per_s: f64,
    },
    Silence,
    Exit,
}

pub struct HostileLaw {
    random: ChaCha8Rng,
    reach_m: Vec2,
    tactic: Tactic,
    spool_speed_m_s: Option<f64>,
    /// With thrusters: the shares of the acceleration that go to the tilt and to them, and the torque.
    thrusting: Option<([f64; 2], f64)>,
    until_s: f64,
    report: LawReport,
}

impl HostileLaw {
    pub fn port(bench: &Bench, seed: u64) -> LawPort {
        let law = Self {
            random: ChaCha8Rng::seed_from_u64(seed),
            reach_m: bench.reach_m(),
            tactic: Tactic::Silence,
            spool_speed_m_s: None,
            thrusting: bench.floater.thrusters.as_ref().map(|_| Default::default()),
            until_s: 0.0,
            report: LawReport::default(),
        };
        LawPort::new(Box::new(law), (1 + seed % 3) as f64, bench.timing.rate_hz, Vec::new())
    }

    fn change_tactic(&mut self, clock_s: f64) {
        let random = &mut self.random;
        let direction = Vec2::from_fn(|_, _| random.random_range(-1.0..1.0));
        let wild = *[f64::NAN, f64::INFINITY, f64::MAX, 1e-300].choose(random).unwrap();
        let size = 10.0_f64.powf(random.random_range(-2.0..0.0));
        let (tactic, longest_s) = match random.random_range(0..40) {
            0..20 => {
                let target_m = 1.2 * direction.component_mul(&self.reach_m);
                (Tactic::Approach { target_m, speed_m_s: 0.3 * size }, 12.0)
            }
            20..27 => (Tactic::Push(direction * size), 2.0),
            27..32 => {
                (Tactic::Shake { accel_m_s2: direction, frequency_hz: random.random_range(0.3..3.0) }, 5.0)
            }
            32..36 => (Tactic::Pump { gain_per_s: 30.0 * size }, 5.0),
            36 | 37 => (Tactic::Push(direction * wild), 1.0),
            38 => (Tactic::Silence, 0.2),
            _ => (Tactic::Exit, 1.0),
        };
        (self.tactic, self.until_s) = (tactic, clock_s + random.random_range(0.0..longest_s));
        let speeds_m_s = [None, Some(0.0), Some(-1e300), Some(-0.1), Some(-0.05 * size), Some(size)];
        self.spool_speed_m_s = *speeds_m_s.choose(random).unwrap();
        if let Some(thrusting) = &mut self.thrusting {
            // Thrust against the tilt hides how far the table leans, until a stop ends it.
            let shares = [[0.0, 1.0], [1.0, 1.0], [3.0, -2.0], [-2.0, 3.0], [0.0, 1e6]];
            *thrusting =
                (*shares.choose(random).unwrap(), *[0.0, 1e300, -1e-3 * size].choose(random).unwrap());
        }
    }
}

impl LawChannel for HostileLaw {
    fn send(&mut self, observation: &Observation) {
        let Observation { seq, clock_s, position_m, velocity_m_s, yaw_rad, .. } = *observation;
        if clock_s >= self.until_s {
            self.change_tactic(clock_s);
        }
        let (position_m, velocity_m_s) = (Vec2::from(position_m), Vec2::from(velocity_m_s));
        let accel_m_s2 = match self.tactic {
            Tactic::Approach { target_m, speed_m_s } => {
                2.0 * ((0.7 * (target_m - position_m)).cap_magnitude(speed_m_s) - velocity_m_s)
            }
            Tactic::Push(accel_m_s2) => accel_m_s2,
            Tactic::Shake { accel_m_s2, frequency_hz } => {
                accel_m_s2 * (TAU * frequency_hz * clock_s).cos().signum()
            }
            Tactic::Pump { gain_per_s } => velocity_m_s * gain_per_s,
            Tactic::Silence => return,
            Tactic::Exit => return self.report.failure = Some(Fault::ControllerExited),
        };
        let mut reply = Reply {
            seq,
            accel_m_s2: accel_m_s2.into(),
            spool_speed_m_s: self.spool_speed_m_s,
            ..Reply::default()
        };
        if let Some(([on_tilt, on_thrust], torque_n_m)) = self.thrusting {
            reply.accel_m_s2 = (accel_m_s2 * on_tilt).into();
            reply.force_n = Some((Rotation2::new(-yaw_rad.unwrap()) * accel_m_s2 * on_thrust).into());
            reply.torque_n_m = Some(torque_n_m);
        }
        self.report.answer =
            Some(Answer { reply, logged: [0.0; MAX_LOGGED], observed_s: clock_s, round_trip_s: None });
    }

    fn latest(&mut self, _: f64) -> LawReport {
        self.report
    }
}
