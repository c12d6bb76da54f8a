//! Plays a plan's scenario on a plant, and gives the verdict.

use std::path::{Path, PathBuf};

use super::latch::DiskLatch;
use super::readiness::{Refusal, never_armed};
use super::runtime::{Consumer, Finished, Interrupts, Lap, Rig, run_in_lockstep, run_in_real_time};
use super::scribe::Scribe;
use super::verdict::{Ending, Judge, Reason, Summary};
use super::{Folder, OpenPlant, Plan, RunError, Shadow, Station};
use crate::controller::cycle::Cycle;
use crate::controller::scenario;
use crate::controller::scenario::{Director, Sequencer};
use crate::plants::Clock;
use crate::recording::{Header, RecordingError};
use crate::signals::{Entry, Event, Fault, Outcome, Plant, PlantKind, Timing};

type OpenRig<D> = Rig<dyn OpenPlant, D>;

pub struct Run {
    pub summary: Summary,
    pub dir: PathBuf,
    /// Whether the recording, the summary and the report all reached the disk.
    pub saved: Result<(), RecordingError>,
}

impl Plan {
    /// Runs the scenario and fills a folder. `watchers` get every entry, and must not block.
    ///
    /// `station` lets runs share one open bench. If it is empty, the plant is opened; afterwards it
    /// holds the plant if that is real hardware and the loop did not break down.
    pub fn run(
        &self,
        station: &mut Option<Station>,
        folder: &Folder,
        interrupts: &Interrupts,
        watchers: &mut [&mut dyn Consumer],
    ) -> Result<Run, RunError> {
        folder.check_free()?;
        let judge = self.judge()?;
        let ready = self.get_ready(station.take(), interrupts)?;
        let header = self.header();
        let dir = folder.claim(&header.scenario, header.plant)?;
        let mut scribe =
            Scribe::create(&dir, &header, self.options.is_real_time())?.attended(&self.attendance);

        let mut consumers: Vec<&mut dyn Consumer> =
            watchers.iter_mut().map(|watcher| &mut **watcher as _).collect();
        consumers.push(&mut scribe);
        let (summary, used) = self.perform(ready, judge, &header, interrupts, consumers)?;
        *station = used.filter(|_| self.options.plant == PlantKind::Hardware);
        Ok(Run { saved: scribe.finish(&header, &summary), summary, dir })
    }

    /// Records what the rig's own director does, in real time, until the bench has stopped. The rig comes
    /// back unless the loop broke down. `ending` tells why the director was done.
    pub fn run_directed<D: Director + 'static>(
        &self,
        (rig, clock): (OpenRig<D>, Clock),
        dir: &Path,
        interrupts: &Interrupts,
        watcher: &mut dyn Consumer,
        ending: impl FnOnce(&Finished<dyn OpenPlant, D>) -> Ending,
    ) -> Result<(Run, Option<OpenRig<D>>), RunError> {
        let header = self.header();
        let judge =
            Judge::new(self.settings(), &header.signals).map_err(|problem| self.loaded.locate(problem))?;
        let mut witness = Witness { judge, latch: self.disk_latch(), stopped_level: true };
        let mut scribe = Scribe::create(dir, &header, true)?.attended(&self.attendance);
        let mut shadow = Shadow::new(&header.settings.bench, &header.signals);
        let consumers: &mut [&mut dyn Consumer] = &mut [&mut shadow, watcher, &mut witness, &mut scribe];
        let finished = run_in_real_time(rig, clock, &self.settings().bench.timing, interrupts, consumers)?;
        let mut summary = witness.judge.conclude(&header, ending(&finished), finished.timing);
        witness.doubt_the_stop(finished.settled, &mut summary);
        Ok((Run { saved: scribe.finish(&header, &summary), summary, dir: dir.to_owned() }, finished.rig))
    }

    /// Runs the scenario and writes nothing. On the twin, that takes no thread either.
    pub fn run_unrecorded(
        &self,
        interrupts: &Interrupts,
        watchers: &mut [&mut dyn Consumer],
    ) -> Result<Summary, RunError> {
        let judge = self.judge()?;
        let consumers = watchers.iter_mut().map(|watcher| &mut **watcher as _).collect();
        Ok(self.perform(self.get_ready(None, interrupts)?, judge, &self.header(), interrupts, consumers)?.0)
    }

    fn perform(
        &self,
        ready: Result<Station, Refusal>,
        judge: Judge,
        header: &Header,
        interrupts: &Interrupts,
        others: Vec<&mut dyn Consumer>,
    ) -> Result<(Summary, Option<Station>), RunError> {
        let mut witness = Witness { judge, latch: self.disk_latch(), stopped_level: true };
        let mut shadow = Shadow::new(&header.settings.bench, &header.signals);
        let mut consumers: Vec<&mut dyn Consumer> = vec![&mut shadow, &mut witness];
        consumers.extend(others.into_iter().map(|consumer| consumer as &mut dyn Consumer));
        let Station { plant, clock } = match ready {
            Ok(station) => station,
            Err(Refusal { ending, faults }) => {
                for fault in faults.iter() {
                    let event = Event::FaultRaised { fault, device: None, value: f64::NAN };
                    let entry = Entry::Event { index: 0, clock_s: 0.0, event };
                    consumers.iter_mut().for_each(|consumer| consumer.consume(&entry, None));
                }
                return Ok((witness.judge.conclude(header, ending, Timing::default()), None));
            }
        };

        let bench = &self.settings().bench;
        let director = Sequencer::new(self.approved.script.clone()).tared(self.attendance.tare_n);
        let rig =
            Rig { cycle: Cycle::new(bench, plant.equipment(), self.approved.gains.safety), plant, director };
        let finished = if self.options.is_real_time() {
            run_in_real_time(rig, clock, &bench.timing, interrupts, &mut consumers)?
        } else {
            run_in_lockstep(rig, bench.timing.rate_hz, interrupts, &mut consumers)
        };
        let mut summary = witness.judge.conclude(header, ending_of(&finished), finished.timing);
        witness.doubt_the_stop(finished.settled, &mut summary);
        Ok((summary, finished.rig.map(|rig| Station { plant: rig.plant, clock })))
    }
}

