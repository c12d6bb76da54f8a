//! Carries out the supervisor's jobs on the session, one at a time. Jobs may be slow, so stops bypass the
//! executor.

mod bench_watch;
mod gain_changes;
mod gains;
mod maintenance;
mod manual;
mod scenarios;
mod steering;

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::api::{ApiError, Caution, ErrorCode, Geometry, ScenarioChoice, StoredRun, Subject, timestamp};
use super::broadcast::LiveSink;
use super::state::{Assignment, ServerState};
use super::supervisor::{Answer, Effect, Input, Job};
use super::url_file::{self, UrlFile};
use super::{Config, ServeError};
use crate::controller::scenario::Cues;
use crate::session::runtime::StopCount;
use crate::session::verdict::LEVEL_UNCERTAINTY;
use crate::session::{
    Environment, Folder, Options, Plan, Run, RunOptions, Session, SessionError, expected_conditions, tuning,
};
use crate::signals::{Fault, PlantKind, Signal};
use bench_watch::BenchWatch;
use gain_changes::gain_changes;
use steering::Steering;

/// How often an idle executor checks the free disk space and the process's signals.
const IDLE_INTERVAL: Duration = Duration::from_millis(100);
/// How long to wait for a new plant's first sensor readings.
const WARM_UP_S: f64 = 1.0;

pub struct Executor {
    config: Config,
    state: Arc<ServerState>,
    environment: Environment,
    url: String,
    /// Creates each run's options, which say where it is recorded.
    pub run_options: Box<dyn Fn() -> RunOptions>,
    /// The plan for the current plant, with the operator's gains.
    plan: Plan,
    session: Session,
    bench_file: Option<BenchWatch>,
    /// The state of a manual run, while an operator has the bench armed.
    steering: Option<Steering>,
    url_file: Option<UrlFile>,
    /// The ID of the command whose job is in progress.
    command_id: Option<u64>,
    /// The error that ends the daemon, once there is one.
    failure: Option<ServeError>,
}

impl Executor {
    /// Opens the first plant. The daemon's clock and its live broadcast are added to `environment`.
    pub fn open(
        config: Config,
        state: Arc<ServerState>,
        environment: Environment,
        url: &str,
    ) -> Result<Self, ServeError> {
        let environment = Environment { clock: state.clock, ..environment }
            .watched_by(LiveSink::new(state.broadcaster.clone()));
        let plan = plan_for(&config, config.options.plant)?;
        // A law on UDP may be started after the daemon.
        if plan.settings().bench.controller.command.is_some() {
            plan.try_law(&state.interrupts)?;
        }
        let session = Session::open(&plan, &environment, state.interrupts.stops())?;
        let hardware = Options { plant: PlantKind::Hardware, ..config.options };
        let has_devices = config
            .layers
            .merge(hardware.plant)
            .is_ok_and(|loaded| expected_conditions(&loaded, hardware).is_ok());
        {
            let mut setup = state.setup();
            setup.plants = vec![PlantKind::Twin, PlantKind::Emulator];
            setup.plants.extend(has_devices.then_some(PlantKind::Hardware));
            setup.bench_file = plan.loaded.bench_path.as_deref().map(url_file::identity);
            setup.runs_dir = state.runs.dir().display().to_string();
            setup.controller_name = plan.settings().bench.controller.name();
            setup.scenarios = scenarios::built_in();
        }
        let (dir, part_limit_bytes) = (state.runs.dir().to_owned(), Some(config.part_limit_bytes));
        let mut executor = Self {
            run_options: Box::new(move || RunOptions {
                part_limit_bytes,
                ..RunOptions::recorded_in(Folder::Under(dir.clone()))
            }),
            bench_file: plan.loaded.bench_path.as_deref().map(BenchWatch::remember),
            url: url.to_owned(),
            config,
            state,
            environment,
            plan,
            session,
            steering: None,
            url_file: None,
            command_id: None,
            failure: None,
        };
        executor.watch_disk();
        executor.adopt_plant()?;
        Ok(executor)
    }

    /// Performs jobs until the process is asked to stop or the loop fails on real hardware, then waits for
    /// the bench to come to rest.
    pub fn serve(&mut self, jobs: &mpsc::Receiver<Assignment>) -> Result<(), ServeError> {
        while self.failure.is_none() && !self.state.interrupts.stop_requested() {
            if let Ok(assignment) = jobs.recv_timeout(IDLE_INTERVAL) {
                self.perform(assignment);
            }
            self.watch_disk();
        }
        self.conclude_run();
        let _ = self.session.await_rest();
        self.failure.take().map_or(Ok(()), Err)
    }

