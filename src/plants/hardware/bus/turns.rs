//! Schedules retries of units that have stopped answering.
//!
//! Each try costs the bus a timeout. Behind a gateway it costs more: the gateway holds its serial line until
//! its own timeout, often a second, and meanwhile every unit seems silent. So on TCP the silent units take
//! turns, each turn longer than that timeout. The unit that fell silent while the line was free is the likely
//! cause, and goes last.

use crate::signals::Device;

/// A unit is silent after this many unanswered requests in a row.
const MISSES: u32 = 4;
/// The interval between tries of a silent unit. `IDLE_BACK_OFF_S` applies instead when every unit is silent.
const BACK_OFF_S: f64 = 0.5;
const IDLE_BACK_OFF_S: f64 = 0.05;
/// The length of the first turn. Turns then grow, so that they cannot stay in phase with a gateway's timeout.
const FIRST_TURN_S: f64 = 1.2;
const LONGEST_TURN_S: f64 = 5.0;
const TURN_GROWTH: f64 = 1.25;
/// How long recovered units have the line to themselves, which is enough to level and read them.
const HEAD_START_S: f64 = 0.3;
/// The misses on a free line that mark a unit as the cause. One is not enough, since a general outage also
/// begins with one.
const SUSPECT_MISSES: u32 = 2;

pub struct Turns {
    units: Vec<Unit>,
    may_be_gateway: bool,
    /// Whether the last request was answered.
    is_line_free: bool,
    /// The silent unit whose turn it is, and when that turn ends.
    turn: Option<(usize, f64)>,
    turn_s: f64,
}

struct Unit {
    device: Device,
    /// The unanswered requests since the unit's last answer.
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

    /// A sort key that is lowest for the unit most likely to answer.
    pub fn rank(&self, device: Device) -> (u32, u32) {
        let unit = &self.units[self.index(device)];
        (unit.misses_on_free_line, unit.misses)
    }

    /// Whether there may be a gateway and its line is free. A miss now would be caused by the request itself,
    /// and would block that line.
    pub fn is_gateway_free(&self) -> bool {
        self.may_be_gateway && self.is_line_free
    }

    /// Whether the unit has missed exactly one request since its last answer.
    pub fn has_missed_once(&self, device: Device) -> bool {
        self.units[self.index(device)].misses == 1
    }

    /// Whether an unanswered request to this unit may block the following requests.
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

    /// Postpones the next try of a silent unit after a miss.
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
