//! Reads settings from files, variables and flags, layers them, and checks them against the schema.

mod authority;
mod built_in;
mod document;
mod draft;
mod editor;
mod key;
mod layer;
mod load;
mod rebuild;
mod strict_schema;
#[cfg(test)]
mod tests;
mod validator;
mod wording;

pub use authority::check_changes;
pub use built_in::BuiltIn;
pub use document::Document;
pub use draft::Draft;
pub use editor::*;
pub use layer::key_of_variable;
pub use load::*;
pub use validator::{from_json, json_schema};
