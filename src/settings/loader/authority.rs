//! What a scenario may change about its bench.

use std::cmp::Ordering::{self, Greater, Less};

use serde::Deserialize;
use serde_json::Value;

use super::key;
use super::wording::show;
use crate::settings::{ExternalController, Problem, Scenario};
use crate::signals::PlantKind;

/// The sections that a scenario may change on hardware. The others describe the physical bench.
const CHOICES: [&str; 6] = ["loop", "limits", "control", "controller", "scale", "twin"];

/// The keys that fault detection depends on, each with its unsafe direction and what a change that way
/// widens.
const GUARDED: [(&str, Ordering, &str); 3] = [
    ("control.tether_search_m", Greater, "the faults that guard the tether"),
    ("control.tension_filter_hz", Less, "the time that it takes to notice a pull"),
    ("loop.rate_hz", Less, "the time that it takes to notice a fault and to brake"),
];

/// Refuses the changes that a scenario may not make. `bench` is the bench without the scenario, and `merged`
/// is the bench with it.
pub fn check_changes(bench: &Value, merged: &Value, plant: PlantKind) -> Result<(), Problem> {
    check_controller(bench, merged)?;
    for (key, wanted) in key::leaves("", merged) {
        let given = key::value_at(bench, &key);
        if given == Some(wanted) {
            continue;
        }
        let numbers = wanted.as_f64().zip(given.and_then(Value::as_f64));
        if key::section(&key) == "limits" || key == "table.max_tilt_deg" {
            if let Some((wanted, given)) = numbers
                && wanted > given
            {
                return Err(Problem::new(
                    key,
                    format!("{wanted} widens the bench's limit of {given}"),
                    "a scenario may only tighten a limit, so change it in the bench file",
                ));
            }
        } else if plant == PlantKind::Hardware
            && let Some((_, direction, widened)) = GUARDED.iter().find(|(guarded, ..)| *guarded == key)
            && let Some((wanted, given)) = numbers
            && wanted.total_cmp(&given) == *direction
        {
            return Err(Problem::new(
                key,
                format!("{wanted} widens {widened}, since the real bench has {given}"),
                "on hardware a scenario may only tighten this, so change it in the bench file",
            ));
        } else if plant == PlantKind::Hardware && !CHOICES.contains(&key::section(&key)) {
            let given = given.map_or("none".to_owned(), show);
            return Err(Problem::new(
                key,
                format!("{} contradicts the real bench, which has {given}", show(wanted)),
                "remove it from the scenario, or change the bench itself and then its file",
            ));
        }
    }
    Ok(())
}

/// Refuses any change to the external law's settings except its timing. The deadline may only be shortened.
fn check_controller(bench: &Value, merged: &Value) -> Result<(), Problem> {
    let [given, wanted] = [bench, merged]
        .map(|bench| ExternalController::deserialize(&bench["controller"]).unwrap_or_default());
    let ExternalController { rate_hz, delay_s, deadline_s, timeout_s, .. } = wanted;
    if deadline_s > given.deadline_s {
        return Err(Problem::new(
            "controller.deadline_s",
            format!("{deadline_s} widens the bench's deadline of {}", given.deadline_s),
            "a scenario may only tighten a limit, so change it in the bench file",
        ));
    }
    let retimed = ExternalController { rate_hz, delay_s, deadline_s, timeout_s, ..given };
    if retimed == wanted { Ok(()) } else { Err(names_a_program("controller")) }
}

pub(super) fn names_a_program(key: &str) -> Problem {
    Problem::new(
        key,
        "a scenario or a request cannot name a program, or say how it is reached",
        "name it in the bench file, or with --controller; a daemon takes both only as it starts",
    )
}

impl Scenario {
    pub fn runs_on(&self, plant: PlantKind) -> bool {
        self.plants.is_empty() || self.plants.contains(&plant)
    }

    pub(super) fn check_plant(&self, plant: PlantKind) -> Result<(), Problem> {
        if self.runs_on(plant) {
            return Ok(());
        }
        let listed: Vec<_> = self.plants.iter().map(PlantKind::to_string).collect();
        let remedy = format!("use --plant {}", listed.join(" or "));
        Err(Problem::new("plants", format!("this scenario does not run on the {plant}"), remedy))
    }
}
