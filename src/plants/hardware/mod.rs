//! The real bench: transports, sensor drivers, Modbus buses and drive profiles.
//!
//! A [`DevicePlan`] completes the settings. [`Hardware`] then runs one driver for each sensor and bus, on a
//! thread of its own. The cycle reaches them only through wait-free queues; everything slower,
//! such as diagnosis and the failsafe, meets them at the desk.

mod bus;
mod desk;
mod health;
mod lock;
mod manual;
mod memory;
pub mod modbus;
mod open;
pub mod plan;
mod plant;
pub mod profile;
mod sensors;
mod serial;
mod state;
mod survey;
mod worker;

pub use health::Health;
pub use open::{Access, OpenError};
pub use plan::{DevicePlan, bus_period_s};
pub use plant::Hardware;
pub use profile::Profile;
pub use state::{BenchState, StateError};
pub use survey::{Finding, serial_ports, survey};
pub use worker::{Worker, locked};
