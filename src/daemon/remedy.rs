//! Rewords the fault table's advice for the daemon's clients. The original names commands that open the
//! devices, which cannot run while the daemon holds them.

use super::api::Remedy;
use crate::controller::safety::{Clearing, rule};
use crate::signals::{Fault, PlantKind};

pub fn remedy(fault: Fault, plant: PlantKind, is_level: bool) -> Remedy {
    let rule = rule(fault);
    let (cause, rest) = rule.advice.split_at(rule.advice.find(". ").map_or(0, |stop| stop + 1));
    let by_hand = match (fault, plant) {
        (Fault::EmergencyStop, _) => "Release the wired emergency stop, if it is pressed.",
        (Fault::LoadCellRestarted, _) => "Slacken the tether.",
        (Fault::UnexpectedTension, _) => "Look for a snagged thread. If there is none, tare the cell.",
        (Fault::OverTension, _) => "Inspect the tether, and look at the margins of the gains.",
        (Fault::TetherNotFound, _) => "Attach it, or correct `tether.length_m`.",
        (Fault::NotFollowingTilt, _) => {
            "Check the air, and look for a snag. If it recurs, calibrate the legs."
        }
        (Fault::DriveSilent, _) => "Check its power and the bus.",
        (Fault::DriveRestarted, PlantKind::Twin) => "On the twin, a reset gives it back.",
        (Fault::DriveRestarted, PlantKind::Emulator) => "Start the emulator afresh.",
        _ => rest.trim_start(),
    };
    let by_hand = by_hand.replace(", then run `tiptilt probe`", "");
    let needs_tare = rule.clearing == Clearing::Tare || fault == Fault::UnexpectedTension;
    let requests = [needs_tare.then_some("tare"), Some("reset"), (!is_level).then_some("level")];
    Remedy { cause, by_hand, requests: requests.into_iter().flatten().collect() }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn only_homing_sends_an_operator_to_a_shell() {
        for fault in Fault::iter() {
            let Remedy { cause, by_hand, .. } = remedy(fault, PlantKind::Hardware, true);
            assert!(cause.ends_with('.') && by_hand.ends_with('.'), "{fault}");
            assert_eq!(by_hand.contains("`tiptilt "), fault == Fault::DriveRestarted, "{fault}");
        }
    }
}
