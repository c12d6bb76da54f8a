//! What the floater carries, and what else is on the table.

mod bodies;
mod carried;
mod dock;

pub use bodies::*;
pub use carried::*;
pub use dock::*;
