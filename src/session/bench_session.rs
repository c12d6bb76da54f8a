//! An open plant, with its loop, its tare and its latched faults.

use std::sync::{Arc, Mutex};

use super::disk_latch::DiskLatch;
use super::fanout::Fanout;
use super::plant::open_plant;
use super::runtime::{
    ControlLoop, Engine, Instruction, Interrupts, LawPort, Message, Pace, Sink, Snapshot, SnapshotCell,
    StopCount, Task,
};
use super::verdict::RunEnd;
use super::{LawLink, Plan, SessionError};
use crate::controller::cycle::Cycle;
use crate::controller::scenario::{Cues, Director};
use crate::plants::Clock;
use crate::plants::hardware::{Access, Hardware, StateFile, locked};
use crate::settings::{Bench, Loaded};
use crate::signals::{
    DriveError, Drivers, Equipment, FlightColumns, Gains, Plant, PlantKind, Request, SignalTable,
};

type PlantWrapper = Arc<dyn Fn(Box<dyn Plant>) -> Box<dyn Plant> + Send + Sync>;

/// The process-wide resources and options that a session uses, whichever plant is open.
#[derive(Clone)]
pub struct Environment {
    pub interrupts: Interrupts,
    pub clock: Clock,
    /// A sink that gets every entry, in a run or not.
    pub watcher: Option<Arc<Mutex<dyn Sink>>>,
    /// A wrapper that is put between the cycle and each plant that is opened.
    pub wrapper: Option<PlantWrapper>,
    /// The pace for a plant that need not keep real time.
    pub simulated_pace: Pace,
}

impl Environment {
    pub fn new(interrupts: &Interrupts) -> Self {
        let interrupts = interrupts.clone();
        Self {
            interrupts,
            clock: Clock::start(),
            watcher: None,
            wrapper: None,
            simulated_pace: Pace::Lockstep,
        }
    }

    pub fn watched_by(self, watcher: impl Sink + 'static) -> Self {
        Self { watcher: Some(Arc::new(Mutex::new(watcher))), ..self }
    }
}

/// An open plant with its control loop, and the only way to operate one. Its methods block until they are
/// done, and a stop bypasses them through the [`Interrupts`]. Dropping it stops the bench safely.
///
/// Each method that could move the bench or clear a fault takes the count of stops that its caller had seen,
/// and fails with [`SessionError::Stopped`] if another has come since.
pub struct Session {
    pub(super) environment: Environment,
    pub(super) kind: PlantKind,
    pub(super) equipment: Equipment,
    pub(super) drivers: Option<Arc<dyn Drivers>>,
    /// The bench that the present cycle was built with.
    pub(super) bench: Bench,
    pub(super) tare_n: Option<f64>,
    /// Whether the last wait for the drives' confirmation failed, so that closing need not wait again.
    has_given_up: bool,
    pub(super) fanout: Arc<Mutex<Fanout>>,
    pub(super) open_run: Option<OpenRun>,
    /// The fault latch on disk, which only real hardware has.
    pub(super) latch: Option<DiskLatch>,
    pub(super) control: ControlLoop,
}

/// A run that has begun, and has no verdict yet.
pub(super) struct OpenRun {
    /// Whether this is an operator's run, which has no end of its own, so that a stop completes it.
    pub is_manual: bool,
    /// How the run ended, if it was refused before its first cycle.
    pub refusal: Option<RunEnd>,
    pub law: Option<LawLink>,
}

/// An open plant that has no loop yet.
struct Opened {
    plant: Box<dyn Plant>,
    kind: PlantKind,
    bench: Bench,
    state_file: StateFile,
    is_real_time: bool,
    levels_on_stop: bool,
}

impl Opened {
    fn of(plan: &Plan, environment: &Environment) -> Result<Self, SessionError> {
        let plant = open_plant(&plan.loaded, plan.options, environment.clock)
            .map_err(|error| SessionError::of_opening(error, &plan.loaded))?;
        Ok(Self {
            plant: environment.wrapper.iter().fold(plant, |plant, wrap| wrap(plant)),
            kind: plan.options.plant,
            bench: plan.settings().bench.clone(),
            state_file: plan.state_file.clone(),
            is_real_time: plan.options.is_real_time(),
            levels_on_stop: true,
        })
    }
}

