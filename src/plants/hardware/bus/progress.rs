//! How far a drive has got with its last command, by its own readings.
//!
//! An acknowledgement proves nothing, since a drive may take a move and ignore it.

use super::state::Action;
use super::zero::DITHER_COUNTS;

/// Readings that are closer than this cannot tell a slow motor from one that stands.
const MIN_READING_GAP_S: f64 = 0.02;
/// A command has had time to show in a reading after this long.
const SHOWS_WITHIN_S: f64 = 0.08;
/// Without a reading for this long, a stop is sent again blind.
const UNREAD_S: f64 = 0.3;
/// A drive that answers nothing costs a timeout each time, so it is sent its stop only this often.
pub const BLIND_REPEAT_S: f64 = 0.5;
const UNACKNOWLEDGED_REPEAT_S: f64 = 0.05;

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub at_s: f64,
    /// The drive's commanded position if it has one, or else its encoder's.
    pub counts: i32,
    /// The encoder is within the profile's tolerance of `counts`.
    pub is_following: bool,
}

/// A move or a halt that went out, whether it was heard or not.
#[derive(Debug, Clone, Copy)]
pub struct Sent {
    pub action: Action,
    pub at_s: f64,
    /// `None` for a halt.
    pub target: Option<i32>,
    pub counts_per_s: f64,
    pub is_acknowledged: bool,
}

#[derive(Debug)]
pub struct Progress {
    /// How near to its target a reading must be.
    arrival_counts: u32,
    pub sent: Option<Sent>,
    /// Newest first.
    readings: [Option<Reading>; 2],
    /// A count and its time, from which the motor has been following `sent`.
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

    /// Whether two readings since the last write agree.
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

    /// The cycle's moves are meant to take one period, so one that is still under way is too slow.
    fn approaches(&self, sent: Sent, target: i32, last: Reading) -> bool {
        let is_nearer = |old: Reading| {
            last.counts.abs_diff(target).saturating_add(DITHER_COUNTS) < old.counts.abs_diff(target)
        };
        !matches!(sent.action, Action::Move { .. }) && self.readings[1].is_some_and(is_nearer)
    }
}
