//! Arms a session for an operator or a scenario, and gives the run its verdict.

use std::borrow::Cow;
use std::path::PathBuf;

use super::bench_session::OpenRun;
use super::rehearsal::{Rehearsal, RehearsalVerdict};
use super::runtime::{Interrupts, LawPort, RunLog, StopCount};
use super::verdict::{Judge, RunEnd};
use super::verdict_sink::VerdictSink;
use super::{Environment, Folder, LawLink, Plan, Run, RunOptions, Session, SessionError, recheck};
use crate::controller::scenario::{Cues, Ending, Script, Sequencer};
use crate::plants::hardware::{OpenError, locked};
use crate::recording::Note;
use crate::settings::Settings;
use crate::signals::{Blocker, Device, DriveError, Fault, FaultSet, PlantKind, Request, Signal, Vec2};

/// Plays a plan's scenario to its end. The run gets a verdict even if the bench is latched, busy or
/// unreachable.
///
/// `session` lets runs share one open bench. If it is empty, the plant is opened into it.
pub fn run(
    plan: &Plan,
    session: &mut Option<Session>,
    environment: &Environment,
    options: RunOptions,
) -> Result<Run, SessionError> {
    options.folder.iter().try_for_each(Folder::check_free)?;
    let (judge, stops_seen, latched) = (plan.judge()?, environment.interrupts.stops(), plan.latched()?);
    let refuse = |judge, options, end| Ok(VerdictSink::create(plan, judge, options)?.conclude(end));
    if !latched.is_empty() {
        return refuse(judge, options, latched_earlier(latched));
    }
    let session = match session.take().map_or_else(|| Session::open(plan, environment, stops_seen), Ok) {
        Ok(opened) => session.insert(opened),
        Err(SessionError::Open(error)) => {
            let ending =
                if matches!(error, OpenError::Busy { .. }) { Ending::Busy } else { Ending::Unreachable };
            return refuse(judge, options, RunEnd::refused(ending, error));
        }
        Err(error) => return Err(error),
    };
    session.start_scenario(plan, judge, options, stops_seen)?;
    session.finish()
}

/// Plays a plan's scenario on a twin of its own, from `position_m` if that is given, and keeps no files.
pub fn rehearse(plan: &Plan, position_m: Option<Vec2>) -> Rehearsal {
    let environment = Environment::new(&Interrupts::default());
    Rehearsal::of(plan, position_m, |twin, options| run(twin, &mut None, &environment, options))
}

fn latched_earlier(faults: FaultSet) -> RunEnd {
    let names: Vec<_> = faults.iter().map(|fault| fault.to_string()).collect();
    let names = names.join(" with ");
    let why =
        format_args!("{names} is latched from an earlier run; mend the cause, then run `tiptilt reset`");
    let mut end = RunEnd::refused(Ending::Latched, why);
    faults.iter().for_each(|fault| end.log.raise(fault, None));
    end
}

impl Session {
    /// Begins a plan's scenario, and returns the run's folder. [`Self::finish`] must follow.
    ///
    /// On the emulator and on hardware, it first measures the devices' rates and checks the gains again with
    /// them.
    pub fn start_scenario(
        &mut self,
        plan: &Plan,
        judge: Judge,
        options: RunOptions,
        stops_seen: StopCount,
    ) -> Result<PathBuf, SessionError> {
        self.await_rest()?;
        let mut plan = Cow::Borrowed(plan);
        let (law, port) = self.start_law_if(plan.settings().hands_over(), &mut plan, stops_seen)?;
        let refusal = if self.drivers.is_some() { self.survey(&plan, stops_seen)? } else { None };
        // A calibration wraps the plant to alter its behaviour, which a rehearsal on the twin would not
        // model.
        if self.kind == PlantKind::Hardware && refusal.is_none() && self.environment.wrapper.is_none() {
            let warning = self.rehearsal_warning(&plan);
            plan.to_mut().approved.warnings.extend(warning);
        }
        let sink = VerdictSink::create(&plan, judge, options)?;
        let (script, open) = (plan.approved.script.clone(), OpenRun { is_manual: false, refusal, law });
        Ok(self.launch(&plan, sink, (script, port), open, stops_seen))
    }

