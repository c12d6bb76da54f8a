//! One stretch of the loop: idle, under an operator, or under a scenario. Each has a thread, which is its watchdog.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::operator::{Mailbox, Operator, Stage};
use crate::controller::cycle::Cycle;
use crate::daemon::hub::Hub;
use crate::daemon::watcher::Watcher;
use crate::plants::Clock;
use crate::session::runtime::{Consumer, Interrupts, Rig, run_in_real_time};
use crate::session::verdict::Ending;
use crate::session::{Attendance, Folder, OpenPlant, Plan, Run, RunError, Station};
use crate::signals::{Readings, Request};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Idle,
    Manual,
    Scenario,
}

/// A plant between two sessions.
pub struct Parked {
    pub station: Station,
    /// It remembers why each fault was raised, so an idle loop goes on with it. A recording never does,
    /// because a replay starts from a new one.
    pub cycle: Option<Cycle>,
}

#[derive(Default)]
pub struct Remains {
    pub parked: Option<Parked>,
    pub run: Option<Run>,
    pub error: Option<RunError>,
}

/// Dropping it stops the bench safely, and waits for that.
pub struct Session {
    pub kind: Kind,
    pub mailbox: Option<Mailbox>,
    pub attendance: Attendance,
    interrupts: Interrupts,
    thread: Option<JoinHandle<Result<Remains, RunError>>>,
}

impl Session {
    pub fn idle(hub: &Arc<Hub>, plan: &Plan, parked: Parked, opening: Vec<Request>) -> io::Result<Self> {
        let (director, mailbox) = Operator::new(Stage::Watching, opening);
        let mut watcher = Watcher::new(hub.clone(), plan.approved.signals.clone(), false);
        Self::spawn(
            Kind::Idle,
            plan.clone(),
            Some(mailbox),
            hub.interrupts.branch(),
            move |plan, interrupts| {
                let (rig, clock) = parked.into_rig(plan, director);
                let mut latch = plan.disk_latch();
                let mut consumers: Vec<&mut dyn Consumer> = vec![&mut watcher];
                consumers.extend(latch.as_mut().map(|latch| latch as &mut dyn Consumer));
                let finished =
                    run_in_real_time(rig, clock, &plan.settings().bench.timing, interrupts, &mut consumers)?;
                Ok(Remains { parked: finished.rig.map(|rig| Parked::of(rig, clock)), ..Remains::default() })
            },
        )
    }

    pub fn manual(
        hub: &Arc<Hub>,
        plan: Plan,
        station: Station,
        opening: Vec<Request>,
        dir: PathBuf,
        permit: Interrupts,
    ) -> io::Result<Self> {
        let (director, mailbox) = Operator::new(Stage::AwaitingSensors, opening);
        let mut watcher = Watcher::new(hub.clone(), plan.approved.signals.clone(), true);
        let process = hub.interrupts.clone();
        Self::spawn(Kind::Manual, plan, Some(mailbox), permit, move |plan, interrupts| {
            let (rig, clock) = Parked { station, cycle: None }.into_rig(plan, director);
            let (run, rig) = plan.run_directed((rig, clock), &dir, interrupts, &mut watcher, |finished| {
                match finished.rig.as_ref().map(|rig| rig.director.stage) {
                    _ if process.stop_requested() => Ending::Interrupted("the daemon was shut down".into()),
                    Some(Stage::NeverArmed(blocker)) => Ending::NeverArmed(blocker),
                    Some(Stage::AwaitingSensors) => Ending::Interrupted("stopped before arming".into()),
                    _ => Ending::Completed,
                }
            })?;
            Ok(Remains { parked: rig.map(|rig| Parked::of(rig, clock)), run: Some(run), error: None })
        })
    }

    /// Without a station, the scenario opens its own.
    pub fn scenario(
        hub: &Arc<Hub>,
        plan: Plan,
        mut station: Option<Station>,
        dir: PathBuf,
        permit: Interrupts,
    ) -> io::Result<Self> {
        let mut watcher = Watcher::new(hub.clone(), plan.approved.signals.clone(), true);
        Self::spawn(Kind::Scenario, plan, None, permit, move |plan, interrupts| {
            let run = plan.run(&mut station, &Folder::Exactly(dir), interrupts, &mut [&mut watcher])?;
            let parked = station.map(|station| Parked { station, cycle: None });
            Ok(Remains { parked, run: Some(run), error: None })
        })
    }

    fn spawn(
        kind: Kind,
        plan: Plan,
        mailbox: Option<Mailbox>,
        interrupts: Interrupts,
        work: impl FnOnce(&Plan, &Interrupts) -> Result<Remains, RunError> + Send + 'static,
    ) -> io::Result<Self> {
        let (attendance, flags) = (plan.attendance.clone(), interrupts.clone());
        let thread = thread::Builder::new().name("watchdog".into()).spawn(move || work(&plan, &flags))?;
        Ok(Self { kind, mailbox, attendance, interrupts, thread: Some(thread) })
    }

    pub fn is_over(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn is_ending(&self) -> bool {
        self.interrupts.stop_requested()
    }

    /// Stops the bench if need be, and waits.
    pub fn end(&mut self) -> Remains {
        if !self.is_over() {
            self.interrupts.request_stop();
        }
        match self.thread.take().and_then(|thread| thread.join().ok()) {
            Some(Ok(remains)) => remains,
            failed => Remains { error: failed.and_then(Result::err), ..Remains::default() },
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.end();
    }
}

impl Parked {
    fn of(rig: Rig<dyn OpenPlant, Operator>, clock: Clock) -> Self {
        Self { station: Station { plant: rig.plant, clock }, cycle: Some(rig.cycle) }
    }

    fn into_rig(self, plan: &Plan, director: Operator) -> (Rig<dyn OpenPlant, Operator>, Clock) {
        let Station { mut plant, clock } = self.station;
        // A twin makes up for the pause here, where no watchdog takes that for a hang.
        if plant.wires().is_none() {
            plant.sense(clock.now_s(), &mut Readings::default());
        }
        let cycle = self.cycle.unwrap_or_else(|| {
            Cycle::new(&plan.settings().bench, plant.equipment(), plan.approved.gains.safety)
        });
        (Rig { plant, cycle, director }, clock)
    }
}