impl Session {
    /// Opens the plant without moving anything. No cycle runs until [`Self::idle`] or a run.
    pub fn open(plan: &Plan, environment: &Environment, stops_seen: StopCount) -> Result<Self, SessionError> {
        let first = Snapshot { stops: stops_seen, ..Snapshot::default() };
        Self::start(Opened::of(plan, environment)?, environment, first)
    }

    /// Opens only a real bench's drives, so that it can be levelled or reset whatever the state of its
    /// sensors and gains.
    pub(super) fn open_drives(
        loaded: &Loaded,
        access: Access,
        interrupts: &Interrupts,
    ) -> Result<Self, SessionError> {
        let (environment, bench) = (Environment::new(interrupts), &loaded.settings.bench);
        let hardware = Hardware::open_for(access, bench, loaded.bench_path.as_deref(), environment.clock)
            .map_err(|error| SessionError::of_opening(error, loaded))?;
        let state_file = StateFile::of(bench, loaded.bench_path.as_deref());
        let opened = Opened {
            plant: Box::new(hardware),
            kind: PlantKind::Hardware,
            bench: bench.clone(),
            state_file: if access == Access::Rescue { state_file.without_damaged() } else { state_file },
            is_real_time: true,
            levels_on_stop: false,
        };
        let mut session = Self::start(opened, &environment, Snapshot::default())?;
        session.begin(bench, &Gains::default(), &SignalTable::default(), None, None)?;
        Ok(session)
    }

    fn start(opened: Opened, environment: &Environment, mut first: Snapshot) -> Result<Self, SessionError> {
        let Opened { plant, kind, bench, state_file, is_real_time, levels_on_stop } = opened;
        let Environment { interrupts, clock, watcher, .. } = environment;
        let on_disk = state_file.load()?.faults;
        on_disk.iter().for_each(|fault| first.latched.insert(fault));
        first.tick.clock_s = if is_real_time { clock.now_s() } else { 0.0 };
        let (equipment, drivers) = (plant.equipment(), plant.drivers());
        let watcher = watcher.clone().map(|watcher| Box::new(watcher) as Box<dyn Sink>);
        let fanout = Arc::new(Mutex::new(Fanout::new(watcher, interrupts)));
        let observed = fanout.clone();
        let control = ControlLoop::start(
            Engine::new(plant, interrupts, first, levels_on_stop),
            if is_real_time { Pace::RealTime(*clock) } else { environment.simulated_pace.clone() },
            interrupts,
            drivers.clone(),
            move |output| locked(&observed).deliver(output),
        )?;
        let latch = (kind == PlantKind::Hardware)
            .then(|| DiskLatch::start(state_file, control.cell().clone(), on_disk));
        let (environment, latch) = (environment.clone(), latch.transpose()?);
        Ok(Self {
            environment,
            kind,
            equipment,
            drivers,
            bench,
            tare_n: None,
            has_given_up: false,
            fanout,
            open_run: None,
            latch,
            control,
        })
    }

    /// Rebuilds a simulated plant from `plan`, keeping the tare and the latched faults. If that fails, the
    /// old plant keeps running.
    pub fn rebuild(&mut self, plan: &Plan) -> Result<(), SessionError> {
        let opened = Opened::of(plan, &self.environment)?;
        // A stop after this snapshot is one that the new loop has not seen.
        let Snapshot { latched, fault_devices, stops, .. } = self.snapshot();
        let first = Snapshot { latched, fault_devices, stops, ..Snapshot::default() };
        let tare_n = self.tare_n;
        *self = Self::start(opened, &self.environment, first)?;
        self.tare_n = tare_n;
        Ok(())
    }

    /// Starts an idle loop, which moves nothing, with the plan's bench and gains.
    pub fn idle(&mut self, plan: &Plan) -> Result<(), SessionError> {
        self.begin(&plan.settings().bench, &plan.approved.gains, &plan.approved.signals, None, None)
    }

