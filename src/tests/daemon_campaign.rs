//! Clients' commands in any order, against the real supervisor, executor, session and engine.
//!
//! It all runs in lockstep on one thread. The clients act from inside the plant, so a command can come in any
//! cycle, whatever job is under way. The recorder and the observer stall at random, and their queues overflow.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use tokio::sync::oneshot;

use super::campaign::for_each_seed;
use crate::daemon::Config;
use crate::daemon::api::ApiError;
use crate::daemon::executor::Executor;
use crate::daemon::state::ServerState;
use crate::daemon::supervisor::{Answer, Command as ClientCommand, Job};
use crate::session::runtime::{Interrupts, Pace, SinkQueue, StopCount};
use crate::session::verdict::Summary;
use crate::session::{Environment, Options, RunOptions};
use crate::settings::{Layers, Sources};
use crate::signals::*;

const BENCH: [&str; 4] = ["tether.attached=false", "loop.rate_hz=50", "twin.step_s=0.002", "table.lag_s=0.3"];
const CYCLES: u32 = 500;
const SCENARIO: &str = "duration_s = 1.5
step = [{ mode = 'position', target_m = [0.03, 0.01] }]
check = [{ signal = 'x_m', max = 0.2 }]";

#[test]
fn no_stop_is_lost_and_every_verdict_names_its_faults() {
    let overrides = BENCH.map(String::from).into();
    let layers = Layers::read(&Sources { overrides, ..Sources::default() }).unwrap();
    let (folder, seen) = (tempfile::tempdir().unwrap(), Mutex::new(Tally::default()));
    let seeds = for_each_seed("0..300", |seed| {
        let tally = play(&layers, folder.path(), seed);
        let mut seen = seen.lock().unwrap();
        (seen.passes, seen.lossy_runs) = (seen.passes + tally.passes, seen.lossy_runs + tally.lossy_runs);
        seen.halts_on_a_tilt += tally.halts_on_a_tilt;
    });
    let Tally { passes, lossy_runs, halts_on_a_tilt } = seen.into_inner().unwrap();
    println!(
        "{seeds} seeds: {passes} passes, {lossy_runs} runs with lost records, {halts_on_a_tilt} halts on a tilt"
    );
    assert!(seeds < 100 || [passes, lossy_runs, halts_on_a_tilt].iter().all(|count| *count > seeds / 20));
}

/// Shows that the seeds reach the cases that matter.
#[derive(Default, Clone, Copy)]
struct Tally {
    passes: u64,
    lossy_runs: u64,
    halts_on_a_tilt: u64,
}

fn play(layers: &Layers, runs_dir: &Path, seed: u64) -> Tally {
    let config = Config {
        layers: layers.clone(),
        options: Options { seed, ..Options::default() },
        runs_dir: runs_dir.to_owned(),
        min_free_bytes: 0,
        part_limit_bytes: u64::MAX,
        plotjuggler: None,
    };
    let interrupts = Interrupts::default();
    let (state, jobs) = ServerState::new(&config, &interrupts).unwrap();
    let world = Arc::new(Mutex::new(World::new(state.clone(), seed)));
    let (for_plants, for_runs) = (world.clone(), world.clone());
    let environment = Environment {
        simulated_pace: Pace::Stalling(world.lock().unwrap().is_observer_stalled.clone()),
        wrapper: Some(Arc::new(move |plant| Box::new(Refereed { plant, world: for_plants.clone() }))),
        ..Environment::new(&interrupts)
    };
    let mut executor = Executor::open(config, state.clone(), environment, "").unwrap();
    executor.run_options = Box::new(move || {
        let (queue, recorder) = SinkQueue::new(16);
        for_runs.lock().unwrap().run =
            Some(RunSeen { recorder, ticks: 0, recorded: 0, faults: FaultSet::NONE });
        RunOptions { sink: Some(Box::new(queue)), ..RunOptions::default() }
    });
    let mut random = ChaCha8Rng::seed_from_u64(!seed);
    world.lock().unwrap().cycles_left = CYCLES;
    while !world.lock().unwrap().is_over() {
        // The executor is slow now and then, as when it designs gains.
        match random.random_bool(0.6).then(|| jobs.try_recv().ok()).flatten() {
            Some(assignment) => executor.perform(assignment),
            None => _ = executor.session().wait_until(0.0, |_| false),
        }
        assert!(!executor.session().snapshot().is_broken, "the referee objected");
        world.lock().unwrap().judge_verdict();
    }
    world.lock().unwrap().tally
}

/// A plant that lets the clients act before each cycle, and the referee see each command.
struct Refereed {
    plant: Box<dyn Plant>,
    world: Arc<Mutex<World>>,
}

