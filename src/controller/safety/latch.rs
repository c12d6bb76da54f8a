//! Faults stay until they are reset.

use super::findings::{Finding, Findings};
use super::table::{Clearing, Response, rule};
use crate::signals::{Event, Events, Fault, FaultSet};

#[derive(Debug, Default)]
pub struct Latch {
    faults: FaultSet,
    worst: Option<Response>,
}

impl Latch {
    pub fn faults(&self) -> FaultSet {
        self.faults
    }

    /// `None` while nothing is latched.
    pub fn response(&self) -> Option<Response> {
        self.worst
    }

    /// While nothing is commanded, a finding only stands in the way of arming.
    pub fn observe(&mut self, findings: &Findings, live: bool, events: &mut Events) {
        for finding in findings.iter().filter(|finding| live || finding.fault == Fault::EmergencyStop) {
            self.keep(finding, events);
        }
    }

    pub fn raise(&mut self, fault: Fault, events: &mut Events) {
        self.keep(&Finding { fault, device: None, value: 0.0 }, events);
    }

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
