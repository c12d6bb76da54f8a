//! What goes over the wire. These types are also the OpenAPI description.

mod bodies;
mod error;
mod frame;
mod status;
mod telemetry;

pub use bodies::*;
pub use error::*;
pub use frame::Frame;
pub use status::*;
pub use telemetry::*;

pub const PREFIX: &str = "/api/v1";
/// Names the client that sends a request.
pub const CLIENT_HEADER: &str = "tiptilt-client";
