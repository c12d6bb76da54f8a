//! The one table of faults: how each is detected, what the bench does, and how it is cleared.

use strum::Display;

use crate::signals::{Device, Fault};

/// What the bench does about a fault, from mild to severe. The worst among the latched faults wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Response {
    /// Halt the spool, bring the floater to rest, then level.
    Brake,
    /// Halt the spool and level at once, because braking needs a pose and legs that can be trusted.
    Level,
    /// Halt every drive where it is.
    Halt,
}

/// What it takes to clear a latched fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
pub enum Clearing {
    /// A reset always clears it, because its cause can be seen only while the bench runs.
    #[strum(to_string = "reset")]
    Reset,
    /// A reset leaves it latched while the cause is still there.
    #[strum(to_string = "cause gone, then reset")]
    CauseGone,
    #[strum(to_string = "tare, then reset")]
    Tare,
    #[strum(to_string = "home, then reset")]
    Home,
}

/// One row of the table of faults.
#[derive(Debug, Clone, Copy)]
pub struct Rule {
    pub detection: &'static str,
    response: Response,
    pub clearing: Clearing,
    pub advice: &'static str,
}

impl Rule {
    /// The response to this fault on `device`. If only the spool's drive has failed, the legs can still
    /// brake.
    pub fn response(&self, device: Option<Device>) -> Response {
        if device == Some(Device::Spool) { self.response.min(Response::Brake) } else { self.response }
    }
}

/// What happened and what to do about it, for an operator.
pub fn advice(fault: Fault) -> &'static str {
    rule(fault).advice
}

