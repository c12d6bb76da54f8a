//! An emulated drive, which serves whatever registers its profile describes.

use std::collections::HashMap;

use super::exception::Exception;
use crate::plants::hardware::modbus::{join, split};
use crate::plants::hardware::plan::DrivePlan;
use crate::plants::hardware::profile::{Value, Write};
use crate::plants::twin::Injections;
use crate::signals::InjectionKind;

const ALARM_CODE: u32 = 1;
/// After a power cut, a drive with an enable input takes this long to enable its motor.
const ENABLE_DELAY_S: f64 = 0.5;

pub struct EmulatedDrive {
    pub plan: DrivePlan,
    /// The true position, measured from where the drive stands on a new bench.
    pub position_m: f64,
    pub target_m: f64,
    pub speed_m_s: f64,
    pub velocity_m_s: f64,
    /// The position at which the drive's count is 0.
    origin_m: f64,
    /// Whether the profile's `enable` writes have been received. It is always true for a profile without any.
    enabled: bool,
    starting_s: f64,
    /// The target and speed received so far in a move's writes.
    operands: (i32, u32),
    /// For each action, how many of its writes have been received in sequence.
    progress: [usize; 5],
    written: HashMap<u16, u16>,
}

impl EmulatedDrive {
    pub fn new(plan: DrivePlan, position_m: f64) -> Self {
        let writes = plan.profile.actions().into_iter().flat_map(|(_, writes)| writes);
        let addresses = writes.flat_map(|write| (write.address..=u16::MAX).take(write.register_count()));
        Self {
            written: addresses.map(|address| (address, 0)).collect(),
            enabled: plan.profile.enable.is_empty(),
            plan,
            position_m,
            target_m: position_m,
            speed_m_s: 0.0,
            velocity_m_s: 0.0,
            origin_m: 0.0,
            starting_s: 0.0,
            operands: (0, u32::MAX),
            progress: [0; 5],
        }
    }

    /// Restarts the drive, as after a power cut.
    pub fn restart(&mut self) {
        let starting_s = if self.plan.profile.is_disabled_by_input(0) { ENABLE_DELAY_S } else { 0.0 };
        *self =
            Self { origin_m: self.position_m, starting_s, ..Self::new(self.plan.clone(), self.position_m) };
    }

    pub fn step(&mut self, step_s: f64, injections: &Injections) {
        self.starting_s -= step_s;
        if self.has_alarm(injections) || !self.is_enabled(injections) {
            self.halt();
        } else if injections.has(InjectionKind::Stall, self.plan.device) {
            self.velocity_m_s = 0.0;
        } else {
            self.ramp(step_s);
        }
    }

    /// Moves toward the target at the profile's acceleration. It overshoots if a new target leaves too little
    /// room to brake.
    fn ramp(&mut self, step_s: f64) {
        let (profile, ahead_m) = (&self.plan.profile, self.target_m - self.position_m);
        let m_s_per_unit = profile.speed_scale.unwrap_or(1.0) / self.plan.speed_per_m_s;
        let change_m_s = profile.acceleration.map_or(f64::INFINITY, |rate| rate * m_s_per_unit * step_s);
        // The speed from which it can still stop, slowing by `change_m_s` in each step.
        let stoppable_m_s = change_m_s * ((0.25 + 2.0 * ahead_m.abs() / (change_m_s * step_s)).sqrt() - 0.5);
        let wanted_m_s = self.speed_m_s.min(stoppable_m_s).copysign(ahead_m);
        self.velocity_m_s += (wanted_m_s - self.velocity_m_s).clamp(-change_m_s, change_m_s);
        let travel_m = self.velocity_m_s * step_s;
        if travel_m * ahead_m >= ahead_m * ahead_m && self.velocity_m_s.abs() <= 2.0 * change_m_s {
            (self.position_m, self.velocity_m_s) = (self.target_m, 0.0);
        } else {
            self.position_m += travel_m;
        }
    }

    fn halt(&mut self) {
        (self.target_m, self.velocity_m_s) = (self.position_m, 0.0);
    }

    fn is_enabled(&self, injections: &Injections) -> bool {
        self.enabled && self.starting_s <= 0.0 && !injections.has(InjectionKind::Disable, self.plan.device)
    }

    pub fn refuses_read(&self, address: u16, injections: &Injections) -> bool {
        let is_status = address == self.plan.profile.status.address;
        let is_position = self.plan.profile.position_reads().any(|(first, _)| first == address);
        (is_status && injections.has(InjectionKind::RefuseStatus, self.plan.device))
            || (is_position && injections.has(InjectionKind::RefusePosition, self.plan.device))
    }

