//! Plots, as inline SVG.

use std::collections::BTreeSet;
use std::fmt::Write;

use strum::Display;

use super::axis::{Scale, extent, padded};
use super::curve::path;
use super::{Curve, Html, element};
use crate::settings::ScaleFactors;

/// How a line is drawn. The names are classes in the style sheet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Ink {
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

struct Line {
    label: String,
    ink: Ink,
    curve: Curve,
}

struct Mark {
    x: f64,
    y: Option<f64>,
    label: String,
    ink: Ink,
}

#[derive(Default)]
pub struct Chart {
    title: Html,
    units: [String; 2],
    span: [f64; 2],
    is_half: bool,
    orbit: Option<ScaleFactors>,
    lines: Vec<Line>,
    bands: Vec<(String, [Curve; 2])>,
    shades: Vec<([f64; 2], String)>,
    marks: Vec<Mark>,
}

impl Chart {
    /// `span` is the range of x. That of y follows from what is drawn.
    pub fn new(title: impl Into<Html>, [x_unit, y_unit]: [&str; 2], span: [f64; 2]) -> Self {
        let span = if span[1] > span[0] { span } else { padded(span, 0.0) };
        Self { title: title.into(), units: [x_unit.to_owned(), y_unit.to_owned()], span, ..Self::default() }
    }

    /// For one of two columns, as in `div.pair`.
    pub fn half_width(self) -> Self {
        Self { is_half: true, ..self }
    }

    /// Adds axes in orbit units, if there is a scale.
    pub fn in_orbit(self, orbit: Option<ScaleFactors>) -> Self {
        Self { orbit, ..self }
    }

    /// Later lines lie on top. A label that is empty or already there adds nothing to the legend.
    pub fn line(&mut self, label: &str, ink: Ink, curve: Curve) {
        if !curve.is_empty() {
            self.lines.push(Line { label: label.to_owned(), ink, curve });
        }
    }

    /// A bound at `y`, over a range of x.
    pub fn limit(&mut self, label: &str, [from, to]: [f64; 2], y: f64) {
        if from <= self.span[1] {
            self.line(label, Ink::Limit, Curve(vec![[from.max(self.span[0]), y], [to.min(self.span[1]), y]]));
        }
    }

    /// Fills the space between two curves.
    pub fn band(&mut self, label: &str, low: Curve, high: Curve) {
        if !low.is_empty() {
            self.bands.push((label.to_owned(), [low, high]));
        }
    }

    /// Greys a range of x.
    pub fn shade(&mut self, range: [f64; 2], label: &str) {
        self.shades.push((range, label.to_owned()));
    }

    /// A ring around a point, or without `y` an upright line.
    pub fn mark(&mut self, x: f64, y: Option<f64>, ink: Ink, label: &str) {
        if (self.span[0]..=self.span[1]).contains(&x) {
            self.marks.push(Mark { x, y, label: label.to_owned(), ink });
        }
    }

    /// Nothing at all if it has no line.
    pub fn render(self) -> Html {
        let curves =
            self.lines.iter().map(|line| &line.curve).chain(self.bands.iter().flat_map(|(_, edges)| edges));
        let Some(range) =
            extent(curves.flat_map(Curve::ys).chain(self.marks.iter().filter_map(|mark| mark.y)))
        else {
            return Html::default();
        };
        let factors = self.units.each_ref().map(|unit| orbit_factor(self.orbit?, unit));
        let (width, bottom) = if self.is_half { (540.0, 170.0) } else { (1104.0, 200.0) };
        let x = Scale {
            values: self.span,
            pixels: [58.0, width - if self.orbit.is_some() { 58.0 } else { 14.0 }],
        };
        let y = Scale { values: padded(range, 0.1), pixels: [bottom, 22.0] };
        let height = bottom + if factors[0].is_some() { 40.0 } else { 24.0 };

        let mut svg = format!("<svg viewBox=\"0 0 {width} {height}\" role=\"img\">");
        self.draw_shades(&mut svg, x, y);
        self.draw_axes(&mut svg, x, y);
        self.draw_orbit_axes(&mut svg, [x, y], factors);
        self.draw_curves(&mut svg, x, y);
        self.draw_marks(&mut svg, x, y);
        let lines = self.lines.iter().map(|line| (line.ink.to_string(), line.label.as_str()));
        let legend =
            legend(lines.chain(self.bands.iter().map(|(label, _)| ("band".to_owned(), label.as_str()))));
        element(
            "figure",
            element("figcaption", element("h3", self.title.clone()) + legend) + Html(svg + "</svg>"),
        )
    }

    fn draw_shades(&self, svg: &mut String, x: Scale, y: Scale) {
        let [bottom, top] = y.pixels;
        for (range, label) in &self.shades {
            let [from, to] = range.map(|value| x.pixel(value).clamp(x.pixels[0], x.pixels[1]));
            _ = write!(svg, "<path class=\"shade\" d=\"M{from:.1} {top}H{to:.1}V{bottom}H{from:.1}z\"/>");
            if to - from > 6.0 * label.len() as f64 {
                *svg += &text("middle", [(from + to) / 2.0, top - 7.0], label);
            }
        }
    }

