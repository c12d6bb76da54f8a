//! The injected failures that are active.

use strum::IntoEnumIterator;

use crate::signals::{Device, Injection, InjectionKind};

#[derive(Debug, Clone, Copy)]
struct Active {
    kind: InjectionKind,
    device: Option<Device>,
    until_s: f64,
    amount: f64,
}

/// The active failures, with at most one for each kind and device. A new one replaces the old.
#[derive(Debug)]
pub struct Injections(Vec<Active>);

impl Injections {
    pub fn none() -> Self {
        Self(Vec::with_capacity(InjectionKind::iter().map(|kind| kind.devices().len().max(1)).sum()))
    }

    pub fn start(&mut self, injection: &Injection, now_s: f64) {
        let &Injection { kind, duration_s, amount, .. } = injection;
        let device = injection.device.filter(|device| kind.devices().contains(device));
        if device.is_some() || kind.devices().is_empty() {
            self.take(kind, device);
            self.0.push(Active {
                kind,
                device,
                until_s: now_s + duration_s.unwrap_or(f64::INFINITY),
                amount,
            });
        }
    }

    pub fn expire(&mut self, now_s: f64) {
        self.0.retain(|active| active.until_s > now_s);
    }

    pub fn amount(&self, kind: InjectionKind, device: impl Into<Option<Device>>) -> Option<f64> {
        self.find(kind, device.into()).map(|index| self.0[index].amount)
    }

    pub fn has(&self, kind: InjectionKind, device: impl Into<Option<Device>>) -> bool {
        self.find(kind, device.into()).is_some()
    }

    /// Ends a failure, and returns its amount if it was active.
    pub fn take(&mut self, kind: InjectionKind, device: impl Into<Option<Device>>) -> Option<f64> {
        self.find(kind, device.into()).map(|index| self.0.swap_remove(index).amount)
    }

    /// Whether the device is cut off in both directions.
    pub fn cuts_off(&self, device: Device) -> bool {
        self.has(InjectionKind::Silence, device) || self.has(InjectionKind::Unplug, device)
    }

    /// Whether a message that the device sends now arrives intact. A corrupt or late one is counted in
    /// `rejected`.
    pub fn lets_through(&mut self, device: Device, rejected: &mut u32) -> bool {
        let unread = [InjectionKind::LoseReplies, InjectionKind::RefusePosition, InjectionKind::RefuseStatus];
        if self.cuts_off(device) || unread.into_iter().any(|kind| self.has(kind, device)) {
            return false;
        }
        let spoilt =
            self.has(InjectionKind::Corrupt, device) || self.take(InjectionKind::LateReply, device).is_some();
        *rejected += u32::from(spoilt);
        !spoilt
    }

    fn find(&self, kind: InjectionKind, device: Option<Device>) -> Option<usize> {
        self.0.iter().position(|active| active.kind == kind && active.device == device)
    }
}
