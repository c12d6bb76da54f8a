//! The controller's signals for a floater with thrusters or a docking probe.

use super::{Row, Signal, SignalError, SignalName, SignalTable, Thrust};

/// The thrusters' signals, in the order in which [`VehicleColumns::write`] lists their values.
const OF_THRUSTERS: [(SignalName, &str); 6] = [
    (SignalName::literal("yaw_rate_deg_s"), "Estimated rate of yaw"),
    (SignalName::literal("target_yaw_deg"), "Yaw reference"),
    (SignalName::literal("yaw_error_deg"), "Angle between the estimated yaw and its reference"),
    (SignalName::literal("force_cmd_x_n"), "Commanded thrust along the floater's own x"),
    (SignalName::literal("force_cmd_y_n"), "Commanded thrust along the floater's own y"),
    (SignalName::literal("torque_cmd_n_m"), "Commanded torque"),
];
const OF_DOCKING: [(SignalName, &str); 2] = [
    (SignalName::literal("docked"), "1 while the camera shows the probe's tip staying in the latch, else 0"),
    (SignalName::literal("dock_distance_m"), "Measured distance of the probe's tip from its seat"),
];

/// The values of the thruster and docking signals at one cycle.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct VehicleSample {
    pub yaw_rate_rad_s: Option<f64>,
    pub target_yaw_rad: Option<f64>,
    pub yaw_error_rad: Option<f64>,
    pub thrust: Thrust,
    pub is_docked: Option<bool>,
    pub dock_distance_m: Option<f64>,
}

/// The columns of a run's rows that hold a [`VehicleSample`]. The default has no columns.
#[derive(Debug, Clone, Copy, Default)]
pub struct VehicleColumns {
    thrusters: [Option<Signal>; 6],
    docking: [Option<Signal>; 2],
}

impl VehicleColumns {
    pub fn add_to(table: &mut SignalTable, has_thrusters: bool, has_dock: bool) -> Result<(), SignalError> {
        (OF_THRUSTERS.iter().filter(|_| has_thrusters))
            .chain(OF_DOCKING.iter().filter(|_| has_dock))
            .try_for_each(|(name, meaning)| table.add(name, meaning).map(drop))
    }

    pub fn of(table: &SignalTable) -> Self {
        Self {
            thrusters: OF_THRUSTERS.map(|(name, _)| table.find(name)),
            docking: OF_DOCKING.map(|(name, _)| table.find(name)),
        }
    }

    pub fn write(&self, sample: &VehicleSample, row: &mut Row) {
        let angles = [sample.yaw_rate_rad_s, sample.target_yaw_rad, sample.yaw_error_rad];
        let values = (angles.into_iter().map(|radians| radians.map(f64::to_degrees)))
            .chain(sample.thrust.as_array().map(Some))
            .chain([sample.is_docked.map(f64::from), sample.dock_distance_m]);
        for pair in self.thrusters.iter().chain(&self.docking).zip(values) {
            if let (Some(signal), Some(value)) = pair {
                row[*signal] = value;
            }
        }
    }
}
