//! From a plan to an open bench that is fit to arm.

use super::runtime::Interrupts;
use super::survey::Survey;
use super::verdict::Ending;
use super::{Conditions, Plan, RunError, Station, recheck};
use crate::plants::hardware::OpenError;
use crate::settings::Problem;
use crate::signals::{Blocker, FaultSet, Plant};

/// A bus this much slower than planned is worth a word.
const NOTABLY_SLOWER: f64 = 1.5;

/// A run that is over before it began.
pub struct Refusal {
    pub ending: Ending,
    pub faults: FaultSet,
}

impl From<Ending> for Refusal {
    fn from(ending: Ending) -> Self {
        Self { ending, faults: FaultSet::NONE }
    }
}

impl Plan {
    /// Opens the plant unless `open` is one already. If it has wires, waits until every device is
    /// heard, and checks the gains again with the rates that were measured. Moves nothing.
    pub fn get_ready(
        &self,
        open: Option<Station>,
        interrupts: &Interrupts,
    ) -> Result<Result<Station, Refusal>, RunError> {
        let faults = self.latched()?;
        if !faults.is_empty() {
            let names: Vec<_> = faults.iter().map(|fault| fault.to_string()).collect();
            let message = format!(
                "{} is latched from an earlier run; mend the cause, then run `tiptilt reset`",
                names.join(" with ")
            );
            return Ok(Err(Refusal { ending: Ending::Latched(message), faults }));
        }
        match open.map_or_else(|| Station::open(&self.loaded, self.options), Ok) {
            Ok(station) if station.plant.wires().is_none() => Ok(Ok(station)),
            Ok(station) => self.survey(station, interrupts),
            Err(OpenError::Settings(problem)) => Err(self.loaded.locate(problem).into()),
            Err(OpenError::State(error)) => Err(error.into()),
            Err(error @ OpenError::Busy { .. }) => Ok(Err(Ending::BenchBusy(error.to_string()).into())),
            Err(error @ OpenError::Unreachable { .. }) => {
                Ok(Err(Ending::DeviceUnreachable(error.to_string()).into()))
            }
        }
    }

    fn survey(
        &self,
        station: Station,
        interrupts: &Interrupts,
    ) -> Result<Result<Station, Refusal>, RunError> {
        let (station, survey) = Survey::take(station, &self.settings().bench, interrupts)?;
        let faults = survey.status.faults;
        let ending = match (station, survey.status.blocker) {
            (None, _) => Ending::Completed,
            (Some(_), _) if interrupts.stop_requested() => Ending::Interrupted("before arming".to_owned()),
            (Some(station), Some(blocker @ Blocker::Silent(_))) => {
                never_armed(blocker, Some(&*station.plant))
            }
            (Some(_), _) if !faults.is_empty() => Ending::Completed,
            (Some(station), _) => {
                self.recheck(&station, &survey).map_err(|problem| self.loaded.locate(problem))?;
                return Ok(Ok(station));
            }
        };
        Ok(Err(Refusal { ending, faults }))
    }

    fn recheck(&self, station: &Station, survey: &Survey) -> Result<(), Problem> {
        let mut measured = self.settings().clone();
        let mut findings = survey.correct(&mut measured.bench);
        let planned_s = self.conditions.bus_period_s;
        let bus_period_s =
            station.plant.wires().map_or(planned_s, |wires| wires.measured_bus_period_s().max(planned_s));
        if bus_period_s > (NOTABLY_SLOWER * planned_s).max(measured.bench.period_s()) {
            findings.push(format!(
                "the bus was measured at {:.0} Hz, and {:.0} Hz was planned",
                1.0 / bus_period_s,
                1.0 / planned_s
            ));
        }
        findings.iter().for_each(|finding| tracing::warn!("{finding}"));
        recheck(&measured, &self.approved, &Conditions { bus_period_s, ..self.conditions })
    }
}

pub(super) fn never_armed(blocker: Blocker, plant: Option<&dyn Plant>) -> Ending {
    match blocker {
        Blocker::Silent(device) => {
            Ending::DeviceUnreachable(match plant.and_then(|plant| plant.diagnose(device)) {
                Some(why) => format!("nothing usable comes from {device}: {why}"),
                None => blocker.to_string(),
            })
        }
        _ => Ending::NeverArmed(blocker),
    }
}
