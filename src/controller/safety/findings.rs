//! The fault conditions that are detected in one cycle.

use arrayvec::ArrayVec;

use crate::signals::{Device, Fault};

/// A fault's cause that is present in this cycle, latched or not.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Finding {
    pub fault: Fault,
    pub device: Option<Device>,
    /// The measurement that tripped it, in the unit of its limit.
    pub value: f64,
}

/// All the findings of one cycle.
#[derive(Debug, Default)]
pub struct Findings {
    /// The findings, with room for every fault on every device that it can concern.
    list: ArrayVec<Finding, 48>,
    /// The number of samples that were rejected.
    pub rejected: u32,
}

impl Findings {
    #[cold]
    pub fn add(&mut self, fault: Fault, device: Option<Device>, value: f64) {
        let value = if value.is_finite() { value } else { 0.0 };
        let _ = self.list.try_push(Finding { fault, device, value });
    }

    pub fn add_if_above(&mut self, fault: Fault, device: Option<Device>, value: f64, limit: f64) {
        if value > limit {
            self.add(fault, device, value);
        }
    }

    /// Replaces each finding of `symptom` with the fault `cause` on `device`, which explains it.
    pub fn blame(&mut self, symptom: Fault, cause: Fault, device: Device) {
        for finding in self.list.iter_mut().filter(|finding| finding.fault == symptom) {
            *finding = Finding { fault: cause, device: Some(device), value: 0.0 };
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.list.iter()
    }

    pub fn has(&self, fault: Fault) -> bool {
        self.iter().any(|finding| finding.fault == fault)
    }

    pub fn concern(&self, device: Device) -> bool {
        self.iter().any(|finding| finding.device == Some(device))
    }
}