    #[cfg(test)]
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Performs a job and reports the result to the supervisor.
    pub fn perform(&mut self, Assignment { id, job, stops_seen }: Assignment) {
        let (mut effect, mut answer) = (Effect::None, Answer::Status);
        self.command_id = id;
        let result = self.require_awaited().and_then(|()| match job {
            Job::Arm => self.arm(stops_seen, &mut effect),
            Job::Step(step) => self.step(step, stops_seen).map(|stepped| effect = stepped),
            Job::SetGains(choice) => self.set_gains(&choice, stops_seen),
            Job::PreviewGains(choice) => {
                self.preview_gains(&choice).map(|preview| answer = Answer::Preview(Box::new(preview)))
            }
            Job::Tare => self.tare(stops_seen),
            Job::Reset => self.reset(stops_seen),
            Job::Level => self.level(),
            Job::Scenario(choice) => self.play(&choice, stops_seen).map(|playing| effect = playing),
            Job::Note(text) => self.note(text),
            Job::Inject(failure) => self.inject(&failure, stops_seen),
            Job::EndInjections(filter) => self.end_injections(&filter, stops_seen),
            Job::SwapPlant(plant) => self.swap_plant(plant, stops_seen),
            Job::Recover => {
                effect = self.recover();
                Ok(())
            }
        });
        self.show_tare();
        self.state.tell(Some(Input::Done(effect, result.map(|()| answer))));
    }

    fn require_awaited(&self) -> Result<(), ApiError> {
        let is_awaited = self.command_id.is_none_or(|id| self.state.is_awaited(id));
        is_awaited.then_some(()).ok_or_else(ApiError::abandoned)
    }

    fn show_tare(&self) {
        let (mut setup, tare_n) = (self.state.setup(), self.session.tare_n());
        (setup.tare_n, setup.tared) = (tare_n.unwrap_or(0.0), tare_n.is_some());
    }

    /// Starts a scenario. Hardware stays open; a twin or an emulator is rebuilt from the scenario's settings
    /// and start.
    fn play(&mut self, choice: &ScenarioChoice, stops_seen: StopCount) -> Result<Effect, ApiError> {
        let options = Options { seed: choice.seed.unwrap_or(self.plan.options.seed), ..self.plan.options };
        let plan = Plan::new(
            scenarios::load(choice, &self.config.layers, options.plant, &self.state.runs)?,
            options,
        )?;
        let judge = plan.judge()?;
        self.require_ready(stops_seen)?;
        if !self.is_hardware() {
            self.session.rebuild(&plan)?;
            self.state.follow(self.session.cell());
        }
        let started = self.session.start_scenario(&plan, judge, (self.run_options)(), stops_seen);
        let dir = started.inspect_err(|_| self.return_to_idle())?;
        let gains = tuning(plan.settings(), plan.conditions.bus_period_s).ok();
        let mut setup = self.state.setup();
        setup.bench = Geometry::from(&plan.settings().bench);
        setup.cautions = Subject::Request.cautions(plan.approved.warnings.clone());
        gains.inspect(|gains| setup.gains = gains.into());
        Ok(Effect::Playing {
            run: run_name(&dir),
            scenario: plan.header().scenario,
            duration_s: plan.approved.script.duration_s,
        })
    }

    /// Switches to another plant. The new one is opened first, so that a failure leaves the old one running.
    fn swap_plant(&mut self, plant: PlantKind, stops_seen: StopCount) -> Result<(), ApiError> {
        if plant == PlantKind::Hardware && self.is_hardware() {
            return Ok(());
        }
        let refusal = |error: SessionError| ErrorCode::Refused.because(error);
        let plan = plan_for(&self.config, plant).map_err(refusal)?;
        let session = Session::open(&plan, &self.environment, stops_seen).map_err(refusal)?;
        // An emergency stop that the old plant latched meanwhile would be lost with that plant.
        if self.state.interrupts.has_stopped_since(stops_seen) {
            return Err(SessionError::Stopped.into());
        }
        let mut losses = gain_changes(self.chosen_gains(), plan.settings().bench.control.gains);
        losses.extend(self.session.tare_n().map(|_| "the tare is gone".to_owned()));
        (self.plan, self.session) = (plan, session);
        self.adopt_plant()?;
        if !losses.is_empty() {
            self.state.broadcaster.announce("settings_lost", &losses.join("; "));
        }
        Ok(())
    }