    fn draw_axes(&self, svg: &mut String, x: Scale, y: Scale) {
        let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
        let (mut grid, mut frame) = (String::new(), format!("M{left} {top}V{bottom}H{right}"));
        for (pixel, label) in x.ticks(56.0) {
            _ = write!(grid, "M{pixel:.1} {top}V{bottom}");
            _ = write!(frame, "M{pixel:.1} {bottom}v5");
            *svg += &text("middle", [pixel, bottom + 18.0], &label);
        }
        for (pixel, _) in x.ticks(9.0) {
            _ = write!(frame, "M{pixel:.1} {bottom}v2.5");
        }
        for (pixel, label) in y.ticks(22.0) {
            _ = write!(grid, "M{left} {pixel:.1}H{right}");
            _ = write!(frame, "M{left} {pixel:.1}h-4");
            *svg += &text("end", [left - 8.0, pixel + 3.5], &label);
        }
        _ = write!(svg, "<path class=\"grid\" d=\"{grid}\"/><path class=\"frame\" d=\"{frame}\"/>");
        *svg += &text("end unit", [left - 8.0, top - 9.0], &self.units[1].replace('°', "deg"));
        *svg += &text("end unit", [left - 24.0, bottom + 18.0], &self.units[0]);
    }

    fn draw_orbit_axes(&self, svg: &mut String, [x, y]: [Scale; 2], factors: [Option<f64>; 2]) {
        let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
        if let Some(factor) = factors[0] {
            *svg +=
                &text("end unit orbit", [left - 14.0, bottom + 34.0], &format!("orbit {}", self.units[0]));
            for (pixel, label) in x.times(factor).ticks(56.0) {
                *svg += &text("middle orbit", [pixel, bottom + 34.0], &label);
            }
        }
        if let Some(factor) = factors[1] {
            *svg += &text("unit orbit", [right + 2.0, top - 9.0], &format!("orbit {}", self.units[1]));
            let mut frame = format!("M{right} {top}V{bottom}");
            for (pixel, label) in y.times(factor).ticks(22.0) {
                _ = write!(frame, "M{right} {pixel:.1}h4");
                *svg += &text("orbit", [right + 8.0, pixel + 3.5], &label);
            }
            _ = write!(svg, "<path class=\"frame orbit\" d=\"{frame}\"/>");
        }
    }

    fn draw_curves(&self, svg: &mut String, x: Scale, y: Scale) {
        for (_, edges) in &self.bands {
            let [low, high] = edges.each_ref().map(|edge| edge.0.split(|point| point[1].is_nan()));
            for (low, high) in low.zip(high).filter(|(low, _)| !low.is_empty()) {
                *svg += &path("band", low.iter().chain(high.iter().rev()).copied(), x, y);
            }
        }
        for line in &self.lines {
            *svg += &path(&format!("line {}", line.ink), line.curve.0.iter().copied(), x, y);
        }
    }

    fn draw_marks(&self, svg: &mut String, x: Scale, y: Scale) {
        let [bottom, top] = y.pixels;
        for (index, Mark { x: at, y: value, label, ink }) in self.marks.iter().enumerate() {
            let (across, up) = (x.pixel(*at), value.map(|value| y.pixel(value)));
            _ = match up {
                Some(up) => {
                    write!(svg, "<circle class=\"ring {ink}\" cx=\"{across:.1}\" cy=\"{up:.1}\" r=\"5\"/>")
                }
                None => write!(svg, "<path class=\"line {ink}\" d=\"M{across:.1} {top}V{bottom}\"/>"),
            };
            let on_the_right = across > (x.pixels[0] + x.pixels[1]) / 2.0;
            let (anchor, shift) = if on_the_right { ("end", -9.0) } else { ("start", 9.0) };
            let level = up.map_or(top + 12.0 + 14.0 * (index % 8) as f64, |up| up - 7.0);
            *svg += &text(&format!("{anchor} label {ink}"), [across + shift, level], label);
        }
    }
}

/// Orbit ÷ bench, for a quantity in this unit.
pub fn orbit_factor(scale: ScaleFactors, unit: &str) -> Option<f64> {
    match unit {
        "m" => Some(scale.length),
        "s" => Some(scale.time),
        "m/s" => Some(scale.speed()),
        "m/s²" => Some(scale.speed() / scale.time),
        "N" => Some(scale.force()),
        _ => None,
    }
}

pub(super) fn text(class: &str, [x, y]: [f64; 2], content: &str) -> String {
    format!(
        "<text class=\"{class}\" x=\"{}\" y=\"{}\">{}</text>",
        x.round() as i32,
        y.round() as i32,
        Html::from(content)
    )
}

/// From each key's class and label.
pub(super) fn legend<'a>(keys: impl Iterator<Item = (String, &'a str)>) -> Html {
    let mut seen = BTreeSet::from([""]);
    let fresh = keys.filter(|(_, label)| seen.insert(label));
    element(
        "ul.legend",
        fresh
            .map(|(class, label)| element("li", element(&format!("i.{class}"), "") + label.into()))
            .collect::<Html>(),
    )
}
