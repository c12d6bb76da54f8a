//! The injected failures that are still active, for the snapshot.

use arrayvec::ArrayVec;

use crate::signals::{Injection, InjectionKind, Persistence};

/// The list's capacity, which exceeds the number of pairs of a kind and a device.
const CAPACITY: usize = 96;

/// The active injections, each with the clock time at which it ends. A later one of the same kind and device
/// replaces an earlier one.
#[derive(Debug, Clone, Default)]
pub struct Injected(ArrayVec<(Injection, f64), CAPACITY>);

impl Injected {
    pub fn iter(&self) -> impl Iterator<Item = (Injection, f64)> {
        self.0.iter().copied()
    }

    pub(super) fn start(&mut self, injection: Injection, until_s: f64) {
        let until_s = match injection.kind.persistence() {
            Persistence::Momentary => return,
            Persistence::Timed => until_s,
            Persistence::Permanent => f64::INFINITY,
        };
        self.0.retain(|(other, _)| (other.kind, other.device) != (injection.kind, injection.device));
        let _ = self.0.try_push((injection, until_s));
    }

    pub(super) fn retain(&mut self, mut keeps: impl FnMut(InjectionKind, f64) -> bool) {
        self.0.retain(|(injection, until_s)| keeps(injection.kind, *until_s));
    }
}
