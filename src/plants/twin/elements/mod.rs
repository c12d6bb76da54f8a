//! The force elements: everything but the table and the tether that acts on a body.

mod assembly;
mod dock;
mod element;
mod gravity_gradient;
mod impact;
mod link;
mod panel;
mod slosh;
mod thrusters;

pub use assembly::Assembly;
pub use element::Inputs;
