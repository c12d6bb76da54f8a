//! The API's request and response types, from which the OpenAPI description is generated.

mod bodies;
mod capabilities;
mod error;
mod frame;
mod geometry;
mod runs;
mod status;
mod telemetry;

pub use bodies::*;
pub use capabilities::*;
pub use error::*;
pub use frame::Frame;
pub use geometry::Geometry;
pub use runs::*;
pub use status::*;
pub use telemetry::*;

pub const PREFIX: &str = "/api/v1";
/// The header that names the client sending a request.
pub const CLIENT_HEADER: &str = "tiptilt-client";
