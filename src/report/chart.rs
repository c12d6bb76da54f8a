//! Plots, as inline SVG.

use maud::{Markup, Render, html};

use super::axis::{Axis, extent, padded};
use super::curve::Curve;
use super::svg::{LineStyle, grid, legend, polyline, px, strokes, text};
use crate::recording::orbit_factor;
use crate::settings::ScaleFactors;

/// The least distance between labelled ticks along x and y, in pixels.
const TICK_SPACING: [f64; 2] = [56.0, 22.0];

struct Line {
    label: String,
    style: LineStyle,
    curve: Curve,
}

struct Mark {
    x: f64,
    y: Option<f64>,
    label: String,
    style: LineStyle,
}

/// A plot of curves against one x axis. It renders as nothing at all if it has no line.
#[derive(Default)]
pub struct Chart {
    title: Markup,
    units: [String; 2],
    span: [f64; 2],
    is_half: bool,
    orbit: Option<ScaleFactors>,
    orbit_zero: f64,
    lines: Vec<Line>,
    bands: Vec<(String, [Curve; 2])>,
    shades: Vec<([f64; 2], String)>,
    marks: Vec<Mark>,
}

impl Chart {
    /// Makes an empty chart. `span` is the range of x, and the range of y follows from what is drawn.
    pub fn new(title: impl Render, [x_unit, y_unit]: [&str; 2], span: [f64; 2]) -> Self {
        let span = if span[1] > span[0] { span } else { padded(span, 0.0) };
        Self { title: title.render(), units: [x_unit.to_owned(), y_unit.to_owned()], span, ..Self::default() }
    }

    /// Sizes the chart for one of two columns, as in `div.pair`.
    pub fn half_width(self) -> Self {
        Self { is_half: true, ..self }
    }

    /// Adds axes in orbit units, if there is a scale.
    pub fn in_orbit(self, orbit: Option<ScaleFactors>) -> Self {
        Self { orbit, ..self }
    }

    /// Sets the y value at which the orbit axis is zero.
    pub fn with_orbit_zero(self, orbit_zero: f64) -> Self {
        Self { orbit_zero, ..self }
    }

    /// Adds a line on top of the earlier ones. An empty or repeated label adds nothing to the legend.
    pub fn line(&mut self, label: &str, style: LineStyle, curve: Curve) {
        if !curve.is_empty() {
            self.lines.push(Line { label: label.to_owned(), style, curve });
        }
    }

    /// Draws a bound at `y`, over a range of x.
    pub fn limit(&mut self, label: &str, [from, to]: [f64; 2], y: f64) {
        if from <= self.span[1] {
            self.line(
                label,
                LineStyle::Limit,
                Curve(vec![[from.max(self.span[0]), y], [to.min(self.span[1]), y]]),
            );
        }
    }

    /// Fills the space between two curves.
    pub fn band(&mut self, label: &str, low: Curve, high: Curve) {
        if !low.is_empty() {
            self.bands.push((label.to_owned(), [low, high]));
        }
    }

    /// Shades a range of x in grey.
    pub fn shade(&mut self, range: [f64; 2], label: &str) {
        self.shades.push((range, label.to_owned()));
    }

    /// Marks a point with a circle, or without `y` marks `x` with a vertical line.
    pub fn mark(&mut self, x: f64, y: Option<f64>, style: LineStyle, label: &str) {
        if (self.span[0]..=self.span[1]).contains(&x) {
            self.marks.push(Mark { x, y, label: label.to_owned(), style });
        }
    }

    fn shades(&self, x: Axis, y: Axis) -> Markup {
        let [bottom, top] = y.pixels;
        html! {
            @for (range, label) in &self.shades {
                @let [from, to] = range.map(|value| x.pixel(value).clamp(x.pixels[0], x.pixels[1]));
                rect.shade x=(px(from)) y=(top) width=(px(to - from)) height=(bottom - top) {}
                @if to - from > 6.0 * label.len() as f64 {
                    (text("middle", [(from + to) / 2.0, top - 7.0], label))
                }
            }
        }
    }

    fn axes(&self, x: Axis, y: Axis) -> Markup {
        let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
        html! {
            @for (at, label) in x.ticks(TICK_SPACING[0]) { (text("middle", [at, bottom + 18.0], &label)) }
            @for (at, label) in y.ticks(TICK_SPACING[1]) { (text("end", [left - 8.0, at + 3.5], &label)) }
            (grid(x, y, TICK_SPACING))
            path.frame d={
                (format!("M{left} {top}V{bottom}H{right}"))
                (strokes(x, TICK_SPACING[0], |at| format!("M{at} {bottom}v5")))
                (strokes(x, 9.0, |at| format!("M{at} {bottom}v2.5")))
                (strokes(y, TICK_SPACING[1], |at| format!("M{left} {at}h-4")))
            } {}
            (text("end unit", [left - 8.0, top - 9.0], &self.units[1].replace('°', "deg")))
            (text("end unit", [left - 24.0, bottom + 18.0], &self.units[0]))
        }
    }

