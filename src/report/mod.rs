//! The parts that every report is made of: one HTML file, with no script and nothing to fetch.

mod axis;
mod chart;
mod curve;
pub mod number;
mod page;
mod payload_view;
mod svg;
mod table_view;
mod widgets;

pub use crate::recording::orbit_factor;
pub use chart::Chart;
pub use curve::{Curve, Trail};
pub use page::{Page, page_without_verdict};
pub use payload_view::PayloadView;
pub use svg::LineStyle;
pub use table_view::TableView;
pub use widgets::{aside, badge, bar, check_badge, facts, folded, pass_or_fail, section, table};
