//! Markup in which text can only ever be text.

use std::fmt;
use std::ops::{Add, AddAssign};

/// A string becomes `Html` by being escaped. Only this module's own files can write tags.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Html(pub(super) String);

impl Html {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<&str> for Html {
    fn from(text: &str) -> Self {
        let mut escaped = String::with_capacity(text.len());
        for character in text.chars() {
            match character {
                '&' => escaped.push_str("&amp;"),
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '"' => escaped.push_str("&quot;"),
                '\'' => escaped.push_str("&#39;"),
                other => escaped.push(other),
            }
        }
        Self(escaped)
    }
}

impl From<String> for Html {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Html {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AddAssign for Html {
    fn add_assign(&mut self, other: Self) {
        self.0.push_str(&other.0);
    }
}

impl Add for Html {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Add::add)
    }
}

/// `selector` is a tag with its classes, as in `p.warning`.
pub fn element(selector: &str, content: impl Into<Html>) -> Html {
    let (selector, content) = (Html::from(selector).0, content.into());
    Html(match selector.split_once('.') {
        Some((tag, classes)) => format!("<{tag} class=\"{}\">{content}</{tag}>", classes.replace('.', " ")),
        None => format!("<{selector}>{content}</{selector}>"),
    })
}

/// A heading that starts with `#` marks a column of numbers. A table without rows is nothing at all.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<Html>>) -> Html {
    let cell = |tag: &str, heading: &str, content| match heading.starts_with('#') {
        true => element(&format!("{tag}.number"), content),
        false => element(tag, content),
    };
    let row = |cells: Vec<Html>| {
        element(
            "tr",
            headings
                .iter()
                .zip(cells)
                .map(|(heading, content)| cell("td", heading, content))
                .collect::<Html>(),
        )
    };
    let body: Html = rows.into_iter().map(row).collect();
    if body.is_empty() {
        return body;
    }
    let head: Html =
        headings.iter().map(|heading| cell("th", heading, heading.trim_start_matches('#').into())).collect();
    element("div.scroll", element("table", element("thead", element("tr", head)) + element("tbody", body)))
}

/// A strip of labelled values.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> Html {
    let fact = |(label, value)| element("div", element("dt", label) + element("dd", value));
    element("dl.facts", facts.into_iter().map(fact).collect::<Html>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_become_markup() {
        let html = element("p.a.b", "<script>\"x\" & 'y'");
        assert_eq!(html.0, "<p class=\"a b\">&lt;script&gt;&quot;x&quot; &amp; &#39;y&#39;</p>");
    }
}