impl Plant for Refereed {
    fn sense(&mut self, clock_s: f64, readings: &mut Readings) {
        self.plant.sense(clock_s, readings);
        self.world.lock().unwrap().before_cycle();
    }

    fn actuate(&mut self, command: &Command) {
        self.world.lock().unwrap().judge_command(command);
        self.plant.actuate(command);
    }

    fn equipment(&self) -> Equipment {
        self.plant.equipment()
    }

    fn release(&mut self) {
        self.plant.release();
    }

    fn inject(&mut self, injection: &Injection) {
        self.plant.inject(injection);
    }
}

/// What the referee has seen of the present run for itself.
struct RunSeen {
    recorder: Receiver<Entry>,
    ticks: u64,
    recorded: u64,
    faults: FaultSet,
}

/// The clients, and a referee who knows the promises but nothing of how they are kept.
struct World {
    state: Arc<ServerState>,
    random: ChaCha8Rng,
    cycles_left: u32,
    overtime: u32,
    is_observer_stalled: Arc<AtomicBool>,
    is_recorder_stalled: bool,
    /// Sent, and yet to arrive.
    in_transit: Vec<(StopCount, Job)>,
    replies: Vec<oneshot::Receiver<Result<Answer, ApiError>>>,
    /// An emergency stop has come, and no reset has been sent since.
    must_halt: bool,
    was_halting: bool,
    /// A stop has come, and nothing that arms has been sent since.
    must_not_arm: bool,
    /// A stop has come while nothing forbade levelling, and nothing since.
    must_level: bool,
    run: Option<RunSeen>,
    was_in_run: bool,
    /// A cycle has run that the referee has not looked at.
    is_unjudged: bool,
    tally: Tally,
}

impl World {
    fn new(state: Arc<ServerState>, seed: u64) -> Self {
        Self {
            state,
            random: ChaCha8Rng::seed_from_u64(seed),
            cycles_left: 0,
            overtime: 0,
            is_observer_stalled: Arc::default(),
            is_recorder_stalled: false,
            in_transit: Vec::new(),
            replies: Vec::new(),
            must_halt: false,
            was_halting: false,
            must_not_arm: true,
            must_level: false,
            run: None,
            was_in_run: false,
            is_unjudged: false,
            tally: Tally::default(),
        }
    }

    /// Once the clients have left, every command must be answered and every run concluded.
    fn is_over(&self) -> bool {
        assert!(self.overtime < 2000, "the daemon does not come to rest");
        self.cycles_left == 0 && self.replies.is_empty() && self.run.is_none() && self.overtime > 2
    }

    fn before_cycle(&mut self) {
        self.judge_last_cycle();
        self.state.tell(None);
        self.replies.retain_mut(|reply| matches!(reply.try_recv(), Err(oneshot::error::TryRecvError::Empty)));
        self.stall();
        match self.cycles_left {
            0 => self.overtime += 1,
            1 => (self.overtime, _) = (0, self.stop(ClientCommand::Stop)),
            _ => self.act(),
        }
        self.cycles_left = self.cycles_left.saturating_sub(1);
    }

    fn stall(&mut self) {
        let mut flips =
            |is_stalled: bool| is_stalled != self.random.random_bool(if is_stalled { 0.02 } else { 0.002 });
        self.is_recorder_stalled = flips(self.is_recorder_stalled);
        self.is_observer_stalled.store(flips(self.is_observer_stalled.load(SeqCst)), SeqCst);
        if let Some(run) = self.run.as_mut().filter(|_| !self.is_recorder_stalled) {
            run.recorded +=
                run.recorder.try_iter().filter(|entry| matches!(entry, Entry::Tick(_))).count() as u64;
        }
    }

    fn act(&mut self) {
        let is_live = self.state.cell().read(|snapshot| snapshot.tick.status.state.is_live());
        match self.random.random_range(0..1000) {
            0..4 => self.stop(ClientCommand::EmergencyStop),
            4..10 => self.stop(ClientCommand::Stop),
            10..12 => self.stop(ClientCommand::Job(Job::Level)),
            12..14 => self.submit(self.state.interrupts.stops(), ClientCommand::ReleaseControl),
            14..90 => {
                let job = self.any_job(is_live);
                self.in_transit.push((self.state.interrupts.stops(), job));
            }
            _ => {}
        }
        if !self.in_transit.is_empty() && self.random.random_bool(0.3) {
            let (stops_seen, job) =
                self.in_transit.swap_remove(self.random.random_range(0..self.in_transit.len()));
            if stops_seen == self.state.interrupts.stops() {
                self.must_halt &= !matches!(job, Job::Reset | Job::SwapPlant(_));
                self.must_not_arm &= !matches!(job, Job::Arm | Job::Scenario(_));
                self.must_level &= self.must_not_arm;
            }
            self.submit(stops_seen, ClientCommand::Job(job));
        }
    }