#[rustfmt::skip]
pub fn rule(fault: Fault) -> Rule {
    use Clearing::{CauseGone, Home, Reset, Tare};
    use Response::{Brake, Halt, Level};
    let (response, clearing, detection, advice) = match fault {
        Fault::PoseStale => (Level, CauseGone,
            "No new frame for `limits.pose_age_s`; a repeated frame is not new",
            "The camera stopped sending new frames. Check the tracking software and its network link."),
        Fault::PoseFrozen => (Level, CauseGone,
            "A pose is exactly the same for `limits.pose_age_s`, although it always jittered or the tilt must have moved it",
            "The camera keeps sending one pose. Restart the tracking software; if the floater really stood still, look for a snag."),
        Fault::PoseLost => (Level, CauseGone,
            "Frames arrive without the floater for `limits.pose_age_s`",
            "The camera does not see the floater. Uncover its marker and check the light."),
        Fault::PoseJump => (Level, Reset,
            "Three poses in a row are over `limits.pose_jump_m` from the prediction",
            "The pose jumped farther than the floater can move. Look for reflections or a second marker."),
        Fault::LoadCellStale => (Brake, CauseGone,
            "No reading for `limits.tension_age_s`",
            "The load cell went silent. Check its cable, then run `tiptilt probe`."),
        Fault::LoadCellOverload => (Brake, CauseGone,
            "Three overload reports in a row",
            "The load cell reports an overload or an error. Free the tether and check the cell's wiring."),
        Fault::LoadCellNotFinite => (Brake, CauseGone,
            "Three `nan` or `inf` readings in a row",
            "The load cell sends values that are not numbers. Check its wiring and its firmware's scale factor."),
        Fault::LoadCellRestarted => (Brake, Tare,
            "Its start-up banner, while armed",
            "The load cell restarted and may have tared under load. Slacken the tether and tare it again."),
        Fault::OverTension => (Brake, CauseGone,
            "Tension above `limits.tension_n`",
            "The tension passed its limit. Inspect the tether, and check the gains with `tiptilt tune`."),
        Fault::TetherBroken => (Brake, Reset,
            "The floater is well past the tether's end, without tension",
            "The floater is beyond the tether's length with no tension. Replace the thread, or correct `tether.length_m`."),
        Fault::TetherNotFound => (Brake, Reset,
            "Tension mode crept `control.tether_search_m` past the expected end",
            "No tether was felt where it should end. Attach it, or run `tiptilt calibrate tether`."),
        Fault::OverSpeed => (Brake, CauseGone,
            "Estimated speed above `limits.speed_m_s`",
            "The floater passed its speed limit. Use gentler targets or gains."),
        Fault::RailAhead => (Brake, Reset,
            "A simulated stop, begun now, comes within 5 mm of a rail",
            "The floater was about to reach a rail. Keep targets farther from the edge, or tilt for less time."),
        Fault::SnapAhead => (Brake, Reset,
            "A simulated stop, begun now, hits the tether's end at over 80% of `limits.tension_n`",
            "The floater was about to hit the end of its tether too fast. Take up slack in tension mode."),
        Fault::NotFollowingTilt => (Level, Reset,
            "An acceleration over `limits.disturbance_m_s2` stays unexplained",
            "The floater does not move as the tilt says. Check the air and look for a snag; then run `tiptilt calibrate legs`."),
        Fault::DriveAlarm => (Level, CauseGone,
            "A drive's alarm bit",
            "A drive raised an alarm. Look up its code in the drive's manual and remove the cause."),
        Fault::DriveSilent => (Level, CauseGone,
            "A drive's position or its status goes unread for `limits.drive_age_s`",
            "A drive cannot be read, so its leg may not be level. Check its power and the bus; `tiptilt probe` says more, and `tiptilt level` tries again."),
        Fault::DriveRestarted => (Level, Home,
            "A drive has lost its zero",
            "A drive restarted and lost its zero. Level the table with `tiptilt jog`, then run `tiptilt home`."),
        Fault::FollowingError => (Level, Reset,
            "A leg is `limits.following_error_deg` from its recent commands, or the spool `limits.spool_error_m` from its ramp",
            "A drive does not follow its commands. Check that it is enabled and free to move."),
        Fault::SpoolAtEnd => (Brake, Reset,
            "The spool turns within 1 mm of empty or full",
            "The spool reached the end of its thread. Ask for a length between `spool.min_length_m` and `spool.capacity_m`."),
        Fault::MissedCycles => (Level, Reset,
            "More than `limits.missed_share` of the cycles are missed, over about 2 s",
            "The loop keeps missing its deadlines. Lower `loop.rate_hz`, or give it real-time priority."),
        Fault::RecorderFailed => (Brake, CauseGone,
            "The recording cannot be written, or has lost records",
            "The recording could not be written in time. Free some disk space, or record on a faster disk."),
        Fault::EmergencyStop => (Halt, CauseGone,
            "The emergency-stop input, or an operator's request; latched in every state",
            "The emergency stop halted every drive, so the table may be tilted. Release it, reset, then run `tiptilt level`."),
        Fault::AirPressureLow => (Level, CauseGone,
            "The air-pressure input",
            "The air pressure is low. Restore the supply."),
        Fault::InputsSilent => (Brake, CauseGone,
            "No answer from the interlock inputs for `limits.drive_age_s`",
            "The emergency-stop and air inputs cannot be read. Check their module and the bus."),
        Fault::CommandNotFinite => (Brake, Reset,
            "A control law gave a value that is not finite; it is never sent",
            "A control law gave a value that is not a number. Report this, with the recording."),
        Fault::TwinDiverged => (Level, CauseGone,
            "The twin's state is not finite",
            "The twin's state stopped being finite. Use a smaller `twin.step_s`."),
        Fault::LoopHung => (Level, Reset,
            "The watchdog saw no cycle complete",
            "The loop stopped running, and the watchdog levelled the table. Check the computer's load."),
        Fault::InternalError => (Brake, Reset,
            "A thread panicked",
            "tiptilt hit an internal error. Report this, with the log and the recording."),
        Fault::LoadCellFrozen => (Brake, CauseGone,
            "A reading is exactly the same for 0.5 s, although it was noisy or the table's pull on a taut tether has changed",
            "The load cell keeps sending one value. Restart it, and check its amplifier."),
        Fault::UnexpectedTension => (Brake, Reset,
            "Over twice `limits.slack_tension_n` for 0.5 s, where the tether should be slack",
            "The load cell shows tension where the tether should be slack. Look for a snagged thread; then tare the cell, or run `tiptilt calibrate tether`."),
        Fault::ControllerLate => (Brake, Reset,
            "The external law leaves an observation unanswered for `controller.deadline_s`",
            "Your controller did not answer in time. Flush each reply; then make it faster, or raise `controller.deadline_s`."),
        Fault::ControllerInvalid => (Brake, Reset,
            "The external law sends something that is not a reply, or a number that is not finite",
            "Your controller sent something that is not a valid reply. The run's warnings say what."),
        Fault::ControllerExited => (Brake, Reset,
            "The external law's standard output ends while it is needed",
            "Your controller ended before the run did. Its error output is in the log."),
        Fault::PoseLate => (Brake, CauseGone,
            "The camera's delay has grown by `limits.pose_delay_s` for 0.25 s, by its frames' own times",
            "The camera's frames arrive later and later. Lighten the load on the tracking computer and its network, or lower the frame rate."),
        Fault::DriveDisabled => (Level, CauseGone,
            "A drive's enable input is open",
            "A drive's enable input is open, so it does not move. Close the guard or switch that is wired to it."),
        Fault::DriveMisread => (Level, CauseGone,
            "A drive's position makes sense only with its two words swapped",
            "A drive sends the two words of its position in the other order. Set the other `read_order` in a copy of its profile."),
        Fault::ImpactAhead => (Brake, Reset,
            "A simulated stop, begun now, brings the probe to the dock at over `limits.dock_speed_m_s`; or a body is about to be hit at over `limits.impact_speed_m_s`",
            "The floater was about to hit the dock or another body too fast. Approach more slowly."),
        Fault::ThrustersSilent => (Brake, CauseGone,
            "The floater answers no pulse for `limits.drive_age_s`",
            "The floater's thrusters do not answer. Check its power, its network link and `floater.thrusters.address`."),
        Fault::NotFollowingTorque => (Brake, Reset,
            "Torque that should have changed the rate of yaw has no effect",
            "The floater does not turn as its thrusters say. Check their supply and the torque's sign, that the camera sends a yaw, and `floater.inertia_kg_m2`."),
        Fault::SpoolBehindMass => (Brake, Reset,
            "The spool is `limits.spool_error_m` from the virtual mass that it follows",
            "The virtual mass moved faster than the spool can, so the simulation was no longer true. Use a larger mass, or less tension."),
    };
    Rule { detection, response, clearing, advice }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn the_manual_has_this_table() {
        let manual = include_str!("../../../docs/safety.md");
        let rows = Fault::iter().map(|fault| {
            let Rule { detection, response, clearing, .. } = rule(fault);
            format!("| `{fault}` | {detection} | {response} | {clearing} |\n")
        });
        let table: String = rows.collect();
        assert!(manual.contains(&table), "docs/safety.md should hold:\n{table}");
    }
}
