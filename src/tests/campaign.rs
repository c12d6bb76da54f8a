//! Random faults and requests against the real cycle, with the invariants checked on every tick.
//!
//! `CAMPAIGN_SEEDS=0..10000` picks the seeds; a failure names the one that reproduces it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use strum::IntoEnumIterator;

use super::hostile_law::HostileLaw;
use super::rig::{ON_THE_TWIN, Rig, load};
use crate::controller::design::Designer;
use crate::controller::safety::{Response, rule};
use crate::settings::Settings;
use crate::signals::*;

const DURATION_S: f64 = 14.0;

#[test]
fn commands_stay_safe_and_faults_are_answered_in_time() {
    let benches =
        ["table.lag_s=0.2", "table.lag_s=1.5", "loop.rate_hz=25", "loop.rate_hz=250"].map(bench_with_gains);
    for_each_seed("0..400", |seed| play(&benches[seed as usize % benches.len()], seed));
}

#[test]
fn nothing_that_a_law_sends_reaches_a_rail_or_passes_the_tension_limit() {
    let benches = [
        ["tether.attached=false", "start.position_m=[0.1, -0.1]"],
        ["tether.length_m=1.16", "start.position_m=[0.12, 0]"],
        ["tether.length_m=1.27", "start.position_m=[-0.2, 0.1]"],
        ["tether.length_m=1", "start.position_m=[-0.05, 0.12]"],
        ["tether.length_m=0.85", "start.position_m=[-0.2, -0.05]"],
    ]
    .map(|[tether, start]| {
        let settings = load("duration_s = 1", &[tether, start, "twin.segments=8"]);
        let designer = Designer { bench: &settings.bench, bus_period_s: 0.0, mean_motion_rad_s: 0.0 };
        let gains = designer.design(&Default::default(), None).unwrap().gains;
        (settings, gains)
    });
    let play = |seed| play_hostile_law(&benches[seed as usize % benches.len()], seed);
    // This one stretches a tether that ends just short of a rail.
    play(1533);
    for_each_seed("0..500", play);
}

#[test]
fn nor_does_a_law_that_thrusts() {
    let benches = [
        ["tether.attached=false", "floater.thrusters={max_force_n=0.1, max_torque_n_m=0.002, lag_s=0.05}"],
        ["tether.attached=false", "floater.thrusters={max_force_n=1, max_torque_n_m=0.02}"],
        ["tether.length_m=1.2", "floater.thrusters={max_force_n=0.4, max_torque_n_m=0.001, lag_s=0.3}"],
    ]
    .map(|[tether, thrusters]| {
        let settings =
            load("duration_s = 1", &[tether, thrusters, "start.position_m=[0.1, -0.1]", "twin.segments=8"]);
        let designer = Designer { bench: &settings.bench, bus_period_s: 0.0, mean_motion_rad_s: 0.0 };
        let gains = designer.design(&Default::default(), None).unwrap().gains;
        (settings, gains)
    });
    for_each_seed("90..240", |seed| play_hostile_law(&benches[seed as usize % benches.len()], seed));
}

/// One run, from arming to the end of its stop, judged by the twin's truth.
fn play_hostile_law((settings, gains): &(Settings, Gains), seed: u64) {
    let bench = &settings.bench;
    let mut rig = Rig::with_law(settings, seed, Some(HostileLaw::port(bench, seed)));
    let mut referee = Referee::new(settings);
    let orbit = seed.is_multiple_of(7).then_some(Orbit { mean_motion_rad_s: 0.3, origin_m: [0.0; 2] });
    rig.tick(&[Request::Gains(gains.clone())]);
    while rig.last.status.blocker.is_some() {
        assert!(rig.clock_s() < 5.0, "{:?}", rig.last.status.blocker);
        rig.tick(&[]);
    }
    rig.twin().release();
    rig.tick(&[Request::Arm, Request::Goal(Goal::External { position: None, tension: None, orbit })]);
    assert_eq!(rig.last.status.mode, Mode::External);
    while rig.last.status.state.is_live() {
        let requests = Vec::from_iter((rig.clock_s() > 3.0 * DURATION_S).then_some(Request::Stop));
        let (before, events) = (rig.last.clone(), rig.tick(&requests));
        referee.judge(&before, &requests, &rig.last, &events);
        let (truth, faults) = (rig.truth(), Vec::from(rig.last.status.faults));
        let gap_m = (bench.reach_m() - truth.position_m.abs()).min();
        assert!(gap_m > 0.001 && truth.tension_n < bench.limits.tension_n, "{truth:?} after {faults:?}");
    }
    assert_eq!(rig.allocations, 0);
}

