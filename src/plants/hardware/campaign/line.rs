//! Scripted drives, and a line to them that fails as a seed draws.

use std::fmt;
use std::ops::Range;

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use strum::VariantArray;
use tokio_modbus::prelude::{ExceptionCode, Request, Response};

use crate::plants::Clock;
use crate::plants::hardware::modbus::{LinkError, Transport, join, split};
use crate::plants::hardware::plan::{BusPlan, DrivePlan};
use crate::plants::hardware::port_error::PortError;
use crate::plants::hardware::profile::{Operands, Value, Write};

pub const COUNTS_PER_M: f64 = 2e6;

#[derive(Debug, Clone, Copy, PartialEq, VariantArray)]
enum Kind {
    RequestLost,
    RequestCorrupt,
    RequestLate,
    Refused,
    Ignored,
    ReplyLost,
    ReplyCorrupt,
    ReplyLate,
    /// Every unit is out of reach.
    Outage,
    PortGone,
    /// The drive loses power, and its count with it. It comes last, so that a draw can leave it out.
    Restart,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Register {
    Position,
    Status,
    Written,
}

#[derive(Debug)]
struct Failure {
    kind: Kind,
    /// `None` is every one.
    drive: Option<usize>,
    register: Option<Register>,
    during_s: Range<f64>,
    /// Of the requests that it concerns.
    share: f64,
}

#[derive(Debug, Default)]
pub struct Motor {
    counts: f64,
    target: f64,
    counts_per_s: f64,
    /// The count at which its leg is truly level.
    level_counts: f64,
    rest_offset_counts: i32,
    /// The target and speed that its registers hold.
    operands: Option<(i32, u32)>,
    pub has_restarted: bool,
    /// The farthest from level that it has been sent.
    pub farthest_counts: f64,
    pub has_moved_under_emergency_stop: bool,
}

impl Motor {
    pub fn stands(&self) -> bool {
        self.counts == self.target
    }

    pub fn extension_counts(&self) -> f64 {
        self.counts - self.level_counts
    }
}

pub struct Line<'a> {
    plan: &'a BusPlan,
    clock: Clock,
    random: ChaCha8Rng,
    /// Runs the cycle if it is due, and says whether an emergency stop has come.
    tick: &'a (dyn Fn(f64) -> bool + Sync),
    emergency_since_s: f64,
    failures: Vec<Failure>,
    pub motors: [Motor; 3],
    /// A gateway waits this long for a unit that does not reply, and passes nothing meanwhile.
    gateway_timeout_s: f64,
    held_until_s: f64,
    /// On RTU, a reply that is still on its way: when it arrives, and from which unit.
    late: Option<(f64, u8, Result<Response, LinkError>)>,
}

impl fmt::Debug for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (now_s, timeout_s) = (self.clock.now_s(), self.gateway_timeout_s);
        write!(f, "at {now_s} s, gateway {timeout_s} s\n{:?}\n{:?}", self.failures, self.motors)
    }
}

impl<'a> Line<'a> {
    pub fn new(
        plan: &'a BusPlan,
        zeros: [i32; 2],
        may_restart: bool,
        clock: Clock,
        mut random: ChaCha8Rng,
        tick: &'a (dyn Fn(f64) -> bool + Sync),
    ) -> Self {
        let failures =
            (0..random.random_range(1..=4)).map(|_| any_failure(&mut random, may_restart)).collect();
        let tolerance = plan.drives[0].profile.tolerance_counts.unwrap_or(20).cast_signed();
        let motors = [zeros[0], zeros[1], 0].map(f64::from).map(|zero| Motor {
            counts: zero,
            target: zero,
            level_counts: zero,
            // Without a commanded position, an offset would pass for a leg that was moved between runs.
            rest_offset_counts: plan.drives[0]
                .profile
                .commanded_position
                .map_or(0, |_| random.random_range(-tolerance..tolerance)),
            ..Motor::default()
        });
        // A move of several writes cannot get past a gateway that waits out the first one's lost reply.
        let is_direct = plan.is_rtu() || plan.drives[0].profile.move_to.len() > 1;
        let gateway_timeout_s = if is_direct { 0.0 } else { [0.0, 0.0, 0.2, 1.0][random.random_range(0..4)] };
        let (emergency_since_s, held_until_s, late) = (f64::INFINITY, 0.0, None);
        Self {
            plan,
            clock,
            random,
            tick,
            emergency_since_s,
            failures,
            motors,
            gateway_timeout_s,
            held_until_s,
            late,
        }
    }

    /// When the last failure begins or ends.
    pub fn last_change_s(&self) -> f64 {
        let times_s = self.failures.iter().flat_map(|failure| [failure.during_s.start, failure.during_s.end]);
        times_s.filter(|time_s| time_s.is_finite()).fold(0.0, f64::max)
    }