    fn orbit_axes(&self, x: Axis, y: Axis, factors: [Option<f64>; 2]) -> Markup {
        let y = Axis { values: y.values.map(|value| value - self.orbit_zero), ..y };
        let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
        html! {
            @if let Some(factor) = factors[0] {
                (text("end unit orbit", [left - 19.0, bottom + 34.0], &format!("orbit {}", self.units[0])))
                @for (at, label) in x.times(factor).ticks(TICK_SPACING[0]) {
                    (text("middle orbit", [at, bottom + 34.0], &label))
                }
            }
            @if let Some(factor) = factors[1] {
                (text("middle unit orbit", [right + 14.0, top - 9.0], &format!("orbit {}", self.units[1])))
                @for (at, label) in y.times(factor).ticks(TICK_SPACING[1]) {
                    (text("orbit", [right + 8.0, at + 3.5], &label))
                }
                path.frame.orbit d={
                    (format!("M{right} {top}V{bottom}"))
                    (strokes(y.times(factor), TICK_SPACING[1], |at| format!("M{right} {at}h4")))
                } {}
            }
        }
    }

    fn curves(&self, x: Axis, y: Axis) -> Markup {
        html! {
            @for (_, edges) in &self.bands {
                @let [low, high] = edges.each_ref().map(|edge| edge.0.split(|point| point[1].is_nan()));
                @for (low, high) in low.zip(high).filter(|(low, _)| !low.is_empty()) {
                    (polyline("band", low.iter().chain(high.iter().rev()).copied(), x, y))
                }
            }
            @for Line { style, curve, .. } in &self.lines {
                (polyline(&format!("line {style}"), curve.0.iter().copied(), x, y))
            }
        }
    }

    fn marks(&self, x: Axis, y: Axis) -> Markup {
        let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
        html! {
            @for (index, Mark { x: at, y: value, label, style }) in self.marks.iter().enumerate() {
                @let (across, up) = (x.pixel(*at), value.map(|value| y.pixel(value)));
                @if let Some(up) = up {
                    circle.ring.(style) cx=(px(across)) cy=(px(up)) r="5" {}
                } @else {
                    line.line.(style) x1=(px(across)) y1=(top) x2=(px(across)) y2=(bottom) {}
                }
                @let (anchor, shift) = if across > (left + right) / 2.0 { ("end", -9.0) } else { ("start", 9.0) };
                @let level = up.map_or(top + 12.0 + 14.0 * (index % 8) as f64, |up| up - 7.0);
                (text(&format!("{anchor} label {style}"), [across + shift, level], label))
            }
        }
    }
}

impl Render for Chart {
    fn render(&self) -> Markup {
        let curves =
            self.lines.iter().map(|line| &line.curve).chain(self.bands.iter().flat_map(|(_, edges)| edges));
        let ys = curves.flat_map(Curve::ys).chain(self.marks.iter().filter_map(|mark| mark.y));
        let Some(range) = extent(ys) else { return Markup::default() };
        let factors = self.units.each_ref().map(|unit| orbit_factor(self.orbit?, unit));
        let (width, bottom) = if self.is_half { (540.0, 170.0) } else { (1104.0, 200.0) };
        let right = width - if self.orbit.is_some() { 58.0 } else { 14.0 };
        let x = Axis { values: self.span, pixels: [66.0, right] };
        let y = Axis { values: padded(range, 0.1), pixels: [bottom, 22.0] };
        let height = bottom + if factors[0].is_some() { 40.0 } else { 24.0 };
        let lines = self.lines.iter().map(|line| (line.style.to_string(), line.label.as_str()));
        let bands = self.bands.iter().map(|(label, _)| ("band".to_owned(), label.as_str()));
        html! {
            figure {
                figcaption { h3 { (self.title) } (legend(lines.chain(bands))) }
                svg viewBox={ "0 0 " (width) " " (height) } role="img" {
                    (self.shades(x, y))
                    (self.axes(x, y))
                    (self.orbit_axes(x, y, factors))
                    (self.curves(x, y))
                    (self.marks(x, y))
                }
            }
        }
    }
}
