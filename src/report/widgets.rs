//! Small parts for pages that sum up many runs.

use super::Html;

/// `path` is relative to the page.
pub fn link(path: &str, content: Html) -> Html {
    Html(format!("<a href=\"./{}\">{content}</a>", Html::from(path)))
}

/// A bar that fills `share` of its cell.
pub fn bar(share: f64) -> Html {
    let percent = 100.0 * share.clamp(0.0, 1.0);
    Html(format!(
        "<div style=\"min-width:160px;background:var(--panel)\">\
         <div style=\"width:{percent:.1}%;height:10px;background:var(--first)\"></div></div>"
    ))
}
