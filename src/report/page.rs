//! The document around a report's content.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::signals::Outcome;

/// The heading of a report.
pub struct Page<'a> {
    /// What sort of report this is.
    pub kind: &'a str,
    pub title: &'a str,
    pub outcome: Outcome,
    /// What the verdict applies to. It names the plant, so that nobody takes a twin's pass for the
    /// hardware's.
    pub subject: &'a str,
    pub message: &'a str,
}

impl Page<'_> {
    /// The whole HTML file, with `content` below the heading.
    pub fn render(&self, content: Markup) -> String {
        let Self { kind, title, outcome, subject, message } = self;
        let tab = format!("{}: {title}, {subject}", outcome.to_string().to_uppercase());
        let verdict = html! { div.verdict.(outcome) { strong { (outcome) } span { (subject) } } };
        document(&tab, html! { (heading(kind, title, message)) (verdict) }, content)
    }
}

/// The whole HTML file for a study that neither passes nor fails.
pub fn page_without_verdict(kind: &str, title: &str, message: &str, content: Markup) -> String {
    document(title, heading(kind, title, message), content)
}

fn heading(kind: &str, title: &str, message: &str) -> Markup {
    html! { div { p.kind { "tiptilt · " (kind) } h1 { (title) } p.message { (message) } } }
}

fn document(title: &str, header: Markup, content: Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width,initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main { header { (header) } (content) } }
        }
    };
    document.into_string() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Chart, Curve, LineStyle, facts};

    #[test]
    fn text_cannot_become_markup() {
        let (text, span) = ("<script>\"&", [0.0, 1.0]);
        let mut chart = Chart::new(text, [text; 2], span);
        chart.line(text, LineStyle::First, Curve::new(span, [[0.0, 0.0], [1.0, 1.0]]));
        chart.mark(0.5, None, LineStyle::Bad, text);
        let page = Page { kind: text, title: text, outcome: Outcome::Pass, subject: text, message: text }
            .render(html! { (facts([(text, text.to_owned())])) (chart) });
        assert!(!page.contains("<script"));
        // Six times in the title and the heading, twice in the facts and five times in the chart.
        assert_eq!(page.matches("&lt;script&gt;&quot;&amp;").count(), 13);
    }
}
