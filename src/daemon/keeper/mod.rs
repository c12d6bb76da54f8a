//! Owns the plant, keeps one session running on it, and carries out orders one at a time.

mod bench_watch;
mod gains;
mod manual;
mod operator;
mod scenarios;
mod session;
mod upkeep;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::api::{ApiError, ErrorCode, Geometry, Status, StoredRun};
use super::hub::Hub;
use super::url_file::UrlFile;
use super::view::View;
use super::{Config, ServeError, url_file};
use crate::controller::scenario::Cues;
use crate::plants::hardware::OpenError;
use crate::session::{Attendance, Folder, Options, Plan, Run, Station, expected_conditions};
use crate::signals::{Fault, FaultSet, PlantKind, Request};
use bench_watch::BenchWatch;
use manual::Steering;
use session::{Kind, Parked, Remains, Session};

const POLL_INTERVAL: Duration = Duration::from_millis(5);
const DISK_INTERVAL: Duration = Duration::from_secs(1);
/// Only a loop that has broken down takes this long over a request.
const ANSWER_WITHIN_S: f64 = 5.0;

pub type Order = Box<dyn FnOnce(&mut Keeper) + Send>;

pub struct Keeper {
    config: Config,
    hub: Arc<Hub>,
    url: String,
    /// For the present plant, with the operator's gains.
    plan: Plan,
    bench_file: Option<BenchWatch>,
    tare_n: Option<f64>,
    session: Option<Session>,
    /// While armed by an operator.
    steering: Option<Steering>,
    url_file: Option<UrlFile>,
    /// Why the daemon cannot go on.
    breakdown: Option<ServeError>,
}

impl Keeper {
    pub fn open(config: Config, hub: Arc<Hub>, url: &str) -> Result<Self, ServeError> {
        let (plan, station) = open_plant(&config, config.options.plant)?;
        let hardware = Options { plant: PlantKind::Hardware, ..config.options };
        let has_devices = config
            .layers
            .merge(hardware.plant)
            .is_ok_and(|loaded| expected_conditions(&loaded, hardware).is_ok());
        {
            let setup = &mut hub.view().setup;
            setup.plants = vec![PlantKind::Twin, PlantKind::Emulator];
            setup.plants.extend(has_devices.then_some(PlantKind::Hardware));
            setup.bench_file = plan.loaded.bench_path.as_deref().map(url_file::identity);
            setup.runs_dir = hub.runs.dir().display().to_string();
            setup.scenarios = scenarios::built_in();
        }
        let url = url.to_owned();
        let mut keeper = Self {
            bench_file: plan.loaded.bench_path.as_deref().map(BenchWatch::remember),
            config,
            hub,
            url,
            plan,
            tare_n: None,
            session: None,
            steering: None,
            url_file: None,
            breakdown: None,
        };
        keeper.watch_disk();
        keeper.move_in(station);
        keeper.breakdown.take().map_or(Ok(keeper), Err)
    }

    /// Until the process is asked to stop, or the loop breaks down.
    pub fn serve(mut self, inbox: &mpsc::Receiver<Order>) -> Result<(), ServeError> {
        let mut disk_seen = Instant::now();
        while self.breakdown.is_none() && !self.hub.interrupts.stop_requested() {
            let order = inbox.recv_timeout(2 * POLL_INTERVAL);
            let _ = self.recover();
            if let Ok(order) = order {
                order(&mut self);
            }
            if disk_seen.elapsed() > DISK_INTERVAL {
                self.watch_disk();
                disk_seen = Instant::now();
            }
        }
        self.end_session();
        self.breakdown.map_or(Ok(()), Err)
    }

    pub fn status(&self) -> Status {
        self.hub.status()
    }

    fn kind(&self) -> Option<Kind> {
        self.session.as_ref().map(|session| session.kind)
    }