/// Plays the seeds that `CAMPAIGN_SEEDS` names, or else the `usual` ones. Returns how many those were.
pub fn for_each_seed(usual: &str, play: impl Fn(u64) + Sync) -> u64 {
    let seeds = std::env::var("CAMPAIGN_SEEDS").unwrap_or(usual.into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let has_failed = |seed: &u64| catch_unwind(AssertUnwindSafe(|| play(*seed))).is_err();
    let failed: Vec<u64> = seeds.clone().into_par_iter().filter(has_failed).collect();
    assert!(
        failed.is_empty(),
        "seeds {failed:?} failed; reproduce the first with CAMPAIGN_SEEDS={}..{}",
        failed[0],
        failed[0] + 1
    );
    seeds.end - seeds.start
}

fn bench_with_gains(change: &str) -> (Settings, Gains) {
    let settings = load("tension", &[change, "twin.segments=8", "start.position_m=[0.14, 0]"]);
    let designer =
        Designer { bench: &settings.bench, bus_period_s: ON_THE_TWIN.bus_period_s, mean_motion_rad_s: 0.0 };
    let gains = designer.design(&Default::default(), Some([1.0, 1.25])).unwrap().gains;
    (settings, gains)
}

fn play((settings, gains): &(Settings, Gains), seed: u64) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut rig = Rig::new(settings, seed);
    let mut referee = Referee::new(settings);
    let period_s = settings.bench.period_s();
    rig.tick(&[Request::Gains(gains.clone())]);
    rig.twin().release();
    while rig.clock_s() < DURATION_S {
        let eagerness_hz = if rig.last.status.state.is_live() { 0.8 } else { 6.0 };
        let requests: Vec<Request> = random
            .random_bool(eagerness_hz * period_s)
            .then(|| any_request(&mut random, &rig.last.status, gains))
            .into_iter()
            .collect();
        if rig.last.status.state == State::Running && random.random_bool(0.25 * period_s) {
            let injection = any_injection(&mut random);
            referee.expect(&injection, rig.clock_s());
            rig.twin().inject(&injection);
        }
        let garble = random
            .random_bool(0.5 * period_s)
            .then(|| (any_number(&mut random, 1.0), random.random_range(0..5)));
        let before = rig.last.clone();
        rig.engine.has_recorder_failed = garble.is_some_and(|(number, place)| place == 4 && number > 0.8);
        match garble {
            Some((_, 3)) => {
                rig.slot += 15;
                referee.allow_for(15);
            }
            Some((number, place)) => {
                *rig.tampering.lock().unwrap() =
                    Some(Box::new(move |readings| garble_one(readings, number, place)));
            }
            None => {}
        }
        let events = rig.tick(&requests);
        referee.judge(&before, &requests, &rig.last, &events);
    }
    assert_eq!(rig.allocations, 0);
}

/// Mostly within ±`size`, and now and then one that validation would have refused.
fn any_number(random: &mut ChaCha8Rng, size: f64) -> f64 {
    let wild = [f64::NAN, f64::INFINITY, -1e300, 1e6];
    wild.get(random.random_range(0..60)).copied().unwrap_or_else(|| random.random_range(-size..size))
}

