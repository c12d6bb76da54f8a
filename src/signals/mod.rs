//! The vocabulary that the cycle, the plants and the recorder share. Everything is in SI units.

mod command;
mod device;
mod event;
mod fault;
mod frame;
mod gains;
mod goal;
mod injection;
mod name;
mod outcome;
mod plant;
mod readings;
mod record;
mod request;
mod row;
mod shadow;
mod status;
mod table;
mod timing;

pub use command::*;
pub use device::*;
pub use event::*;
pub use fault::*;
pub use frame::*;
pub use gains::*;
pub use goal::*;
pub use injection::*;
pub use name::*;
pub use outcome::*;
pub use plant::*;
pub use readings::*;
pub use record::*;
pub use request::*;
pub use row::*;
pub use shadow::*;
pub use status::*;
pub use table::*;
pub use timing::*;

/// For `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
