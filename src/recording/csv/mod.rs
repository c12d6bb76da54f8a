//! CSV export, and import of tiptilt's and other tools' logs in the many forms in which they are saved.

mod cells;
mod dialect;
mod error;
mod export;
mod headings;
mod import;
mod layout;
mod lines;
mod lost_body;
mod mapping;
mod merge;
mod rows;
mod search;
#[cfg(test)]
mod tests;
mod times;
mod units;

pub use cells::as_text;
pub use export::{Span, Units, export_csv};
pub use import::{Content, read};
pub use mapping::Mapping;