fn any_request(random: &mut ChaCha8Rng, status: &Status, gains: &Gains) -> Request {
    let (choice, idle_choice) = (random.random_range(0..20), random.random_range(0..4));
    let mut pair = |size| [any_number(random, size), any_number(random, size)];
    let orbit = Orbit { mean_motion_rad_s: pair(0.6)[0].abs(), origin_m: [0.0; 2] };
    match choice {
        _ if !status.state.is_live() && idle_choice < 3 => {
            [Request::Arm, Request::Reset, Request::Tare { zero_n: 0.0 }][idle_choice].clone()
        }
        0..=5 => {
            let law = if choice < 4 { PositionLaw::Lqr } else { PositionLaw::Pid };
            Request::Goal(Goal::Position {
                trajectory: Trajectory::step_to(pair(0.16)),
                law,
                orbit: (choice == 0).then_some(orbit),
            })
        }
        6..=9 => Request::Goal(Goal::Tension {
            trajectory: Trajectory::step_to(pair(0.3).map(f64::abs)),
            toward_m: [0.0; 2],
            orbit: None,
        }),
        10 | 11 => Request::Goal(Goal::Tilt(Trajectory::step_to(pair(0.04)))),
        12 => Request::Goal(Goal::Orbit { orbit, release: None }),
        13 => Request::Goal(Goal::Level),
        14 | 15 => Request::Spool(SpoolMove {
            length_m: 1.16 + pair(0.1)[0],
            speed_m_s: pair(0.05)[0].abs(),
            law: None,
        }),
        16 => Request::Gains(Gains {
            position_pid: Pid { kp: pair(50.0)[0], ki: pair(5.0)[0], kd: pair(50.0)[0] },
            ..gains.clone()
        }),
        17 => Request::Stop,
        18 => Request::Reset,
        _ => Request::Raise(Fault::iter().choose(random).unwrap()),
    }
}

fn any_injection(random: &mut ChaCha8Rng) -> Injection {
    let kind = InjectionKind::iter().choose(random).unwrap();
    let duration_s = Some([0.01, 0.1, 1.0, 2.0].choose(random).copied().unwrap());
    Injection {
        kind,
        device: kind.devices().choose(random).copied(),
        duration_s,
        amount: random.random_range(0.0..0.3),
    }
}

/// What a driver with a bug might let through.
fn garble_one(readings: &mut Readings, number: f64, place: u8) {
    let at_s = readings.tilt.map_or(0.0, |tilt| tilt.at_s);
    match place {
        0 => {
            readings.pose = readings
                .pose
                .map(|_| Stamped { at_s, value: Some(Pose { x_m: number, y_m: 0.0, yaw_rad: number }) })
        }
        1 => readings.loads.iter_mut().for_each(|load| load.value = Load::TensionN(number)),
        2 => {
            readings.tilt =
                readings.tilt.map(|_| Stamped { at_s, value: Tilt { roll_rad: f64::NAN, pitch_rad: number } })
        }
        _ => {}
    }
}

/// Knows the promises, and nothing of how the cycle keeps them.
struct Referee {
    max_tilt_rad: f64,
    max_step_rad: f64,
    /// The largest force and torque.
    max_thrust: [f64; 2],
    period_s: f64,
    /// When a lasting failure must have ended the run.
    stop_by_s: Option<f64>,
    stopping_since_s: Option<f64>,
    worst: Option<Response>,
}

impl Referee {
    fn new(settings: &Settings) -> Self {
        let (table, period_s) = (&settings.bench.table, settings.bench.period_s());
        let (max_tilt_rad, max_step_rad) =
            (table.max_tilt_deg.to_radians() + 1e-12, table.max_rate_deg_s.to_radians() * period_s + 1e-12);
        let max_thrust = (settings.bench.floater.thrusters.as_ref())
            .map_or([0.0; 2], |thrusters| [thrusters.max_force_n * (1.0 + 1e-12), thrusters.max_torque_n_m]);
        Self {
            max_tilt_rad,
            max_step_rad,
            max_thrust,
            period_s,
            stop_by_s: None,
            stopping_since_s: None,
            worst: None,
        }
    }

