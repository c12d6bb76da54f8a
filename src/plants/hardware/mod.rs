//! The real bench: transports, sensor drivers, Modbus buses and drive profiles.
//!
//! A [`DevicePlan`] completes the settings. [`Hardware`] then runs one driver for each sensor and bus, all on
//! one dedicated thread. The cycle reaches them only through wait-free queues. Everything slower, such as
//! diagnosis and the watchdog, reaches them through the `DriverContext`.

mod advice;
mod bus;
#[cfg(test)]
mod campaign;
mod context;
mod drivers;
mod health;
mod lock;
mod manual;
pub mod modbus;
mod open;
pub mod plan;
mod plant;
mod port_error;
mod probe;
pub mod profile;
mod registry;
mod sensors;
mod serial;
mod state;
mod state_file;
mod state_saver;
mod thrusters;
mod worker;

pub use health::{LinkStatistics, MAX_START_UP_S};
pub use open::{Access, OpenError, no_drives};
pub use plan::{DevicePlan, bus_period_s};
pub use plant::Hardware;
pub use probe::{DeviceReport, probe, probe_thrusters, serial_ports};
pub use profile::DriveProfile;
pub use state::BenchState;
pub use state_file::{StateError, StateFile};
pub use thrusters::ThrusterLink;
pub use worker::{Worker, locked};