    /// Begins afresh on a plant that has just been opened for `self.plan`.
    fn move_in(&mut self, station: Station) {
        let plant = self.plan.options.plant;
        let bench_path = self.plan.loaded.bench_path.as_deref().filter(|_| plant == PlantKind::Hardware);
        self.url_file = bench_path.map(|path| UrlFile::create(path, &self.url));
        self.tare_n = None;
        {
            let mut view = self.hub.view();
            (view.setup.plant, view.tick) = (plant, Default::default());
            view.loads_n.clear();
        }
        self.rest(Some(Parked { station, cycle: None }));
        self.show_gains();
        self.wait_until(1.0, |view| view.tick.status.blocker.is_none());
    }

    /// Goes back to idling if the session has ended by itself. The error is why it never began.
    fn recover(&mut self) -> Result<(), ApiError> {
        if !self.session.as_ref().is_some_and(Session::is_over) {
            return Ok(());
        }
        let was_scenario = self.kind() == Some(Kind::Scenario);
        let Remains { parked, error, .. } = self.end_session();
        self.rest(parked);
        if was_scenario {
            self.show_gains();
        }
        error.map_or(Ok(()), |error| Err(scenarios::refusal(error)))
    }

    /// Stops the bench if need be. [`Self::rest`] or another session must follow.
    fn end_session(&mut self) -> Remains {
        let remains = self.session.take().map(|mut session| session.end()).unwrap_or_default();
        self.steering = None;
        self.hub.view().is_current = false;
        if let Some(error) = &remains.error {
            tracing::error!("{error}");
            self.hub.view().setup.warnings = vec![error.to_string()];
        }
        let recording = self.hub.view().setup.recording.clone();
        match (recording, &remains.run) {
            (Some(name), Some(run)) => self.report(name, run),
            // It goes only if it is empty.
            (Some(name), None) => drop(std::fs::remove_dir(self.hub.runs.dir().join(name))),
            (None, _) => {}
        }
        let faults = self.hub.view().tick.status.faults;
        let broken =
            [Fault::LoopHung, Fault::InternalError].into_iter().find(|fault| faults.contains(*fault));
        if let Some(fault) = broken.filter(|_| remains.parked.is_none()) {
            let message =
                format!("the loop broke down with {fault}; the legs were told to level, so look at them");
            self.breakdown = Some(ServeError::Fault(message));
        }
        remains
    }

    fn report(&self, name: String, run: &Run) {
        let files = self.hub.runs.get(&name).map(|stored| stored.files).unwrap_or_default();
        let unsaved = run.saved.as_ref().err().map(ToString::to_string);
        {
            let setup = &mut self.hub.view().setup;
            setup.last_run = Some(StoredRun { name, summary: Some(run.summary.clone()), files });
            setup.warnings = unsaved.into_iter().chain(run.summary.warnings.clone()).collect();
        }
        self.hub.announce("run_ended", &run.summary.to_string());
    }

    /// Starts the idle loop, on a newly opened plant if none is left.
    fn rest(&mut self, parked: Option<Parked>) {
        if self.breakdown.is_none() && !self.hub.interrupts.stop_requested() {
            self.breakdown = self.start_idling(parked).err();
        }
        self.wait_for_answer();
        let setup = &mut self.hub.view().setup;
        (setup.recording, setup.scenario, setup.step) = (None, None, None);
        setup.bench = Geometry::from(&self.plan.settings().bench);
        setup.tare_n = self.tare_n.unwrap_or(0.0);
    }

    fn start_idling(&mut self, parked: Option<Parked>) -> Result<(), ServeError> {
        let parked = match parked {
            Some(parked) => parked,
            None => {
                // A new twin or emulator has a new load cell.
                self.tare_n = self.tare_n.filter(|_| self.plan.options.plant == PlantKind::Hardware);
                Parked { station: open_plant(&self.config, self.plan.options.plant)?.1, cycle: None }
            }
        };
        let shown = self.hub.view().tick.status.faults;
        let is_known = |fault: &Fault| parked.cycle.is_some() && shown.contains(*fault);
        let faults: FaultSet =
            shown.iter().chain(self.plan.latched()?.iter()).filter(|fault| !is_known(fault)).collect();
        let tare = self.tare_n.filter(|_| parked.cycle.is_none()).map(|zero_n| Request::Tare { zero_n });
        let mut opening: Vec<_> = tare.into_iter().chain(faults.iter().map(Request::Raise)).collect();
        opening.push(Request::Gains(self.plan.approved.gains.clone()));
        self.session = Some(Session::idle(&self.hub, &self.plan, parked, opening)?);
        Ok(())
    }

