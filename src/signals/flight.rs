//! The signals that describe tethered and orbital flight.

use super::{Row, Signal, SignalError, SignalName, SignalTable, Vec2, VehicleColumns, VehicleSample};

pub const EMULATION_ERROR: SignalName = SignalName::literal("emulation_error_m");
pub const IDEAL_POSITION: [SignalName; 2] =
    [SignalName::literal("ideal_x_m"), SignalName::literal("ideal_y_m")];

/// The signals' names and meanings, in the order in which [`FlightColumns::write`] lists their values.
const SIGNALS: [(SignalName, &str); 5] = [
    (SignalName::literal("length_rate_m_s"), "Speed at which the spool is told to pay out"),
    (SignalName::literal("libration_deg"), "The tether's angle from +x, toward +y"),
    (EMULATION_ERROR, "Distance from the ideal orbital motion since the release"),
    (IDEAL_POSITION[0], "x of the ideal orbital motion"),
    (IDEAL_POSITION[1], "y of the ideal orbital motion"),
];

/// The values of the flight signals at one cycle.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct FlightSample {
    pub length_rate_m_s: f64,
    /// The tether's angle from +x toward +y, or `None` without a tether or a pose.
    pub libration_deg: Option<f64>,
    /// The distance from the ideal orbital motion, or `None` unless the floater has been released into an
    /// orbit.
    pub emulation_error_m: Option<f64>,
    pub ideal_m: Option<Vec2>,
    pub vehicle: VehicleSample,
}

/// The columns of a run's rows that hold a [`FlightSample`]. The default has no columns.
#[derive(Debug, Clone, Copy, Default)]
pub struct FlightColumns([Option<Signal>; 5], VehicleColumns);

impl FlightColumns {
    pub fn add_to(table: &mut SignalTable) -> Result<(), SignalError> {
        SIGNALS.iter().try_for_each(|(name, meaning)| table.add(name, meaning).map(drop))
    }

    pub fn of(table: &SignalTable) -> Self {
        Self(SIGNALS.map(|(name, _)| table.find(name)), VehicleColumns::of(table))
    }

    pub fn write(&self, sample: &FlightSample, row: &mut Row) {
        let FlightSample { length_rate_m_s, libration_deg, emulation_error_m, ideal_m, vehicle } = *sample;
        self.1.write(&vehicle, row);
        let [x_m, y_m] = [0, 1].map(|axis| ideal_m.map(|ideal_m| ideal_m[axis]));
        for pair in
            self.0.into_iter().zip([Some(length_rate_m_s), libration_deg, emulation_error_m, x_m, y_m])
        {
            if let (Some(signal), Some(value)) = pair {
                row[signal] = value;
            }
        }
    }
}
