//! Bench and scenario files: the schema that says what they hold, and the loader that reads them.

mod atomic;
mod loader;
mod problem;
mod schema;
mod text;

pub use atomic::*;
pub use loader::*;
pub use problem::*;
pub use schema::*;
pub use text::{encoding_of, read_text};