    fn expect(&mut self, injection: &Injection, clock_s: f64) {
        use InjectionKind::*;
        let lasting = injection.duration_s >= Some(1.0);
        // A second injection on a device may end or mask the first, so only the latest is timed.
        self.stop_by_s = match injection.kind {
            Silence | Unplug | Repeat | Lose | Overload | NotFinite if lasting => Some(0.75),
            EmergencyStop | AirLoss | Alarm if lasting => Some(0.55),
            _ => None,
        }
        .map(|within_s| clock_s + within_s + 2.0 * self.period_s);
    }

    /// Nothing can be answered while cycles are missed.
    fn allow_for(&mut self, missed_cycles: u32) {
        for time_s in self.stop_by_s.iter_mut().chain(&mut self.stopping_since_s) {
            *time_s += f64::from(missed_cycles) * self.period_s;
        }
    }

    fn judge(&mut self, before: &Tick, requests: &[Request], now: &Tick, events: &Events) {
        self.judge_limits(before, now);
        let active = matches!(now.status.state, State::Armed | State::Running);
        assert!(!active || now.status.faults.is_empty(), "running with a fault");
        assert!(
            before.status.state.is_live() || !now.status.state.is_live() || requests.contains(&Request::Arm),
            "armed by itself"
        );
        assert!(
            requests.contains(&Request::Reset)
                || before.status.faults.iter().all(|fault| now.status.faults.contains(fault)),
            "unlatched"
        );
        assert!(active || !matches!(now.command.spool, Motion::MoveTo(_)), "the spool turns during a stop");
        assert!(active || now.command.thrust.force_n == [0.0; 2], "thrusters push during a stop");
        assert!(!(active && requests.contains(&Request::Stop)), "a stop was not obeyed at once");

        self.stop_by_s = self.stop_by_s.filter(|_| active);
        assert!(self.stop_by_s.is_none_or(|by_s| now.clock_s <= by_s), "a lasting failure went unnoticed");
        self.stopping_since_s =
            (now.status.state == State::Stopping).then(|| self.stopping_since_s.unwrap_or(now.clock_s));
        if let (Some(since_s), Motion::MoveTo(tilt)) = (self.stopping_since_s, now.command.legs) {
            assert!(now.clock_s - since_s < 4.25 || tilt == Tilt::LEVEL, "still braking");
            assert!(now.clock_s - since_s < 6.0, "the stop does not end");
        }

        for event in events {
            if let Event::FaultRaised { fault, device, .. } = event {
                self.worst = self.worst.max(Some(rule(*fault).response(*device)));
            }
        }
        if let (Some(Response::Level), Motion::MoveTo(was), Motion::MoveTo(is)) =
            (self.worst, before.command.legs, now.command.legs)
        {
            assert!(
                is.magnitude_rad() <= (was.magnitude_rad() - 0.999 * self.max_step_rad).max(0.0),
                "not levelling at full rate"
            );
        }
        if now.status.faults.contains(Fault::EmergencyStop) {
            assert_eq!(now.command, Command::HALT);
        }
        self.worst = self.worst.filter(|_| now.status.state.is_live());
    }

    fn judge_limits(&self, before: &Tick, now: &Tick) {
        let Thrust { force_n, torque_n_m } = now.command.thrust;
        assert!(Vec2::from(force_n).norm() <= self.max_thrust[0] && torque_n_m.abs() <= self.max_thrust[1]);
        if let Motion::MoveTo(tilt) = now.command.legs {
            assert!(tilt.magnitude_rad() <= self.max_tilt_rad, "{tilt:?}");
            if let Motion::MoveTo(last) = before.command.legs {
                assert!((tilt.as_vector_rad() - last.as_vector_rad()).norm() <= self.max_step_rad);
            }
        }
        if let Motion::MoveTo(SpoolTarget { length_m, speed_m_s }) = now.command.spool {
            assert!(
                (0.0..=0.1).contains(&speed_m_s) && (0.05..=3.0).contains(&length_m),
                "{length_m} m at {speed_m_s} m/s"
            );
            assert!((length_m - now.row[Signal::Length]).abs() <= 0.2 * 0.1 + 1e-12);
        }
    }
}
