//! Pieces of markup that several reports share.

use std::fmt::Display;

use maud::{Markup, html};

use crate::signals::Outcome;

/// A titled section, or nothing if it has no content.
pub fn section(title: &str, content: Markup) -> Markup {
    html! { @if !content.0.is_empty() { section { h2 { (title) } (content) } } }
}

/// A table of `th` headings and `tr` rows, or nothing if it has no rows.
pub fn table(headings: Markup, rows: Markup) -> Markup {
    html! { @if !rows.0.is_empty() { div.scroll { table { thead { tr { (headings) } } tbody { (rows) } } } } }
}

/// Content that is hidden until its label is clicked, or nothing if there is none.
pub fn folded(label: &str, content: Markup) -> Markup {
    html! { @if !content.0.is_empty() { details { summary { (label) } (content) } } }
}

/// A figure with a narrower column beside it, or that column alone.
pub fn aside(figure: Markup, column: Markup) -> Markup {
    if figure.0.is_empty() {
        column
    } else {
        html! { div.aside { (figure) div { (column) } } }
    }
}

/// A strip of labelled values.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> Markup {
    html! { dl.facts { @for (label, value) in facts { div { dt { (label) } dd { (value) } } } } }
}

/// An outcome as a small coloured word.
pub fn badge(outcome: impl Display) -> Markup {
    html! { span.badge.(outcome) { (outcome.to_string().replace('_', " ")) } }
}

pub fn pass_or_fail(passed: bool) -> Markup {
    badge(if passed { Outcome::Pass } else { Outcome::Fail })
}

/// A check's verdict.
pub fn check_badge(judged: bool, passed: bool) -> Markup {
    if judged { pass_or_fail(passed) } else { badge("not_judged") }
}

/// A bar that fills `share` of its cell.
pub fn bar(share: f64) -> Markup {
    html! { div.bar { div style=(format!("width:{:.1}%", 100.0 * share.clamp(0.0, 1.0))) {} } }
}
