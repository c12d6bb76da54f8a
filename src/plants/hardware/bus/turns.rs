//! When a unit that has stopped answering is tried again.
//!
//! Each try costs the bus a timeout. Behind a gateway it costs more: the gateway holds its serial line until its
//! own timeout, often a second, and meanwhile every unit seems silent. So on TCP the silent units are tried one
//! at a time, each for longer than that, and the one that fell silent on a free line waits for the others.

use crate::signals::Device;

/// A unit is silent after this many unanswered requests in a row.
const MISSES: u32 = 4;
/// Between two tries of a silent unit, while others have a use for the bus and while none has.
const BACK_OFF_S: f64 = 0.5;
const IDLE_BACK_OFF_S: f64 = 0.05;
/// Turns grow, so that they cannot keep step with a gateway's timeout.
const FIRST_TURN_S: f64 = 1.2;
const LONGEST_TURN_S: f64 = 5.0;
const TURN_GROWTH: f64 = 1.25;
/// Units that return have the line to themselves for long enough to be levelled and read.
const HEAD_START_S: f64 = 0.3;
/// An outage, too, begins with one miss on a free line, so it takes two to single a unit out.
const SUSPECT_MISSES: u32 = 2;

pub struct Turns {
    units: Vec<Unit>,
    may_be_gateway: bool,
    /// The last request was answered.
    is_line_free: bool,
    /// The silent unit that may be tried, and until when.
    turn: Option<(usize, f64)>,
    turn_s: f64,
}

struct Unit {
    device: Device,
    /// Since its last answer.
    misses: u32,
    misses_on_free_line: u32,
    next_try_s: f64,
    last_turn_s: f64,
}

impl Unit {
    fn is_silent(&self) -> bool {
        self.misses >= MISSES
    }
}

impl Turns {
    pub fn new(devices: impl Iterator<Item = Device>, may_be_gateway: bool) -> Self {
        let unit =
            |device| Unit { device, misses: 0, misses_on_free_line: 0, next_try_s: 0.0, last_turn_s: 0.0 };
        Self {
            units: devices.map(unit).collect(),
            may_be_gateway,
            is_line_free: true,
            turn: None,
            turn_s: FIRST_TURN_S,
        }
    }

    /// Lowest for the unit that is likeliest to answer.
    pub fn rank(&self, device: Device) -> (u32, u32) {
        let unit = &self.units[self.index(device)];
        (unit.misses_on_free_line, unit.misses)
    }

    /// Whether a miss now would be the request's own doing, and would make a gateway hold its line.
    pub fn is_gateway_free(&self) -> bool {
        self.may_be_gateway && self.is_line_free
    }

    /// Whether its last request was the first that it left unanswered.
    pub fn has_missed_once(&self, device: Device) -> bool {
        self.units[self.index(device)].misses == 1
    }

    /// Whether a request that it leaves unanswered may keep the next ones from getting through.
    pub fn may_hold_line(&self, device: Device) -> bool {
        self.may_be_gateway && self.units[self.index(device)].is_silent()
    }

    pub fn may_try(&mut self, device: Device, now_s: f64) -> bool {
        let index = self.index(device);
        let unit = &self.units[index];
        !unit.is_silent()
            || (now_s >= unit.next_try_s && (!self.may_be_gateway || self.has_turn(index, now_s)))
    }

    pub fn answered(&mut self, device: Device, now_s: f64) {
        let index = self.index(device);
        if self.units[index].is_silent() {
            (self.turn, self.turn_s) = (None, FIRST_TURN_S);
            for unit in &mut self.units {
                match unit.misses_on_free_line {
                    ..SUSPECT_MISSES => unit.misses = 0,
                    _ => unit.next_try_s = unit.next_try_s.max(now_s + HEAD_START_S),
                }
            }
        }
        let unit = &mut self.units[index];
        (unit.misses, unit.misses_on_free_line, self.is_line_free) = (0, 0, true);
    }

    pub fn missed(&mut self, device: Device, now_s: f64) {
        let index = self.index(device);
        let unit = &mut self.units[index];
        unit.misses = unit.misses.saturating_add(1);
        unit.misses_on_free_line =
            unit.misses_on_free_line.saturating_add(std::mem::take(&mut self.is_line_free).into());

        let is_less_suspect = |(other, _): (usize, f64)| {
            self.units[index].misses_on_free_line <= self.units[other].misses_on_free_line
        };
        if self.units[index].misses == MISSES && self.turn.is_none_or(is_less_suspect) {
            self.give_turn(index, now_s);
        }
    }

    /// After a miss, leaves a silent unit alone for a while.
    pub fn back_off(&mut self, device: Device, now_s: f64) {
        let index = self.index(device);
        let is_bus_idle = self.units.iter().all(Unit::is_silent);
        self.units[index].next_try_s = now_s + if is_bus_idle { IDLE_BACK_OFF_S } else { BACK_OFF_S };
    }

    fn has_turn(&mut self, index: usize, now_s: f64) -> bool {
        if self.turn.is_none_or(|(_, until_s)| now_s > until_s) {
            let last_turn_s = |index: &usize| self.units[*index].last_turn_s;
            let silent = (0..self.units.len()).filter(|&index| self.units[index].is_silent());
            let next = silent.min_by(|one, other| last_turn_s(one).total_cmp(&last_turn_s(other)));
            if self.units.iter().all(Unit::is_silent) {
                self.turn_s = LONGEST_TURN_S.min(TURN_GROWTH * self.turn_s);
            }
            self.give_turn(next.unwrap_or(index), now_s);
        }
        self.turn.is_some_and(|(holder, _)| holder == index)
    }

    fn give_turn(&mut self, index: usize, now_s: f64) {
        (self.turn, self.units[index].last_turn_s) = (Some((index, now_s + self.turn_s)), now_s);
    }

    fn index(&self, device: Device) -> usize {
        self.units.iter().position(|unit| unit.device == device).unwrap_or_default()
    }
}