fn ending_of(finished: &Finished<dyn OpenPlant, Sequencer>) -> Ending {
    use scenario::Ending::*;
    // After a breakdown, the judge has the fault.
    let Some(rig) = &finished.rig else { return Ending::Completed };
    match rig.director.ending() {
        _ if finished.interrupted => Ending::Interrupted("interrupted".to_owned()),
        Completed | Faulted => Ending::Completed,
        NeverArmed(blocker) => never_armed(blocker, Some(&*rig.plant as &dyn Plant)),
        ending @ Stopped => Ending::Interrupted(ending.to_string()),
        ending @ (PrepareTimedOut { .. } | WaitTimedOut { .. } | OutOfTime { .. }) => {
            Ending::TimedOut(ending.to_string())
        }
    }
}

impl Consumer for Option<Shadow> {
    fn amend(&mut self, entry: &mut Entry) {
        self.iter_mut().for_each(|shadow| shadow.observe(entry));
    }

    fn consume(&mut self, _: &Entry, _: Option<Lap>) {}
}

/// Follows a run for its verdict.
struct Witness {
    judge: Judge,
    latch: Option<DiskLatch>,
    stopped_level: bool,
}

impl Witness {
    /// A stop that the drives did not confirm is a fault, unless the scenario itself broke them.
    fn doubt_the_stop(&mut self, settled: Result<(), String>, summary: &mut Summary) {
        let why = match settled {
            Err(why) => why,
            Ok(()) if !self.stopped_level => "a leg did not report that it is level".to_owned(),
            Ok(()) => return,
        };
        if summary.plant != PlantKind::Hardware && summary.faults.iter().any(|fault| fault.expected) {
            return tracing::debug!("after the expected fault, the stop was not confirmed: {why}");
        }
        tracing::error!("THE TABLE MAY NOT BE LEVEL: {why}; look at it now, and try `tiptilt level`");
        if let Some(latch) = self.latch.as_mut().filter(|_| summary.faults.is_empty()) {
            latch.latch(Fault::DriveSilent);
        }
        summary.warnings.push("the table may not be level; look at it, and try `tiptilt level`".to_owned());
        let doubt = format!("the safe stop was not confirmed: {why}");
        if summary.outcome == Outcome::Fault {
            summary.message = summary.message.take().map(|cause| format!("{cause}; then {doubt}"));
        } else {
            (summary.outcome, summary.reason, summary.message) =
                (Outcome::Fault, Some(Reason::DeviceUnreachable), Some(doubt));
        }
    }
}

impl Consumer for Witness {
    fn consume(&mut self, entry: &Entry, lap: Option<Lap>) {
        self.judge.observe(entry);
        if let Entry::Event { event: Event::Stopped { level }, .. } = entry {
            self.stopped_level = *level;
        }
        if let Some(latch) = &mut self.latch {
            latch.consume(entry, lap);
        }
    }
}