    fn lasting(&self) -> impl Iterator<Item = &Failure> {
        self.failures.iter().filter(|failure| failure.during_s.end.is_infinite())
    }

    /// Whether every failure ends.
    pub fn is_sound(&self) -> bool {
        self.lasting().next().is_none()
    }

    /// Whether, in the end, writes reach a drive and are obeyed.
    pub fn can_hear(&self, drive: usize) -> bool {
        !self.lasting().any(|failure| {
            failure.concerns(drive, Register::Written)
                && !matches!(
                    failure.kind,
                    Kind::RequestLate | Kind::ReplyLost | Kind::ReplyCorrupt | Kind::ReplyLate
                )
        })
    }

    pub fn advance(&mut self, duration_s: f64) {
        let steps = (duration_s / 0.01).ceil();
        for _ in 0..steps as u32 {
            let before_s = self.clock.now_s();
            self.clock.advance(duration_s / steps);
            let now_s = self.clock.now_s();
            for (drive, motor) in self.motors.iter_mut().enumerate() {
                let most = motor.counts_per_s * duration_s / steps;
                motor.counts = motor.target.clamp(motor.counts - most, motor.counts + most);
                let restarts = |failure: &Failure| {
                    (failure.kind, failure.drive) == (Kind::Restart, Some(drive))
                        && (before_s..now_s).contains(&failure.during_s.start)
                };
                if self.failures.iter().any(restarts) {
                    motor.level_counts -= motor.counts;
                    (motor.counts, motor.target, motor.operands, motor.has_restarted) =
                        (0.0, 0.0, None, true);
                }
            }
            if (self.tick)(now_s) {
                self.emergency_since_s = self.emergency_since_s.min(now_s);
            }
        }
    }

    fn obey(&mut self, drive: usize, address: u16, words: &[u16], sent_s: f64) {
        let (plan, motor) = (&self.plan.drives[drive], &mut self.motors[drive]);
        let is = |write: &Write| {
            write.address == address
                && write.render(Operands::default(), plan.profile.write_order).words == words
        };
        if plan.profile.stop.first().is_some_and(is) {
            motor.target = motor.counts;
            return;
        }
        let (first, last) = (&plan.profile.move_to[0], plan.profile.move_to.last().unwrap());
        if address == first.address {
            let field = |value| join(operand(first, value, words), plan.profile.write_order);
            motor.operands = Some((field(Value::Target).cast_signed(), field(Value::Speed)));
        }
        if let Some((target, speed)) = motor.operands.filter(|_| address == last.address) {
            (motor.target, motor.counts_per_s) =
                (target.into(), f64::from(speed) / plan.speed_per_m_s * plan.counts_per_m);
            motor.farthest_counts = motor.farthest_counts.max((motor.target - motor.level_counts).abs());
            // A move that was already going out cannot be called back, and is halted in its turn.
            motor.has_moved_under_emergency_stop |= sent_s > self.emergency_since_s + 0.25;
        }
    }

    fn read(&self, drive: usize, address: u16, count: u16) -> Result<Response, LinkError> {
        let (DrivePlan { profile, .. }, motor) = (&self.plan.drives[drive], &self.motors[drive]);
        let counts = motor.counts.round() as i32;
        let word = |address: u16| {
            let half = |first: u16, counts: i32| {
                split(counts.cast_unsigned(), profile.read_order)
                    .get(usize::from(address.checked_sub(first)?))
                    .copied()
            };
            half(profile.position, counts + motor.rest_offset_counts)
                .or_else(|| half(profile.commanded_position?, counts))
                .or((address == profile.status.address).then_some(profile.status.enabled_mask))
        };
        let words: Option<_> = (address..address + count).map(word).collect();
        words.map(Response::ReadHoldingRegisters).ok_or(LinkError::Refused(ExceptionCode::IllegalDataAddress))
    }
}

