//! SVG elements that the charts and the view of the table share.

use std::collections::BTreeSet;
use std::fmt::Write;

use maud::{Markup, PreEscaped, html};
use strum::Display;

use super::axis::Axis;

/// How a line is drawn. The names are classes in the style sheet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "kebab-case")]
pub enum LineStyle {
    First,
    Second,
    Third,
    FirstDashed,
    SecondDashed,
    Faint,
    Limit,
    Good,
    Bad,
}

/// A pixel coordinate, to a tenth.
pub fn px(pixel: f64) -> String {
    format!("{pixel:.1}")
}

pub fn text(class: &str, [x, y]: [f64; 2], content: &str) -> Markup {
    html! { text class=(class) x=(x.round() as i32) y=(y.round() as i32) { (content) } }
}

/// Path data with one stroke at each tick of an axis. `stroke` is given the tick's pixel.
pub fn strokes(axis: Axis, spacing: f64, stroke: impl Fn(String) -> String) -> String {
    axis.tick_pixels(spacing).map(|pixel| stroke(px(pixel))).collect()
}

/// Grid lines at the ticks of both axes, at least `spacing` pixels apart.
pub fn grid(x: Axis, y: Axis, spacing: [f64; 2]) -> Markup {
    let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
    html! {
        path.grid d={
            (strokes(x, spacing[0], |at| format!("M{at} {top}V{bottom:.1}")))
            (strokes(y, spacing[1], |at| format!("M{left} {at}H{right:.1}")))
        } {}
    }
}

/// A line through points, in relative steps of a tenth of a pixel, which keep the file small.
pub fn polyline(class: &str, points: impl IntoIterator<Item = [f64; 2]>, x: Axis, y: Axis) -> Markup {
    let mut data = String::new();
    let mut pen: Option<[i32; 2]> = None;
    for point in points {
        let at = [x.pixel(point[0]), y.pixel(point[1])];
        let is_finite = at.iter().all(|pixel| pixel.is_finite());
        let at = is_finite.then(|| at.map(|pixel| (pixel * 10.0).clamp(-1e6, 1e6) as i32));
        match (pen, at) {
            (None, Some([x, y])) => _ = write!(data, "M{x} {y}l0 0"),
            (Some(from), Some(to)) if from != to => {
                // `write!` here would be half the cost of a report.
                for step in [to[0] - from[0], to[1] - from[1]] {
                    data.push(' ');
                    data.push_str(itoa::Buffer::new().format(step));
                }
            }
            _ => {}
        }
        pen = at;
    }
    html! { path class=(class) transform="scale(.1)" d=(PreEscaped(data)) {} }
}

/// A legend, from each key's class and label. Empty and repeated labels are left out.
pub fn legend<'a>(keys: impl Iterator<Item = (String, &'a str)>) -> Markup {
    let mut seen = BTreeSet::from([""]);
    html! {
        ul.legend { @for (class, label) in keys { @if seen.insert(label) { li { i.(class) {} (label) } } } }
    }
}
