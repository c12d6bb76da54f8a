//! Runs a calibration procedure as an ordinary scenario.

use std::sync::{Arc, Mutex};

use super::calibration::Calibration;
use super::error::{CalibrationError, Implausible};
use super::overrides::{CalibrationOverrides, OverriddenPlant};
use super::trace::Tracer;
use crate::controller::safety::off_table;
use crate::plants::hardware::locked;
use crate::session::report::write_file;
use crate::session::{self, Environment, Folder, Options, Plan, RunOptions, Session, SessionError};
use crate::settings::{Bench, Loaded, Scenario};
use crate::signals::{Device, Outcome, Plant, Stamped, Vec2};

/// The error allowed for in the tether's length until it has been calibrated.
const TETHER_UNCERTAINTY_M: f64 = 0.08;
const CALM_M_S: f64 = 0.01;
const CALM_FOR_S: f64 = 0.5;
/// The longest wait for the floater to come to rest. After it, the procedure starts anyway.
const CALM_WITHIN_S: f64 = 8.0;

/// A calibration that moves the table.
pub trait Procedure {
    /// A description of what will happen, for the operator to confirm.
    fn announcement(&self) -> String;

    fn scenario(&self) -> Scenario;

    /// Adjusts the bench and the plant that the cycle sees during the procedure.
    fn prepare(&self, bench: &mut Bench) -> CalibrationOverrides {
        bench.control.tether_search_m = bench.control.tether_search_m.max(TETHER_UNCERTAINTY_M);
        CalibrationOverrides::default()
    }

    fn conclude(&self, trace: &Tracer) -> Result<Calibration, CalibrationError>;
}

/// The table's centre, or the nearest point to it at which the tether is certainly slack.
pub fn slack_point_m(bench: &Bench) -> Vec2 {
    let anchor_m = Vec2::from(bench.tether.anchor_m);
    let slack_m =
        if bench.tether.attached { bench.tether.length_m - TETHER_UNCERTAINTY_M } else { f64::INFINITY };
    anchor_m - anchor_m.cap_magnitude(slack_m.max(0.0))
}

/// A procedure that has passed the preflight.
pub struct Trial<'a> {
    procedure: &'a dyn Procedure,
    described: &'a Loaded,
    overrides: CalibrationOverrides,
    pub plan: Plan,
}

impl<'a> Trial<'a> {
    /// Plans the procedure. `described` must have the tether length that the spool was left at.
    pub fn new(
        procedure: &'a dyn Procedure,
        described: &'a Loaded,
        options: Options,
    ) -> Result<Self, SessionError> {
        let mut loaded = described.clone();
        loaded.settings.scenario = Scenario { start: loaded.settings.scenario.start, ..procedure.scenario() };
        let overrides = procedure.prepare(&mut loaded.settings.bench);
        let mut plan = Plan::new(loaded, options)?;
        plan.conditions.equipment.camera &= !overrides.hides_camera;
        Ok(Self { procedure, described, overrides, plan })
    }

    /// Opens the plant as it is described, and runs the procedure on it.
    pub fn perform(
        &self,
        folder: Folder,
        environment: &Environment,
    ) -> Result<Calibration, CalibrationError> {
        let (overrides, inner) = (self.overrides, environment.wrapper.clone());
        let wrap = move |plant| {
            let plant = inner.iter().fold(plant, |plant, wrap| wrap(plant));
            Box::new(OverriddenPlant { plant, overrides }) as Box<dyn Plant>
        };
        let environment = Environment { wrapper: Some(Arc::new(wrap)), ..environment.clone() };
        let described = Plan { loaded: self.described.clone(), ..self.plan.clone() };
        let mut session = Session::open(&described, &environment, environment.interrupts.stops())?;
        let bench = &self.plan.settings().bench;
        if self.plan.options.is_real_time() {
            session.idle(&self.plan)?;
            await_calm(&mut session, bench)?;
        }
        let command_delay_s = self.plan.approved.gains.safety.command_delay_s;
        let tracer = Arc::new(Mutex::new(Tracer::new(bench, command_delay_s)));
        let options = RunOptions { sink: Some(Box::new(tracer.clone())), ..RunOptions::recorded_in(folder) };
        let run = session::run(&self.plan, &mut Some(session), &environment, options)?;
        if run.summary.outcome != Outcome::Pass {
            return Err(CalibrationError::Unfinished(Box::new(run)));
        }
        if let Err(error) = &run.saved {
            tracing::warn!("{error}");
        }
        let mut calibration = self.procedure.conclude(&locked(&tracer))?;
        if let Some((name, page)) = calibration.page.take() {
            let path = run.dir.join(name);
            match write_file(&path, &page) {
                Ok(()) => calibration.notes.push(format!("Map: {}", path.display())),
                Err(error) => tracing::warn!("{error}"),
            }
        }
        calibration.figure("run", run.dir.display().to_string());
        Ok(calibration)
    }
}

/// Waits for the floater to come to rest. A table that is not level yet sends it into a rail, and arming then
/// would trip a fault.
fn await_calm(session: &mut Session, bench: &Bench) -> Result<(), CalibrationError> {
    let (mut mark, mut blocker, mut is_exiting) = (None::<Stamped<Vec2>>, None, false);
    session.wait_until(CALM_WITHIN_S, |snapshot| {
        is_exiting = snapshot.is_exiting;
        let Some(Stamped { at_s, value: Some(pose) }) = snapshot.pose else { return is_exiting };
        let position_m = pose.position_m();
        blocker = off_table(position_m, bench.reach_m());
        mark.take_if(|mark| (position_m - mark.value).norm() >= CALM_M_S * CALM_FOR_S);
        at_s - mark.get_or_insert(Stamped { at_s, value: position_m }).at_s > CALM_FOR_S
            || blocker.is_some()
            || is_exiting
    });
    match blocker {
        Some(blocker) => Err(Implausible::OffTable(blocker).into()),
        None if mark.is_some() || is_exiting => Ok(()),
        None => {
            let why = session.drivers().and_then(|drivers| drivers.diagnose(Device::Camera));
            Err(CalibrationError::FloaterUnseen(why.unwrap_or_default()))
        }
    }
}