impl Transport for Line<'_> {
    async fn call(&mut self, unit: u8, request: Request<'_>, limit_s: f64) -> Result<Response, LinkError> {
        let (drive, sent_s) = (usize::from(unit - 1), self.clock.now_s());
        let register = match request {
            Request::ReadHoldingRegisters(_, 1) => Register::Status,
            Request::ReadHoldingRegisters(..) => Register::Position,
            _ => Register::Written,
        };
        let active = self
            .failures
            .iter()
            .filter(|failure| failure.during_s.contains(&sent_s) && failure.concerns(drive, register));
        let struck: Vec<_> = active
            .filter(|failure| self.random.random_bool(failure.share))
            .map(|failure| failure.kind)
            .collect();
        let has = |kinds: &[Kind]| kinds.iter().any(|kind| struck.contains(kind));
        if has(&[Kind::PortGone]) {
            return Err(PortError::Unplugged.into());
        }
        let leg_s = (limit_s - self.plan.timeout_s - self.plan.silence_s()).max(0.004) / 2.0;
        let wait_s = (self.held_until_s - sent_s).max(0.0) + leg_s;
        let earlier = self.late.take().filter(|(at_s, ..)| *at_s > sent_s);
        if has(&[Kind::Outage]) || wait_s > limit_s {
            self.advance(limit_s);
            return Err(LinkError::Silent);
        }
        self.advance(if has(&[Kind::RequestLate]) { limit_s } else { wait_s });

        let is_off = |failure: &Failure| {
            (failure.kind, failure.drive) == (Kind::Restart, Some(drive))
                && failure.during_s.contains(&self.clock.now_s())
        };
        let is_heard = !has(&[Kind::RequestLost]) && !self.failures.iter().any(is_off);
        let mut obey = |address, words: &[u16]| {
            if !has(&[Kind::Ignored]) {
                self.obey(drive, address, words, sent_s);
            }
        };
        let reply = match request {
            _ if !is_heard => Err(LinkError::Silent),
            _ if has(&[Kind::RequestCorrupt]) => Err(LinkError::Refused(ExceptionCode::MemoryParityError)),
            _ if has(&[Kind::Refused]) => Err(LinkError::Refused(ExceptionCode::ServerDeviceFailure)),
            Request::WriteSingleRegister(address, word) => {
                obey(address, &[word]);
                Ok(Response::WriteSingleRegister(address, word))
            }
            Request::WriteMultipleRegisters(address, words) => {
                obey(address, &words);
                Ok(Response::WriteMultipleRegisters(address, words.len() as u16))
            }
            Request::ReadHoldingRegisters(address, count) => self.read(drive, address, count),
            _ => Err(LinkError::Refused(ExceptionCode::IllegalFunction)),
        };
        if !is_heard || has(&[Kind::ReplyLost]) {
            self.held_until_s = self.clock.now_s() + self.gateway_timeout_s;
        }
        if is_heard && self.plan.is_rtu() && has(&[Kind::ReplyLate]) {
            self.late = Some((sent_s + self.random.random_range(1.0..3.0) * limit_s, unit, reply.clone()));
        }
        match earlier {
            Some((_, from, earlier)) if from == unit => {
                self.advance(leg_s);
                earlier
            }
            _ if !is_heard || has(&[Kind::RequestLate, Kind::ReplyLost, Kind::ReplyLate]) => {
                self.advance((sent_s + limit_s - self.clock.now_s()).max(0.0));
                Err(LinkError::Silent)
            }
            _ => {
                self.advance(leg_s);
                if has(&[Kind::ReplyCorrupt]) { Err(LinkError::other_request()) } else { reply }
            }
        }
    }

    async fn pause(&mut self, duration_s: f64) {
        // An idle bus finds nothing new between two cycles.
        self.advance(if duration_s == 0.001 { 0.01 } else { duration_s });
    }
}

impl Failure {
    fn concerns(&self, drive: usize, register: Register) -> bool {
        self.drive.is_none_or(|own| own == drive) && self.register.is_none_or(|own| own == register)
    }
}

fn any_failure(random: &mut ChaCha8Rng, may_restart: bool) -> Failure {
    let kinds = Kind::VARIANTS;
    let kind = *kinds[..kinds.len() - usize::from(!may_restart)].choose(random).unwrap();
    let from_s = random.random_range(0.45..1.0);
    // From a hundredth of a second to half a minute, short ones most often, or for good.
    let duration_s = match random.random_bool(0.2) {
        true => f64::INFINITY,
        false => 0.01 * 3000_f64.powf(random.random::<f64>().powi(2)),
    };
    let (drive, register, share, duration_s) = match kind {
        Kind::Outage | Kind::PortGone => (None, None, 1.0, duration_s),
        Kind::Restart => (Some(random.random_range(0..2)), None, 1.0, duration_s.max(0.6)),
        _ => (
            *[None, Some(0), Some(1), Some(2)].choose(random).unwrap(),
            *[None, Some(Register::Position), Some(Register::Status), Some(Register::Written)]
                .choose(random)
                .unwrap(),
            *[1.0, 1.0, 0.3].choose(random).unwrap(),
            duration_s,
        ),
    };
    Failure { kind, drive, register, during_s: from_s..from_s + duration_s, share }
}

/// The words of a write that hold one of its named values.
fn operand<'a>(write: &Write, value: Value, words: &'a [u16]) -> &'a [u16] {
    let before = write.values.iter().take_while(|&&other| other != value);
    let start: usize = before.map(|&other| write.registers_for(other)).sum();
    &words[start..start + write.registers_for(value)]
}
