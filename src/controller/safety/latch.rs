//! The fault latch, which keeps faults until they are reset.

use super::findings::{Finding, Findings};
use super::table::{Clearing, Response, rule};
use crate::signals::{Event, Events, Fault, FaultSet};

/// The latched faults, and the worst response among them.
#[derive(Debug, Default)]
pub struct Latch {
    faults: FaultSet,
    worst: Option<Response>,
}

impl Latch {
    pub fn faults(&self) -> FaultSet {
        self.faults
    }

    /// The worst response, or `None` while nothing is latched.
    pub fn response(&self) -> Option<Response> {
        self.worst
    }

    /// Latches the findings. On a bench that is not armed, only an emergency stop latches, and the other
    /// faults just prevent arming.
    pub fn observe(&mut self, findings: &Findings, armed: bool, events: &mut Events) {
        for finding in findings.iter().filter(|finding| armed || finding.fault == Fault::EmergencyStop) {
            self.keep(finding, events);
        }
    }

    pub fn raise(&mut self, fault: Fault, events: &mut Events) {
        self.keep(&Finding { fault, device: None, value: 0.0 }, events);
    }

    #[cold]
    fn keep(&mut self, &Finding { fault, device, value }: &Finding, events: &mut Events) {
        self.worst = self.worst.max(Some(rule(fault).response(device)));
        if !self.faults.contains(fault) {
            self.faults.insert(fault);
            let _ = events.try_push(Event::FaultRaised { fault, device, value });
        }
    }

    pub fn reset(&mut self, findings: &Findings, events: &mut Events) {
        let stays = |fault: &Fault| rule(*fault).clearing != Clearing::Reset && findings.has(*fault);
        for fault in self.faults.iter().filter(|fault| !stays(fault)) {
            let _ = events.try_push(Event::FaultCleared { fault });
        }
        self.faults = self.faults.iter().filter(stays).collect();
        self.worst = self.faults.iter().map(|fault| rule(fault).response(None)).max();
    }
}
