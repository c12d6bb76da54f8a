//! One cycle as a row of signals.

use super::monitors::Monitors;
use super::phase::Phase;
use crate::controller::estimation::{Estimate, Model};
use crate::controller::laws::Targets;
use crate::signals::{Command, FlightSample, Motion, Row, Signal, Status, Tilt, Vec2};

pub fn row(
    monitors: &Monitors,
    status: &Status,
    command: &Command,
    estimate: Option<&Estimate>,
    targets: &Targets,
) -> Row {
    let pose = monitors.pose.latest();
    let position_m = pose.map(|pose| pose.position_m() - monitors.estimator.parallax_m);
    let commanded = if let Motion::MoveTo(tilt) = command.legs { Some(tilt) } else { None };
    let degrees = |tilt: Tilt| tilt.as_vector_rad().map(f64::to_degrees);
    let velocity_m_s = estimate.map(|estimate| estimate.velocity_m_s);

    let scalars = [
        (Signal::Time, status.t_s),
        (Signal::State, Some((status.state as u8).into())),
        (Signal::Mode, Some((status.mode as u8).into())),
        (Signal::Yaw, pose.map(|pose| pose.yaw_rad.to_degrees())),
        (Signal::Tension, monitors.load.latest_n()),
        (Signal::TensionFiltered, monitors.estimator.filtered_tension_n()),
        (Signal::Speed, velocity_m_s.map(|velocity_m_s| velocity_m_s.norm())),
        (Signal::Length, Some(monitors.reported_length_m())),
        (Signal::TargetTension, targets.tension_n),
        (
            Signal::PositionError,
            position_m.zip(targets.position_m).map(|(at_m, target_m)| (at_m - target_m).norm()),
        ),
        (Signal::Rejected, Some(monitors.rejected_samples as f64)),
        (Signal::Missed, Some(monitors.missed_cycles as f64)),
    ];
    let pairs: [(Signal, Signal, Option<Vec2>); 6] = [
        (Signal::X, Signal::Y, position_m),
        (Signal::VelocityX, Signal::VelocityY, velocity_m_s),
        (Signal::RollCommand, Signal::PitchCommand, commanded.map(degrees)),
        (Signal::Roll, Signal::Pitch, monitors.drives.tilt().map(degrees)),
        (Signal::TargetX, Signal::TargetY, targets.position_m),
        (Signal::DisturbanceX, Signal::DisturbanceY, estimate.map(|estimate| estimate.disturbance_m_s2)),
    ];

    let mut row = Row::default();
    for (signal, value) in scalars {
        row[signal] = value.unwrap_or(f64::NAN);
    }
    for (x, y, value) in pairs {
        if let Some(value) = value {
            (row[x], row[y]) = (value.x, value.y);
        }
    }
    row
}

pub fn flight(
    monitors: &Monitors,
    model: &Model,
    phase: &Phase,
    command: &Command,
    estimate: Option<&Estimate>,
    targets: &Targets,
) -> FlightSample {
    let along =
        monitors.pose.latest().filter(|_| model.tethered).map(|pose| model.chord(pose.position_m()).1);
    FlightSample {
        length_rate_m_s: phase.spool_speed_m_s(),
        libration_deg: along.map(|along| along.y.atan2(along.x).to_degrees()),
        emulation_error_m: estimate
            .zip(targets.ideal_m)
            .map(|(estimate, ideal_m)| (estimate.position_m - ideal_m).norm()),
        ideal_m: targets.ideal_m,
        vehicle: monitors.payloads.sample(command.thrust, targets.yaw_rad),
    }
}