    fn any_job(&mut self, is_live: bool) -> Job {
        let [x, y] = [(); 2].map(|()| self.random.random_range(-1.0..1.0));
        let failure = [
            json!({"kind": "silence", "device": "camera", "duration_s": 0.5}),
            json!({"kind": "slow_loop", "amount": 1.0}),
            json!({"kind": "emergency_stop", "duration_s": 0.1}),
            json!({"kind": "recorder_failure", "duration_s": 0.1}),
        ];
        match (is_live, self.random.random_range(0..40)) {
            (_, 0) => Job::Inject(parse(failure.choose(&mut self.random).unwrap().clone())),
            (_, 1) => Job::SwapPlant(PlantKind::Twin),
            (_, 2) => Job::Tare,
            (_, 3) => Job::Note("a note".into()),
            (_, 4..7) => Job::Scenario(parse(json!({"name": "move", "toml": SCENARIO}))),
            (true, 7..14) | (false, 7..22) => Job::Reset,
            (true, 14..17) | (false, 22..38) => Job::Arm,
            (_, ..28) => Job::Step(parse(json!({"mode": "position", "target_m": [0.2 * x, 0.1 * y]}))),
            _ => Job::Step(parse(json!({"mode": "tilt", "roll_deg": 0.5 * x, "pitch_deg": 0.5 * y}))),
        }
    }

    fn stop(&mut self, command: ClientCommand) {
        let is_emergency = matches!(command, ClientCommand::EmergencyStop);
        let snapshot = self.state.cell().get();
        if is_emergency && snapshot.is_in_run {
            self.run.as_mut().unwrap().faults.insert(Fault::EmergencyStop);
        }
        self.tally.halts_on_a_tilt += u64::from(is_emergency && snapshot.tick.status.level == Some(false));
        self.must_halt |= is_emergency;
        (self.must_not_arm, self.must_level) =
            (true, !self.must_halt && !snapshot.latched.contains(Fault::EmergencyStop));
        self.submit(self.state.interrupts.stops(), command);
    }

    fn submit(&mut self, stops_seen: StopCount, command: ClientCommand) {
        self.replies.push(self.state.submit("ada".into(), stops_seen, command));
    }

    fn judge_command(&mut self, command: &Command) {
        let halt = Command::HALT;
        assert!(!self.must_halt || *command == halt, "{command:?} under an emergency stop");
        (self.was_halting, self.is_unjudged) = (self.must_halt, true);
    }

    fn judge_last_cycle(&mut self) {
        if !std::mem::take(&mut self.is_unjudged) {
            return;
        }
        let snapshot = self.state.cell().get();
        let (status, is_halted) = (snapshot.tick.status, snapshot.latched.contains(Fault::EmergencyStop));
        assert!(!self.was_halting || is_halted, "an emergency stop was lost");
        assert!(!self.must_not_arm || !status.state.is_armed(), "armed after a stop");
        self.must_level &= !is_halted;
        assert!(
            !self.must_level || status.state.is_live() || status.level != Some(false),
            "a stop left a tilt"
        );

        let was_in_run = std::mem::replace(&mut self.was_in_run, snapshot.is_in_run);
        if let Some(run) = self.run.as_mut().filter(|_| was_in_run || snapshot.is_in_run) {
            run.ticks += 1;
            status.faults.iter().for_each(|fault| run.faults.insert(fault));
        }
    }

    fn judge_verdict(&mut self) {
        self.judge_last_cycle();
        let supervisor = self.state.supervisor();
        let Some(run) = self.run.take_if(|_| supervisor.activity.run().is_none()) else { return };
        let summary: &Summary = supervisor.last_run.as_ref().unwrap().summary.as_ref().unwrap();
        for fault in run.faults.iter() {
            assert!(summary.faults.iter().any(|named| named.name == fault), "{fault} is not in {summary:?}");
        }
        let recorded = run.recorded
            + run.recorder.try_iter().filter(|entry| matches!(entry, Entry::Tick(_))).count() as u64;
        let is_lossy = recorded < run.ticks;
        assert!(summary.outcome == Outcome::Fault || run.faults.is_empty() && !is_lossy, "{summary:?}");
        self.tally.lossy_runs += u64::from(is_lossy);
        self.tally.passes += u64::from(summary.outcome == Outcome::Pass);
    }
}

fn parse<T: serde::de::DeserializeOwned>(value: serde_json::Value) -> T {
    serde_json::from_value(value).unwrap()
}
