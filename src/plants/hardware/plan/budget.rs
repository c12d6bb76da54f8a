//! The timing budget of a bus: how often it can command its drives.

use std::path::Path;

use super::{BusPlan, DrivePlan, SerialPort};
use crate::plants::hardware::DriveProfile;
use crate::settings::Bench;
use crate::signals::Device;

/// The age at which a reading must be refreshed. Each round of a bus sends every new move, makes one read,
/// and then repeats any read that is older than this.
pub const MAX_POLL_AGE_S: f64 = 0.12;
/// The shortest interval between moves. A drive gains nothing from more frequent ones.
pub const MIN_MOVE_SPACING_S: f64 = 0.004;
/// A profile's `slow_gap_s` applies up to this baud rate.
const SLOW_BAUD: u32 = 9600;
/// The assumed duration of a Modbus TCP transaction, for a device on the same switch.
const TCP_TRANSACTION_S: f64 = 0.001;

/// The time between two commands to the same leg, estimated from the settings alone. It is 0 without drives.
///
/// A profile that cannot be read, such as one named in an old recording, is taken to be the slowest built-in
/// one.
pub fn bus_period_s(bench: &Bench) -> f64 {
    let find = |name: &str| {
        DriveProfile::find(name, Path::new(""))
            .or_else(|why| DriveProfile::built_in("oriental-az").ok_or(why))
    };
    let buses = BusPlan::all(bench, &find).unwrap_or_default();
    buses.iter().filter(|bus| bus.has_a_leg()).map(|bus| bus.period_s(0.0)).fold(0.0, f64::max)
}

impl BusPlan {
    pub fn has_a_leg(&self) -> bool {
        self.drives.iter().any(|drive| drive.device != Device::Spool)
    }

    /// The duration of one round with every drive moving, if each transaction takes `overhead_s` more than
    /// planned.
    pub fn period_s(&self, overhead_s: f64) -> f64 {
        let read_s = |registers: usize| self.transaction_s(read_bytes(registers)) + overhead_s;
        let write_s = |registers: usize| self.transaction_s(write_bytes(registers)) + overhead_s;
        let moves = self.drives.iter().flat_map(|drive| &drive.profile.move_to);
        let mut every_round_s: f64 = moves.map(|write| write_s(write.register_count())).sum();
        every_round_s += self.transmitter.as_ref().map_or(0.0, |cell| read_s(cell.layout.count().into()));

        let contacts = self.inputs.iter().flat_map(|inputs| inputs.contacts()).count();
        let position_s = |drive: &DrivePlan| -> f64 {
            drive.profile.position_reads().map(|(_, registers)| read_s(registers.into())).sum()
        };
        let all_polls_s = self.drives.iter().map(position_s).sum::<f64>()
            + (self.drives.len() + contacts) as f64 * read_s(1);
        let longest_poll_s = self.drives.iter().map(position_s).fold(read_s(2), f64::max);
        let share_of_polls = (all_polls_s / MAX_POLL_AGE_S).min(1.0);
        let with_one_poll_s = every_round_s + longest_poll_s.min(all_polls_s);
        let keeping_polls_fresh_s = (every_round_s / (1.0 - share_of_polls)).min(every_round_s + all_polls_s);
        with_one_poll_s.max(keeping_polls_fresh_s).max(MIN_MOVE_SPACING_S)
    }

    /// The duration of a request and its reply, which total `bytes`, including the silence before each.
    pub fn transaction_s(&self, bytes: usize) -> f64 {
        let reply_s = self.drives.iter().map(|drive| drive.profile.reply_s).fold(0.0, f64::max);
        match self.serial_line() {
            Some(line) => line.wire_time_s(bytes) + reply_s.max(line.frame_gap_s()) + self.silence_s(),
            None => TCP_TRANSACTION_S + self.gap_s,
        }
    }

    /// The silence between a reply and the next request.
    pub fn silence_s(&self) -> f64 {
        let Some(line) = self.serial_line() else { return self.gap_s };
        let slow_gaps_s =
            self.drives.iter().map(|drive| drive.profile.slow_gap_s).filter(|_| line.baud <= SLOW_BAUD);
        slow_gaps_s.fold(self.gap_s.max(line.frame_gap_s()), f64::max)
    }
}

impl SerialPort {
    /// The silence that ends a Modbus frame: 3.5 characters, and at least 1.75 ms.
    pub fn frame_gap_s(&self) -> f64 {
        (3.5 * self.wire_time_s(1)).max(0.001_75)
    }
}

/// The total size of an RTU read and its reply.
pub fn read_bytes(registers: usize) -> usize {
    8 + 5 + 2 * registers
}

/// The total size of an RTU write and its reply.
pub fn write_bytes(registers: usize) -> usize {
    if registers == 1 { 8 + 8 } else { 9 + 2 * registers + 8 }
}