    /// Gives `plan` a folder and the operator's tare, and shows that it is being recorded.
    fn begin_recording(&self, plan: &mut Plan) -> Result<PathBuf, ApiError> {
        let header = plan.header();
        let dir = (Folder::Under(self.hub.runs.dir().to_owned()).claim(&header.scenario, header.plant))
            .map_err(|error| ErrorCode::Refused.because(error))?;
        plan.attendance = Attendance::new(self.tare_n, self.config.part_limit_bytes);
        Ok(dir)
    }

    fn launch(&mut self, session: std::io::Result<Session>, dir: &std::path::Path) {
        match session {
            Ok(session) => self.session = Some(session),
            Err(error) => self.breakdown = Some(error.into()),
        }
        let setup = &mut self.hub.view().setup;
        setup.recording = dir.file_name().map(|name| name.to_string_lossy().into_owned());
        setup.runs_started += 1;
    }

    /// Hands `cues` to the cycle, and waits until their effect shows.
    fn cue(&mut self, cues: Cues) -> Result<(), ApiError> {
        let mailbox = self.session.as_mut().and_then(|session| session.mailbox.as_mut());
        match mailbox.is_some_and(|mailbox| mailbox.post(cues)) && self.wait_for_answer() {
            true => Ok(()),
            false => Err(ErrorCode::Refused.because("the bench stopped before it took the request")),
        }
    }

    fn ask(&mut self, requests: impl IntoIterator<Item = Request>) -> Result<(), ApiError> {
        self.cue(Cues { requests: requests.into_iter().collect(), ..Cues::default() })
    }

    fn wait_for_answer(&self) -> bool {
        let mailbox = self.session.as_ref().and_then(|session| session.mailbox.as_ref());
        self.wait_until(ANSWER_WITHIN_S, |view| {
            mailbox.is_none_or(|mailbox| mailbox.is_answered_by(view.tick.index))
        })
    }

    /// Gives up if the session ends first.
    fn wait_until(&self, within_s: f64, condition: impl Fn(&View) -> bool) -> bool {
        let started = Instant::now();
        loop {
            let is_over = self.session.as_ref().is_none_or(Session::is_over);
            let view = self.hub.view();
            if view.is_current && condition(&view) {
                return true;
            }
            drop(view);
            if is_over || started.elapsed().as_secs_f64() > within_s {
                return false;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn watch_disk(&self) {
        let (free_bytes, needed_bytes) = (self.hub.runs.free_bytes(), self.config.min_free_bytes);
        let mut view = self.hub.view();
        view.setup.disk_free_bytes = free_bytes;
        view.disk_trouble = free_bytes.filter(|free_bytes| *free_bytes < needed_bytes).map(|free_bytes| {
            format!(
                "the disk is nearly full: {} has {} MB free, and a run needs {} MB; move old runs away",
                self.hub.runs.dir().display(),
                free_bytes / 1_000_000,
                needed_bytes / 1_000_000
            )
        });
    }
}

/// Moves nothing.
fn open_plant(config: &Config, plant: PlantKind) -> Result<(Plan, Station), ServeError> {
    let loaded = config.layers.merge(plant).map_err(|error| ServeError::BadInput(error.to_string()))?;
    let plan = Plan::new(loaded, Options { plant, ..config.options })?;
    let station = Station::open(&plan.loaded, plan.options).map_err(|error| match error {
        OpenError::Settings(problem) => ServeError::BadInput(plan.loaded.locate(problem).to_string()),
        OpenError::State(_) => ServeError::BadInput(error.to_string()),
        OpenError::Busy { .. } | OpenError::Unreachable { .. } => ServeError::Fault(error.to_string()),
    })?;
    Ok((plan, station))
}
