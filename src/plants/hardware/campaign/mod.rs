//! The real cycle and drivers against scripted drives, in simulated time, while the wires fail at random.
//!
//! Each seed tilts the table and stops it. `CAMPAIGN_SEEDS=0..10000` picks the seeds.

mod line;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use futures_util::FutureExt;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use self::line::{COUNTS_PER_M, Line};
use super::modbus::Link;
use super::open::{assemble, create_context};
use super::state::LegState;
use super::{Access, BenchState, DevicePlan, Hardware};
use crate::controller::cycle::Cycle;
use crate::plants::Clock;
use crate::settings::Bench;
use crate::signals::*;
use crate::tests::campaign::for_each_seed;

const TRAVEL_M: f64 = 0.007;
const PERIOD_S: f64 = 0.02;
/// 0.02° on the legs' arm.
const LEVEL_COUNTS: f64 = 105.0;
/// How long the drivers get after the last failure has begun or ended. A gateway's line is often held meanwhile.
const SETTLE_WITHIN_S: f64 = 10.0;

#[test]
fn every_leg_that_can_hear_ends_level_and_no_more_is_claimed() {
    let benches =
        [("leadshine-rs", true), ("leadshine-rs", false), ("oriental-az", true), ("generic", false)];
    let benches =
        benches.map(|(profile, is_rtu)| [true, false].map(|is_absolute| bench(profile, is_rtu, is_absolute)));
    let confirmed = AtomicU64::new(0);
    let seeds = for_each_seed("0..600", |seed| {
        let (bench, plan) = &benches.as_flattened()[seed as usize % 8];
        confirmed.fetch_add(play(bench, plan, seed).into(), Relaxed);
    });
    let confirmed = confirmed.into_inner();
    println!("{confirmed} of {seeds} stops were confirmed level");
    assert!(seeds < 100 || (seeds / 4..seeds).contains(&confirmed), "both outcomes must occur");
}

fn bench(profile: &str, is_rtu: bool, is_absolute: bool) -> (Bench, DevicePlan) {
    let leg = format!("arm_m = 0.15, counts_per_m = {COUNTS_PER_M}, travel_m = [-{TRAVEL_M}, {TRAVEL_M}]");
    let link = if is_rtu { "port = 'line'" } else { "address = 'gateway'" };
    let drives = format!(
        "profile = '{profile}'\n{link}\nzero_is_level = {is_absolute}
        roll = {{ unit = 1, {leg} }}\npitch = {{ unit = 2, {leg} }}\nspool = {{ unit = 3, counts_per_m = 1e6 }}"
    );
    let mut bench = Bench { drives: Some(toml::from_str(&drives).unwrap()), ..Bench::reference() };
    bench.timing.rate_hz = 1.0 / PERIOD_S;
    let plan = DevicePlan::new(&bench, None).unwrap();
    (bench, plan)
}

/// The cycle's side, with what an operator asks of it.
struct Controller {
    cycle: Cycle,
    hardware: Hardware,
    goal: Goal,
    stop: Option<(f64, Request)>,
    state: State,
    next_tick_s: f64,
}

impl Controller {
    fn tick(&mut self, now_s: f64) {
        let requests = match self.state {
            _ if self.stop.as_ref().is_some_and(|(at_s, _)| now_s >= *at_s) => {
                Vec::from_iter(self.stop.take().map(|(_, request)| request))
            }
            State::Idle if self.stop.is_some() => vec![Request::Gains(Gains::default()), Request::Arm],
            State::Armed => vec![Request::Goal(self.goal.clone())],
            _ => Vec::new(),
        };
        let mut readings = Readings::default();
        self.hardware.sense(now_s, &mut readings);
        let output = self.cycle.tick(now_s, &readings, &requests, &mut |_| ());
        self.hardware.actuate(&output.command);
        (self.state, self.next_tick_s) = (output.status.state, now_s + PERIOD_S);
    }
}