    fn has_alarm(&self, injections: &Injections) -> bool {
        injections.has(InjectionKind::Alarm, self.plan.device)
    }

    pub fn read(&self, address: u16, injections: &Injections) -> Option<u16> {
        let profile = &self.plan.profile;
        let half = |first: u16, bits: u32| {
            split(bits, profile.read_order).get(usize::from(address.checked_sub(first)?)).copied()
        };
        let has_alarm = self.has_alarm(injections);
        let mask = |mask: u16, is_set: bool| if is_set { mask } else { 0 };
        let status = mask(profile.status.alarm_mask, has_alarm)
            | mask(profile.status.enabled_mask, self.is_enabled(injections))
            | mask(profile.status.moving_mask, self.position_m != self.target_m);
        let code = if has_alarm { ALARM_CODE } else { 0 };
        let alarm = profile.alarm.as_ref().and_then(|alarm| match alarm.wide {
            true => half(alarm.address, code),
            false => (address == alarm.address).then_some(code as u16),
        });
        let counts = ((self.position_m - self.origin_m) * self.plan.counts_per_m).round() as i32;
        (half(profile.position, counts.cast_unsigned()))
            .or_else(|| half(profile.commanded_position?, counts.cast_unsigned()))
            .or((address == profile.status.address).then_some(status))
            .or(alarm)
            .or(self.written.get(&address).copied())
    }

    pub fn write(
        &mut self,
        address: u16,
        words: &[u16],
        injections: &mut Injections,
    ) -> Result<(), Exception> {
        let addresses = (address..=u16::MAX).take(words.len());
        if !addresses.clone().all(|address| self.written.contains_key(&address)) {
            return Err(Exception::IllegalAddress);
        }
        self.written.extend(addresses.zip(words.iter().copied()));

        let profile = self.plan.profile.clone();
        for (index, (action, writes)) in profile.actions().into_iter().enumerate() {
            let mut step = None;
            for candidate in [self.progress[index], 0] {
                if step.is_none()
                    && writes.get(candidate).map_or(Ok(false), |write| self.take(write, address, words))?
                {
                    step = Some(candidate + 1);
                }
            }
            self.progress[index] = step.unwrap_or(0);
            if step == Some(writes.len()) {
                self.progress[index] = 0;
                self.act(action, injections);
            }
        }
        Ok(())
    }

    /// Whether `words` match this write of the profile. Any target and speed in them are stored.
    fn take(&mut self, write: &Write, address: u16, mut words: &[u16]) -> Result<bool, Exception> {
        if address != write.address || words.len() != write.register_count() {
            return Ok(false);
        }
        let target_at = write.values.iter().position(|&value| value == Value::Target);
        for (index, &value) in write.values.iter().enumerate() {
            let field = words.split_off(..write.registers_for(value)).unwrap_or_default();
            let bits = join(field, self.plan.profile.write_order);
            match (value, target_at) {
                (Value::Target, _) => self.operands.0 = bits.cast_signed(),
                (Value::Speed, _) => self.operands.1 = bits,
                (Value::Counter, _) => {}
                // Numbers before the target select the mode, and only the profile's mode is emulated.
                (Value::Number(mode), Some(at)) if index < at && bits & !(mode as u32) != 0 => {
                    return Err(Exception::IllegalValue);
                }
                // Numbers after the target are ramps, for which the profile's `acceleration` is used, and
                // finally the trigger.
                (Value::Number(_), Some(at)) if index < at || index + 1 < write.values.len() => {}
                (Value::Number(number), _) if field.len() == 1 && bits as u16 == number as u16 => {}
                (Value::Number(number), _) if bits == number as u32 => {}
                (Value::Number(_), _) => return Ok(false),
            }
        }
        Ok(true)
    }

    fn act(&mut self, action: &str, injections: &mut Injections) {
        match action {
            "move"
                if self.operands.0 == 0
                    && injections.take(InjectionKind::IgnoreMove, self.plan.device).is_some() => {}
            "move" if self.is_enabled(injections) && !self.has_alarm(injections) => {
                let (counts, speed) = self.operands;
                self.target_m = self.origin_m + f64::from(counts) / self.plan.counts_per_m;
                self.speed_m_s = f64::from(speed) / self.plan.speed_per_m_s;
            }
            "stop" => self.halt(),
            "enable" => self.enabled = true,
            "clear_alarm" => drop(injections.take(InjectionKind::Alarm, self.plan.device)),
            _ => {}
        }
    }
}