    fn rehearsal_warning(&self, plan: &Plan) -> Option<String> {
        let row = self.cell().read(|snapshot| snapshot.tick.row);
        let position_m = row.get(Signal::X).zip(row.get(Signal::Y)).map(|(x_m, y_m)| Vec2::new(x_m, y_m));
        let Rehearsal { account, verdict } = rehearse(plan, position_m);
        matches!(verdict, RehearsalVerdict::Braked | RehearsalVerdict::Doubtful)
            .then_some(account)
            .inspect(|account| tracing::warn!("{account}"))
    }

    /// Begins an operator's run, in which [`Self::steer`] gives the goals, and returns its folder. The bench
    /// is armed unless the run is over already. [`Self::finish`] must follow.
    pub fn arm(
        &mut self,
        plan: &Plan,
        options: RunOptions,
        stops_seen: StopCount,
    ) -> Result<PathBuf, SessionError> {
        self.require_ready(stops_seen)?;
        // Any later step may hand over to the law, and by then the run's signals are fixed.
        let (has_law, mut plan) = (plan.settings().bench.controller.name().is_some(), Cow::Borrowed(plan));
        let (law, port) = self.start_law_if(has_law, &mut plan, stops_seen)?;
        let judge = Judge::new(plan.settings(), &plan.approved.signals)
            .map_err(|problem| plan.loaded.locate(problem))?;
        let sink = VerdictSink::create(&plan, judge, options)?;
        let script = Script { duration_s: f64::INFINITY, ..plan.approved.script.clone() };
        let dir = self.launch(
            &plan,
            sink,
            (script, port),
            OpenRun { is_manual: true, refusal: None, law },
            stops_seen,
        );
        self.control.wait_until(|snapshot| snapshot.log.has_armed || !snapshot.is_in_run);
        Ok(dir)
    }

    /// Hands an operator's requests to the armed cycle.
    pub fn steer(&mut self, requests: Vec<Request>, stops_seen: StopCount) -> Result<(), SessionError> {
        self.cue(Cues::asking(requests), Some(stops_seen))?;
        self.cell()
            .read(|snapshot| snapshot.tick.status.state.is_armed())
            .then_some(())
            .ok_or(SessionError::NotArmed)
    }

    /// Writes a note into the present run.
    pub fn note(&self, text: String) -> Result<(), SessionError> {
        let clock_s = self.cell().read(|snapshot| snapshot.tick.clock_s);
        locked(&self.fanout)
            .run
            .as_ref()
            .map(|run| run.note(Note { clock_s, text }))
            .ok_or(SessionError::NotRecording)
    }

    fn start_law_if(
        &self,
        is_needed: bool,
        plan: &mut Cow<Plan>,
        stops_seen: StopCount,
    ) -> Result<(Option<LawLink>, Option<LawPort>), SessionError> {
        let started = is_needed.then(|| plan.to_mut().start_law(&self.environment.interrupts, stops_seen));
        Ok(started.transpose()?.unzip())
    }

    fn survey(&mut self, plan: &Plan, stops_seen: StopCount) -> Result<Option<RunEnd>, SessionError> {
        if !self.cell().read(|snapshot| snapshot.has_task)
            || self.bench.timing != plan.settings().bench.timing
        {
            self.idle(plan)?;
        }
        self.check_latch()?;
        let listened = self.listen(stops_seen);
        let snapshot = self.snapshot();
        let ending = match (listened, snapshot.tick.status.blocker) {
            _ if !snapshot.latched.is_empty() => Ending::Faulted,
            (Err(_), _) => Ending::Stopped,
            (_, Some(blocker @ Blocker::Silent(_))) => Ending::NeverArmed(blocker),
            _ => {
                let measured = self.measure(plan);
                measured.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
                let settings = Settings { bench: measured.bench, ..plan.settings().clone() };
                recheck(&settings, &plan.approved, &measured.conditions)
                    .map_err(|problem| plan.loaded.locate(problem))?;
                return Ok(None);
            }
        };
        Ok(Some(self.never_began(ending)))
    }

    fn never_began(&self, ending: Ending) -> RunEnd {
        let (snapshot, mut log) = (self.snapshot(), RunLog::default());
        snapshot.latched.iter().for_each(|fault| log.raise(fault, snapshot.device_of(fault)));
        if self.environment.interrupts.stops().emergency != snapshot.stops.emergency {
            log.raise(Fault::EmergencyStop, None);
        }
        log.ending = Some(ending);
        RunEnd { detail: (ending == Ending::Stopped).then(|| "before arming".into()), ..RunEnd::of(log) }
    }