/// Returns whether the stop was confirmed level.
fn play(bench: &Bench, plan: &DevicePlan, seed: u64) -> bool {
    let (mut random, clock) = (ChaCha8Rng::seed_from_u64(seed), Clock::simulated());
    let is_absolute = bench.drives.as_ref().unwrap().zero_is_level == Some(true);
    let zeros =
        [0; 2].map(|_| if is_absolute || random.random() { 0 } else { random.random_range(-3000..3000) });
    let [roll, pitch] = zeros.map(|zero| Some(LegState { zero_counts: Some(zero), rest_counts: Some(zero) }));
    let mut state = BenchState::default();
    (state.roll, state.pitch) = (roll, pitch);
    let context = create_context(plan.clone(), bench, &state, clock);
    let (hardware, mut drivers) = assemble(Access::Drives, bench, context.clone(), None);
    let handle = hardware.handle.clone();

    let (stop_s, is_emergency) = (random.random_range(0.6..0.9), random.random_bool(0.15));
    let controller = std::sync::Mutex::new(Controller {
        cycle: Cycle::new(bench, hardware.equipment(), SafetyGains::default()),
        hardware,
        goal: Goal::Tilt(Trajectory::step_to([0; 2].map(|_| random.random_range(-0.024..0.024)))),
        stop: Some((
            stop_s,
            if is_emergency { Request::Raise(Fault::EmergencyStop) } else { Request::Level },
        )),
        state: State::Idle,
        next_tick_s: 0.0,
    });
    let tick = |now_s: f64| {
        let mut controller = controller.lock().unwrap();
        if now_s >= controller.next_tick_s {
            controller.tick(now_s);
        }
        controller.stop.is_none() && is_emergency
    };
    let line = Line::new(&plan.buses[0], zeros, !is_absolute, clock, random, &tick);
    let (mut link, bus) = (Link::new(&plan.buses[0], clock, line), &mut drivers.buses[0]);

    let quiet_s = link.transport.last_change_s().max(stop_s);
    let is_as_promised = |line: &Line, drive: usize| {
        let motor = &line.motors[drive];
        let knows_zero = !motor.has_restarted && context.table().drives[drive].zero.is_known();
        match line.can_hear(drive) {
            false => true,
            true if is_emergency || drive == 2 => motor.stands(),
            true => !knows_zero || (motor.stands() && motor.extension_counts().abs() < LEVEL_COUNTS),
        }
    };
    loop {
        // A bus that is down is opened again after a moment.
        if bus.work(&mut link).now_or_never().unwrap().is_err() {
            link.transport.advance(0.025);
        }
        let (now_s, line) = (clock.now_s(), &link.transport);
        if now_s < stop_s + 2.0 * PERIOD_S {
            continue;
        }
        let is_confirmed = handle.is_level();
        let demands = handle.demands();
        for (drive, motor) in line.motors.iter().enumerate() {
            let claim = context.table().drives[drive].has_confirmed(demands[drive]);
            if claim && demands[drive].action.is_stop() {
                let is_level = motor.extension_counts().abs() < LEVEL_COUNTS;
                assert!(motor.stands() || is_level, "drive {drive} is confirmed, and moves: {line:#?}");
                assert!(
                    is_level || is_emergency || drive == 2,
                    "leg {drive} is confirmed, and tilted: {line:#?}"
                );
            }
            assert!(drive == 2 || motor.farthest_counts <= TRAVEL_M * COUNTS_PER_M, "{line:#?}");
            assert!(!motor.has_moved_under_emergency_stop, "{line:#?}");
        }
        let has_failures_ended = now_s > quiet_s + 0.5;
        let is_done = (0..3).all(|drive| is_as_promised(line, drive));
        let is_settled = context.is_settled(&context.table(), demands);
        if is_done && (is_confirmed || (has_failures_ended && (is_settled || !line.is_sound()))) {
            // Only silence may cost a leg its zero, and never a leg with an absolute encoder.
            assert!(
                !is_absolute || context.table().drives.iter().all(|drive| drive.zero.is_known()),
                "{line:#?}"
            );
            return is_confirmed;
        }
        assert!(now_s < quiet_s + SETTLE_WITHIN_S, "{:?} {:#?} {line:#?}", demands, context.table().drives);
    }
}
