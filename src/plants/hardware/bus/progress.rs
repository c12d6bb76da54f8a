//! Tracks a drive's progress with its last command, from its own readings.
//!
//! An acknowledgement is not proof, because a drive may accept a move and then ignore it.

use super::state::Action;
use super::zero::DITHER_COUNTS;

/// The shortest interval between two readings that can distinguish a slow motor from a stationary one.
const MIN_READING_GAP_S: f64 = 0.02;
/// The time within which a command should show in the readings.
const SHOWS_WITHIN_S: f64 = 0.08;
/// A command is repeated without feedback if there has been no reading for this long.
const UNREAD_S: f64 = 0.3;
/// The interval between stops sent to a drive that does not answer. It is long because each one costs a
/// timeout.
pub const BLIND_REPEAT_S: f64 = 0.5;
const UNACKNOWLEDGED_REPEAT_S: f64 = 0.05;

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub at_s: f64,
    /// The drive's commanded position if it has one, or else its encoder's.
    pub counts: i32,
    /// Whether the encoder is within the profile's tolerance of `counts`.
    pub is_following: bool,
}

/// A move or a halt that was sent, whether or not the drive received it.
#[derive(Debug, Clone, Copy)]
pub struct Sent {
    pub action: Action,
    pub at_s: f64,
    /// The target in counts, or `None` for a halt.
    pub target: Option<i32>,
    pub counts_per_s: f64,
    pub is_acknowledged: bool,
}

#[derive(Debug)]
pub struct Progress {
    /// How close to the target a reading must be to count as arrived.
    arrival_counts: u32,
    pub sent: Option<Sent>,
    /// The last two readings, newest first.
    readings: [Option<Reading>; 2],
    /// The count and the time from which the motor's progress toward `sent` is extrapolated.
    origin: (f64, f64),
}

impl Progress {
    pub fn new(arrival_counts: u32) -> Self {
        Self { arrival_counts, sent: None, readings: [None; 2], origin: (0.0, 0.0) }
    }

    pub fn record_write(&mut self, sent: Sent) {
        self.origin = (self.expected_counts(sent.at_s), sent.at_s);
        self.sent = Some(sent);
    }

    pub fn record_reading(&mut self, reading: Reading) {
        if self.readings[0].is_none_or(|last| reading.at_s - last.at_s >= MIN_READING_GAP_S) {
            self.readings[1] = self.readings[0];
        }
        self.readings[0] = Some(reading);
        self.origin = (reading.counts.into(), reading.at_s);
    }

    /// Where the motor should be by now.
    pub fn expected_counts(&self, now_s: f64) -> f64 {
        let (counts, since_s) = self.origin;
        let Some(Sent { target: Some(target), counts_per_s, .. }) = self.sent else { return counts };
        let most = counts_per_s * (now_s - since_s);
        counts + (f64::from(target) - counts).min(most).max(-most)
    }

    /// Whether the motor is stationary, which means that two readings since the last write agree.
    pub fn stands(&self) -> bool {
        let [Some(new), Some(old)] = self.readings else { return false };
        self.sent.is_none_or(|sent| old.at_s > sent.at_s)
            && new.counts.abs_diff(old.counts) <= DITHER_COUNTS.max(self.arrival_counts / 10)
    }

    pub fn stands_at(&self, target: i32) -> bool {
        self.stands() && self.readings[0].is_some_and(|last| last.is_following && self.is_at(last, target))
    }

    /// Whether the readings show the last command to have been carried out.
    pub fn has_arrived(&self) -> bool {
        self.sent.is_some_and(|sent| match sent.target {
            Some(target) => self.stands_at(target),
            None => sent.is_acknowledged && self.stands(),
        })
    }

    /// Whether the last command has to be sent again.
    pub fn needs_repeat(&self, now_s: f64, is_answering: bool) -> bool {
        let Some(sent) = self.sent.filter(|_| !self.has_arrived()) else { return false };
        let fresh = self.readings[0].filter(|last| last.at_s > sent.at_s && now_s - last.at_s < UNREAD_S);
        let waited_s = now_s - sent.at_s;
        match (fresh, sent.target) {
            _ if !is_answering => waited_s >= BLIND_REPEAT_S,
            (Some(last), Some(target)) if self.is_at(last, target) => false,
            (Some(last), Some(target)) if self.approaches(sent, target, last) => false,
            _ if !sent.is_acknowledged => waited_s >= UNACKNOWLEDGED_REPEAT_S,
            (None, _) => waited_s >= UNREAD_S,
            (Some(last), Some(_)) => last.at_s - sent.at_s >= SHOWS_WITHIN_S,
            (Some(_), None) => self.readings[1].is_some_and(|old| old.at_s - sent.at_s >= SHOWS_WITHIN_S),
        }
    }

    fn is_at(&self, reading: Reading, target: i32) -> bool {
        reading.counts.abs_diff(target) <= self.arrival_counts
    }

    /// Whether the motor is still approaching its target. This is never true for the cycle's moves: they
    /// should take one period, so one that is still under way is too slow.
    fn approaches(&self, sent: Sent, target: i32, last: Reading) -> bool {
        let is_nearer = |old: Reading| {
            last.counts.abs_diff(target).saturating_add(DITHER_COUNTS) < old.counts.abs_diff(target)
        };
        !matches!(sent.action, Action::Move { .. }) && self.readings[1].is_some_and(is_nearer)
    }
}