    pub(super) fn begin(
        &mut self,
        bench: &Bench,
        gains: &Gains,
        signals: &SignalTable,
        run: Option<(Box<dyn Director>, Option<LawPort>)>,
        stops_seen: Option<StopCount>,
    ) -> Result<(), SessionError> {
        self.environment.watcher.iter_mut().for_each(|watcher| watcher.expect_signals(signals));
        let tare = self.tare_n.map(|zero_n| Request::Tare { zero_n });
        let (director, law) = run.unzip();
        let task = Task {
            cycle: Cycle::new(bench, self.equipment, gains.safety),
            timing: bench.timing.clone(),
            flight_columns: FlightColumns::of(signals),
            payload_columns: bench.payload_columns(signals),
            opening: [Request::Gains(gains.clone())].into_iter().chain(tare).collect(),
            director,
            law: law.flatten(),
        };
        self.send(Message { instruction: Instruction::Begin(Box::new(task)), stops_seen })?;
        self.bench.clone_from(bench);
        self.has_given_up = false;
        Ok(())
    }

    /// Hands `cues` to one cycle, and returns once the snapshot shows their effect.
    pub fn cue(&mut self, cues: Cues, stops_seen: Option<StopCount>) -> Result<(), SessionError> {
        self.send(Message { instruction: Instruction::Cue(cues), stops_seen })
    }

    fn send(&mut self, message: Message) -> Result<(), SessionError> {
        match self.control.send(message) {
            true => Ok(()),
            false if self.cell().read(|snapshot| snapshot.is_broken) => Err(SessionError::Broken),
            false => Err(SessionError::Stopped),
        }
    }

    pub fn cell(&self) -> &SnapshotCell {
        self.control.cell()
    }

    pub fn snapshot(&self) -> Snapshot {
        self.cell().get()
    }

    /// The load cell's reading that counts as zero.
    pub fn tare_n(&self) -> Option<f64> {
        self.tare_n
    }

    pub fn drivers(&self) -> Option<&dyn Drivers> {
        self.drivers.as_deref()
    }

    /// Waits until the drives have confirmed their last command, if the plant has any.
    pub(super) fn await_confirmation(&mut self) -> Result<(), DriveError> {
        let confirmed = self.drivers().map_or(Ok(()), Drivers::await_confirmation);
        self.has_given_up = confirmed.is_err();
        confirmed
    }

    /// Waits for `condition`, for at most `within_s` on the loop's clock. Returns whether it was met.
    pub fn wait_until(&mut self, within_s: f64, mut condition: impl FnMut(&Snapshot) -> bool) -> bool {
        let (until_s, mut is_met) = (self.cell().read(|snapshot| snapshot.tick.clock_s) + within_s, false);
        self.control.wait_until(|snapshot| {
            is_met = condition(snapshot);
            is_met || snapshot.tick.clock_s > until_s
        });
        is_met
    }

    /// Waits until the cycle has seen every stop request, and no stop is under way.
    pub fn await_rest(&mut self) -> Result<(), SessionError> {
        let interrupts = self.environment.interrupts.clone();
        self.control.wait_until(|snapshot| {
            let is_current =
                (snapshot.stops, snapshot.is_exiting) == (interrupts.stops(), interrupts.stop_requested());
            !snapshot.has_task || is_current && !snapshot.is_stopping()
        });
        self.cell().read(|snapshot| match snapshot {
            Snapshot { is_broken: true, .. } => Err(SessionError::Broken),
            Snapshot { is_in_run: true, .. } => Err(SessionError::Armed),
            _ => Ok(()),
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if matches!(self.await_rest(), Err(SessionError::Armed)) {
            let _ = self.cue(Cues::asking([Request::Stop]), None);
            self.control.wait_until(|snapshot| !snapshot.is_in_run);
        }
        if !self.has_given_up
            && let Err(error) = self.await_confirmation()
        {
            match self.kind {
                PlantKind::Hardware => tracing::error!("THE TABLE MAY NOT BE LEVEL: {error}"),
                _ => tracing::debug!("closing the bench: {error}"),
            }
        }
        if let Some(Err(error)) = self.latch.as_ref().map(DiskLatch::sync) {
            tracing::error!("a fault is not latched on disk: {error}");
        }
    }
}
