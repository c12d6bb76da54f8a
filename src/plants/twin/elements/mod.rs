//! The force elements: everything that acts on a body, other than the table and the tether.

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
