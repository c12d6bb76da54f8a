//! The parts that every report is made of: one HTML file, with no script and nothing to fetch.

mod axis;
mod chart;
mod curve;
mod html;
pub mod number;
mod table_view;
mod widgets;

pub use chart::{Chart, Ink, orbit_factor};
pub use curve::{Curve, Trail};
pub use html::{Html, element, facts, table};
pub use table_view::TableView;
pub use widgets::{bar, link};

use crate::signals::Outcome;

pub struct Page {
    title: String,
    body: Html,
}

impl Page {
    /// `kind` says what sort of report this is. `subject` names the plant, so that nobody takes a
    /// twin's pass for the hardware's.
    pub fn new(kind: &str, title: &str, outcome: Outcome, subject: &str, message: &str) -> Self {
        let heading = element("p.kind", format!("tiptilt · {kind}"))
            + element("h1", title)
            + element("p.message", message);
        let verdict = element("strong", outcome.to_string()) + element("span", subject);
        Self {
            title: format!("{}: {title}, {subject}", outcome.to_string().to_uppercase()),
            body: element(
                "header",
                element("div", heading) + element(&format!("div.verdict.{outcome}"), verdict),
            ),
        }
    }

    pub fn add(&mut self, content: Html) {
        self.body += content;
    }

    pub fn warn(&mut self, warning: &str) {
        self.add(element("p.warning", warning));
    }

    /// A section without content is left out.
    pub fn section(&mut self, title: &str, content: Html) {
        if !content.is_empty() {
            self.add(element("section", element("h2", title) + content));
        }
    }

    pub fn finish(self) -> String {
        format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             {}<style>\n{}</style></head><body>{}</body></html>\n",
            element("title", self.title),
            include_str!("style.css"),
            element("main", self.body),
        )
    }
}

/// An outcome as a small coloured word.
pub fn badge(outcome: Outcome) -> Html {
    element(&format!("span.badge.{outcome}"), outcome.to_string())
}

pub fn pass_or_fail(passed: bool) -> Html {
    badge(if passed { Outcome::Pass } else { Outcome::Fail })
}

/// Content that is hidden until its label is clicked.
pub fn folded(label: &str, content: Html) -> Html {
    if content.is_empty() { content } else { element("details", element("summary", label) + content) }
}

/// A figure with a narrower column beside it, or that column alone.
pub fn aside(figure: Html, column: Html) -> Html {
    if figure.is_empty() { column } else { element("div.aside", figure + element("div", column)) }
}
