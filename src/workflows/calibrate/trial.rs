//! Runs a procedure as any scenario is run.

use std::time::Duration;

use super::calibration::Calibration;
use super::disguise::{Disguise, Disguised};
use super::error::{CalibrationError, Implausible};
use super::trace::{Sample, Tracer};
use crate::controller::safety::off_table;
use crate::session::runtime::{Consumer, Interrupts};
use crate::session::{Folder, Options, Plan, RunError, Station};
use crate::settings::{Bench, Loaded, Scenario};
use crate::signals::{Device, Outcome, Readings, Stamped, Vec2};

/// Until the tether is calibrated, its end may be this far from where the file puts it.
const TETHER_DOUBT_M: f64 = 0.08;
const CALM_M_S: f64 = 0.01;
const CALM_FOR_S: f64 = 0.5;
/// A floater that never calms down is taken as it is.
const CALM_WITHIN_S: f64 = 8.0;

/// A calibration that moves the table.
pub trait Procedure {
    /// What is going to happen, for the operator to agree to.
    fn announcement(&self) -> String;

    fn scenario(&self) -> Scenario;

    /// Changes what the cycle is to believe meanwhile.
    fn prepare(&self, bench: &mut Bench) -> Disguise {
        bench.control.tether_search_m = bench.control.tether_search_m.max(TETHER_DOUBT_M);
        Disguise::default()
    }

    fn conclude(&self, samples: &[Sample]) -> Result<Calibration, CalibrationError>;
}

/// The table's centre, or the nearest point to it at which the tether is surely slack.
pub fn slack_point_m(bench: &Bench) -> Vec2 {
    let anchor_m = Vec2::from(bench.tether.anchor_m);
    let slack_m = if bench.tether.attached { bench.tether.length_m - TETHER_DOUBT_M } else { f64::INFINITY };
    anchor_m - anchor_m.cap_magnitude(slack_m.max(0.0))
}

/// A procedure that has passed the preflight.
pub struct Trial<'a> {
    procedure: &'a dyn Procedure,
    described: &'a Loaded,
    disguise: Disguise,
    pub plan: Plan,
}

impl<'a> Trial<'a> {
    /// `described` has the tether length that the spool was left at.
    pub fn new(
        procedure: &'a dyn Procedure,
        described: &'a Loaded,
        options: Options,
    ) -> Result<Self, RunError> {
        let mut loaded = described.clone();
        loaded.settings.scenario = Scenario { start: loaded.settings.scenario.start, ..procedure.scenario() };
        let disguise = procedure.prepare(&mut loaded.settings.bench);
        let mut plan = Plan::new(loaded, options)?;
        plan.conditions.equipment.camera &= !disguise.hides_camera;
        Ok(Self { procedure, described, disguise, plan })
    }

    pub fn open(&self) -> Result<Station, CalibrationError> {
        Station::open(self.described, self.plan.options).map_err(CalibrationError::Open)
    }

    pub fn perform(
        &self,
        mut station: Station,
        folder: &Folder,
        interrupts: &Interrupts,
        watcher: &mut dyn Consumer,
    ) -> Result<Calibration, CalibrationError> {
        let bench = &self.plan.settings().bench;
        if self.plan.options.is_real_time() {
            await_calm(&mut station, bench, interrupts)?;
        }
        station.plant = Box::new(Disguised { plant: station.plant, disguise: self.disguise });
        let command_delay_s = self.plan.approved.gains.safety.command_delay_s;
        let mut tracer = Tracer::new(bench.table.lag_s, bench.camera.model.delay_s, command_delay_s);
        let run = self.plan.run(&mut Some(station), folder, interrupts, &mut [&mut tracer, watcher]);
        let run = run.map_err(CalibrationError::Run)?;
        if run.summary.outcome != Outcome::Pass {
            return Err(CalibrationError::Unfinished(Box::new(run)));
        }
        if let Err(error) = &run.saved {
            tracing::warn!("{error}");
        }
        let mut calibration = self.procedure.conclude(&tracer.samples)?;
        calibration.figure("run", run.dir.display().to_string());
        Ok(calibration)
    }
}

/// A table that is not level yet sends the floater into a rail, and arming then would trip a fault.
fn await_calm(station: &mut Station, bench: &Bench, interrupts: &Interrupts) -> Result<(), CalibrationError> {
    let started_s = station.clock.now_s();
    let mut mark: Option<Stamped<Vec2>> = None;
    while station.clock.now_s() - started_s < CALM_WITHIN_S {
        if interrupts.stop_requested() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(10));
        let mut readings = Readings::default();
        station.plant.sense(station.clock.now_s(), &mut readings);
        let Some(Stamped { at_s, value: Some(pose) }) = readings.pose else { continue };
        if let Some(blocker) = off_table(pose.position_m(), bench.reach_m()) {
            return Err(Implausible::OffTable(blocker).into());
        }
        match mark.filter(|mark| (pose.position_m() - mark.value).norm() < CALM_M_S * CALM_FOR_S) {
            Some(mark) if at_s - mark.at_s > CALM_FOR_S => return Ok(()),
            Some(_) => {}
            None => mark = Some(Stamped { at_s, value: pose.position_m() }),
        }
    }
    mark.map(drop).ok_or_else(|| {
        let why = station.plant.diagnose(Device::Camera).unwrap_or_default();
        CalibrationError::FloaterUnseen(why)
    })
}
