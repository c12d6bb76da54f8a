//! CSV logs, ours and other tools', as people really save them.

mod cells;
mod error;
mod export;
mod import;
mod layout;
mod lines;
mod mapping;
#[cfg(test)]
mod tests;

pub use export::{Span, export_csv};
pub use import::read;
pub use mapping::Mapping;