    fn launch(
        &mut self,
        plan: &Plan,
        sink: Box<VerdictSink>,
        (script, port): (Script, Option<LawPort>),
        mut open: OpenRun,
        stops_seen: StopCount,
    ) -> PathBuf {
        let dir = sink.dir.clone();
        locked(&self.fanout).run = Some(sink);
        if open.refusal.is_none() {
            let (gains, director) = (script.gains.clone(), Box::new(Sequencer::new(script)));
            if self
                .begin(
                    &plan.settings().bench,
                    &gains,
                    &plan.approved.signals,
                    Some((director, port)),
                    Some(stops_seen),
                )
                .is_err()
            {
                // The stop may have been an emergency stop, which the verdict must name.
                let _ = self.await_rest();
                open.refusal = Some(self.never_began(Ending::Stopped));
            }
        }
        self.open_run = Some(open);
        dir
    }

    /// Waits until the run has ended and the bench has stopped, then until the disk has the run.
    pub fn finish(&mut self) -> Result<Run, SessionError> {
        let OpenRun { is_manual, refusal, law } = self.open_run.take().ok_or(SessionError::NotRecording)?;
        self.control.wait_until(|snapshot| !snapshot.is_in_run);
        let mut end = refusal.unwrap_or_else(|| self.confirm_stop());
        self.control.flush();
        let mut sink = locked(&self.fanout).run.take().ok_or(SessionError::NotRecording)?;

        let is_exiting = self.environment.interrupts.stop_requested();
        match end.log.ending {
            Some(Ending::Stopped) if is_manual && is_exiting => {
                end.detail = Some("the daemon was shut down".into())
            }
            Some(Ending::Stopped) if is_manual && end.log.has_armed => {
                end.log.ending = Some(Ending::Completed)
            }
            Some(Ending::NeverArmed(Blocker::Silent(device))) => {
                let why = self.drivers.as_ref().and_then(|drivers| drivers.diagnose(device));
                end.detail = why.map(|why| format!("nothing usable comes from {device}: {why}"));
            }
            _ => {}
        }
        end.tare_n = self.tare_n;
        end.warnings.extend(law.into_iter().flat_map(|mut law| law.close()));
        if let Some(mut gap) =
            self.cell().read(|snapshot| snapshot.gap.notice()).filter(|_| end.log.dropped > 0)
        {
            sink.observe(&mut gap, None);
        }
        let has_armed = end.log.has_armed;
        let run = sink.conclude(end);
        // A fault that arose after the run's last cycle must also keep the next run from arming.
        for fault in run.summary.faults.iter().filter(|_| has_armed) {
            self.latch_now(fault.name);
        }
        if let Some(latch) = &self.latch {
            let _ =
                latch.sync().inspect_err(|error| tracing::error!("a fault is not latched on disk: {error}"));
        }
        Ok(run)
    }

    /// Waits for the drives to confirm the last command. Returns the result, with the engine's log of the
    /// run.
    fn confirm_stop(&mut self) -> RunEnd {
        let has_armed = self.cell().read(|snapshot| snapshot.log.has_armed);
        let drivers = self.drivers.clone().filter(|_| has_armed);
        for (_, device) in
            self.snapshot().fault_devices.into_iter().filter(|(_, device)| Device::DRIVES.contains(device))
        {
            drivers
                .iter()
                .filter_map(|drivers| drivers.diagnose(device))
                .for_each(|why| tracing::warn!("{device}: {why}"));
        }
        let confirmed = if has_armed { self.await_confirmation() } else { Ok(()) };
        let snapshot = self.snapshot();
        // After a fault the cycle does not wait for a leg that has failed, but its driver does.
        let has_levelled_since =
            !snapshot.log.faults.is_empty() && drivers.as_ref().is_some_and(|drivers| drivers.is_level());
        let is_level = !has_armed || snapshot.log.stopped_level != Some(false) || has_levelled_since;
        let stopped = confirmed.and(is_level.then_some(()).ok_or(DriveError::NotLevel));
        if stopped.is_err() && snapshot.latched.is_empty() && self.kind == PlantKind::Hardware {
            self.latch_now(Fault::DriveSilent);
        }
        let saved = drivers.map_or(Ok(()), |drivers| drivers.save_positions());
        RunEnd { unconfirmed_stop: stopped.and(saved).err(), ..RunEnd::of(snapshot.log) }
    }

    fn latch_now(&mut self, fault: Fault) {
        if !self.cell().read(|snapshot| snapshot.latched.contains(fault)) {
            let _ = self.cue(Cues::asking([Request::Raise(fault)]), None);
        }
    }
}