    /// Resets the daemon's state for a plant that has just been opened for `self.plan`.
    fn adopt_plant(&mut self) -> Result<(), SessionError> {
        let bench_path = self.plan.loaded.bench_path.as_deref().filter(|_| self.is_hardware());
        self.url_file = bench_path.map(|path| UrlFile::create(path, &self.url));
        let plant = self.plan.options.plant;
        self.state.setup().plant = plant;
        self.idle()?;
        self.show_tare();
        // This comes last, so that a client which sees the new time also sees the new gains and tare.
        let mut setup = self.state.setup();
        (setup.cautions, setup.plant_opened_at) = (Vec::new(), timestamp(jiff::Timestamp::now()));
        drop(setup);
        self.state.broadcaster.announce("plant_opened", &format!("the plant is now the {plant}"));
        self.session.wait_until(WARM_UP_S, |snapshot| snapshot.tick.status.blocker.is_none());
        Ok(())
    }

    fn idle(&mut self) -> Result<(), SessionError> {
        self.state.follow(self.session.cell());
        self.session.idle(&self.plan)?;
        self.state.setup().bench = Geometry::from(&self.plan.settings().bench);
        self.show_gains();
        // Release the floater, so that an idle twin drifts as a real floater does.
        self.session.cue(Cues { release: true, ..Cues::default() }, None)
    }

    fn recover(&mut self) -> Effect {
        let was_manual = self.steering.take().is_some();
        let run = self.conclude_run();
        if !was_manual || self.session.snapshot().is_broken {
            self.return_to_idle();
        }
        Effect::Idle(run.map(Box::new))
    }

    /// Returns to idle with the daemon's own settings. A simulated plant is rebuilt, even if its loop has
    /// failed.
    fn return_to_idle(&mut self) {
        let snapshot = self.session.snapshot();
        let result = match self.is_hardware() {
            true if snapshot.is_broken => {
                let has_hung = snapshot.latched.contains(Fault::LoopHung);
                Err(ServeError::Broken(if has_hung { Fault::LoopHung } else { Fault::InternalError }))
            }
            true => self.idle().map_err(ServeError::from),
            false => self.session.rebuild(&self.plan).and_then(|()| self.idle()).map_err(ServeError::from),
        };
        self.failure = result.err();
    }

    fn conclude_run(&mut self) -> Option<StoredRun> {
        let Run { summary, dir, saved } = self.session.finish().ok()?;
        let (name, unsaved) = (run_name(&dir), saved.err().map(|error| error.to_string()));
        let caution = |text: String| Caution {
            about: if text == LEVEL_UNCERTAINTY { Subject::Level } else { Subject::LastRun },
            text,
        };
        self.state.setup().cautions =
            unsaved.into_iter().chain(summary.warnings.clone()).map(caution).collect();
        self.state.broadcaster.announce("run_ended", &summary.to_string());
        let files = self.state.runs.get(&name).map(|stored| stored.files).unwrap_or_default();
        let started_at = summary.started_at.clone();
        Some(StoredRun { name, summary: Some(summary), files, started_at, in_progress: false })
    }

    /// Checks that a run can start. The devices may take seconds to answer, so it then checks that the client
    /// is still waiting.
    fn require_ready(&mut self, stops_seen: StopCount) -> Result<(), ApiError> {
        self.require_fit_to_record()?;
        self.session.require_ready(stops_seen)?;
        self.require_awaited()
    }

    fn require_fit_to_record(&self) -> Result<(), ApiError> {
        self.bench_file.iter().filter(|_| self.is_hardware()).try_for_each(BenchWatch::require_unchanged)?;
        self.watch_disk();
        let trouble = self.state.disk_trouble();
        trouble
            .map_or(Ok(()), |trouble| Err(ErrorCode::Refused.because(format_args!("cannot arm: {trouble}"))))
    }

    fn watch_disk(&self) {
        let free_bytes = self.state.runs.free_bytes();
        self.state.setup().disk_free_bytes = free_bytes;
    }

    fn is_hardware(&self) -> bool {
        self.plan.options.plant == PlantKind::Hardware
    }

    fn length_m(&self) -> f64 {
        let length_m = self.session.cell().read(|snapshot| snapshot.tick.row.get(Signal::Length));
        length_m.unwrap_or(self.plan.settings().bench.tether.length_m)
    }
}

fn plan_for(config: &Config, plant: PlantKind) -> Result<Plan, SessionError> {
    Plan::new(config.layers.merge(plant)?, Options { plant, ..config.options })
}

fn run_name(dir: &Path) -> String {
    dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
