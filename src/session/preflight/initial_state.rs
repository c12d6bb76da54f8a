//! Refuses settings with which the bench could never be armed.

use super::Conditions;
use crate::controller::estimation::Model;
use crate::settings::{Problem, Settings};
use crate::signals::{PlantKind, Tilt};

pub fn check(settings: &Settings, conditions: &Conditions) -> Result<(), Problem> {
    let (bench, start, equipment) = (&settings.bench, &settings.scenario.start, conditions.equipment);
    let sensors = [
        (equipment.camera, "camera", bench.camera.model.rate_hz, "pose_age_s", bench.limits.pose_age_s),
        (
            equipment.load_cell,
            "load_cell",
            bench.load_cell.model.rate_hz,
            "tension_age_s",
            bench.limits.tension_age_s,
        ),
    ];
    for (present, sensor, rate_hz, limit, age_s) in sensors {
        if present && age_s * rate_hz <= 1.0 {
            let what = format!("at {rate_hz} Hz every sample is stale, since limits.{limit} is {age_s}");
            let remedy = format!(
                "use a faster sensor, or set limits.{limit} = {:.3} in the bench file",
                2.5 / rate_hz
            );
            return Err(Problem::new(format!("{sensor}.rate_hz"), what, remedy));
        }
    }
    if conditions.plant == PlantKind::Hardware {
        return Ok(());
    }

    let tilt_deg = Tilt::from_degrees([start.roll_deg, start.pitch_deg]).magnitude_rad().to_degrees();
    if tilt_deg > bench.table.max_tilt_deg + 1e-9 {
        let key =
            if start.roll_deg.abs() > start.pitch_deg.abs() { "start.roll_deg" } else { "start.pitch_deg" };
        let remedy = format!("stay within table.max_tilt_deg = {}", bench.table.max_tilt_deg);
        return Err(Problem::new(key, format!("roll and pitch together come to {tilt_deg:.3}°"), remedy));
    }
    let (model, length_m) = (Model::of(bench), bench.tether.length_m);
    let tension_n = model.stiffness_n_m(length_m) * (model.chord(start.position_m.into()).0 - length_m);
    if model.tethered && tension_n > bench.limits.tension_n {
        let what =
            format!("{:?} would stretch the tether of {length_m} m to {tension_n:.1} N", start.position_m);
        return Err(Problem::new(
            "start.position_m",
            what,
            "start nearer the anchor, or lengthen the tether",
        ));
    }
    Ok(())
}
