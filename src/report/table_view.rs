//! The table from above, to scale.

use maud::{Markup, Render, html};

use super::axis::{Axis, extent, padded};
use super::curve::Trail;
use super::payload_view::PayloadView;
use super::svg::{LineStyle, grid, legend, polyline, px, text};
use crate::settings::Bench;

const WIDTH: f64 = 700.0;
const MAX_TABLE: [f64; 2] = [590.0, 420.0];
/// The margins to the left of the table and above it, in pixels.
const MARGIN: [f64; 2] = [50.0, 26.0];

/// A drawing of the floater's paths on the table. It renders as nothing at all if no path has a point.
pub struct TableView<'a> {
    /// The bench. Without one, the view fits the paths and shows no rails.
    pub bench: Option<&'a Bench>,
    /// The paths, each with its label and style. The tether is drawn to the end of the first.
    pub paths: Vec<(&'a str, LineStyle, &'a Trail)>,
    pub target: Option<&'a Trail>,
    /// The payloads, which are drawn around the end of the first path.
    pub payloads: Option<&'a PayloadView>,
}

impl Render for TableView<'_> {
    fn render(&self) -> Markup {
        let Some([x, y]) = self.axes() else { return Markup::default() };
        let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
        let [width, height] = [right - left, bottom - top].map(px);
        let target = self
            .target
            .and_then(|trail| trail.last_m)
            .map(|_| (LineStyle::SecondDashed.to_string(), "target"));
        let keys = self.paths.iter().map(|(label, style, _)| (style.to_string(), *label)).chain(target);
        html! {
            figure.table-view {
                figcaption { h3 { "From above" } (legend(keys)) }
                svg viewBox=(format!("0 0 {WIDTH} {:.0}", bottom + 34.0)) role="img" {
                    rect.slab x=(left) y=(top) width=(width) height=(height) {}
                    (grid(x, y, [40.0; 2]))
                    @for (at, label) in x.ticks(60.0) { (text("middle", [at, bottom + 20.0], &label)) }
                    @for (at, label) in y.ticks(60.0) { (text("", [right + 10.0, at + 3.5], &label)) }
                    (text("end unit", [left - 10.0, bottom + 20.0], "x, m"))
                    (text("unit", [right + 10.0, top - 12.0], "y, m"))
                    @if let Some(bench) = self.bench {
                        rect.rail rx="2" x=(left) y=(top) width=(width) height=(height) {}
                        (self.tether(bench, x, y))
                        @if let Some((payloads, end_m)) = self.payloads.zip(self.end_m()) {
                            (payloads.draw(bench, end_m.into(), x, y))
                        }
                    }
                    (self.trails(x, y))
                }
            }
        }
    }
}

impl TableView<'_> {
    /// The x and y axes, which have the same scale in pixels per metre.
    fn axes(&self) -> Option<[Axis; 2]> {
        let points_m = || self.paths.iter().flat_map(|(_, _, trail)| &trail.points_m);
        let covered = [extent(points_m().map(|point| point[0]))?, extent(points_m().map(|point| point[1]))?];
        let ranges = match self.bench {
            Some(bench) => bench.table.size_m.map(|side_m| [-side_m / 2.0, side_m / 2.0]),
            None => {
                let [x, y] = covered.map(|range| padded(range, 0.15));
                let metres_per_pixel = ((x[1] - x[0]) / MAX_TABLE[0]).max((y[1] - y[0]) / MAX_TABLE[1]);
                let around = |[low, high]: [f64; 2], pixels: f64| {
                    [-1.0, 1.0].map(|side| (low + high + side * pixels * metres_per_pixel) / 2.0)
                };
                [around(x, MAX_TABLE[0]), around(y, MAX_TABLE[1])]
            }
        };
        let [width_m, height_m] = ranges.map(|[low, high]| high - low);
        let pixels_per_m = (MAX_TABLE[0] / width_m).min(MAX_TABLE[1] / height_m);
        Some([
            Axis { values: ranges[0], pixels: [MARGIN[0], MARGIN[0] + width_m * pixels_per_m] },
            Axis { values: ranges[1], pixels: [MARGIN[1] + height_m * pixels_per_m, MARGIN[1]] },
        ])
    }

    fn end_m(&self) -> Option<[f64; 2]> {
        self.paths.first()?.2.last_m
    }

    /// Draws the tether. An anchor outside the picture is shown at its edge, on the line to the floater.
    fn tether(&self, bench: &Bench, x: Axis, y: Axis) -> Markup {
        let Some(end_m) = self.end_m().filter(|_| bench.tether.attached) else { return Markup::default() };
        let anchor_m = bench.tether.anchor_m;
        let [from, to] = [end_m, anchor_m].map(|point| [x.pixel(point[0]), y.pixel(point[1])]);
        let edges = [[8.0, WIDTH - 8.0], [8.0, y.pixels[0] + 26.0]];
        let reach = |axis: usize| {
            let edge = to[axis].clamp(edges[axis][0], edges[axis][1]);
            if edge == to[axis] { 1.0 } else { (edge - from[axis]) / (to[axis] - from[axis]) }
        };
        let shown = reach(0).min(reach(1)).max(0.0);
        let [across, up] = [0, 1].map(|axis| from[axis] + shown * (to[axis] - from[axis]));
        let label = format!("tether to the anchor at ({}, {}) m", anchor_m[0], anchor_m[1]).replace('-', "−");
        html! {
            line.tether x1=(px(from[0])) y1=(px(from[1])) x2=(px(across)) y2=(px(up)) {}
            circle.anchor cx=(px(across)) cy=(px(up)) r="3.5" {}
            (text("", [x.pixels[0] + 10.0, y.pixels[0] - 10.0], &label))
        }
    }

    fn trails(&self, x: Axis, y: Axis) -> Markup {
        let at = |[x_m, y_m]: [f64; 2]| [x.pixel(x_m), y.pixel(y_m)].map(px);
        let line = |style: LineStyle, trail: &Trail| {
            polyline(&format!("line {style}"), trail.points_m.iter().copied().chain(trail.last_m), x, y)
        };
        let radius = self.bench.map_or(5.0, |bench| x.pixel(bench.floater.diameter_m / 2.0) - x.pixel(0.0));
        html! {
            @for (_, style, trail) in &self.paths {
                (line(*style, trail))
                @if let (Some(start), Some(end)) = (trail.points_m.first().copied().map(at), trail.last_m.map(at)) {
                    circle.start.(style) cx=(start[0]) cy=(start[1]) r="3" { title { "start" } }
                    circle.floater.(style) cx=(end[0]) cy=(end[1]) r=(px(radius)) { title { "end" } }
                }
            }
            @if let Some((trail, end)) = self.target.and_then(|trail| Some((trail, at(trail.last_m?)))) {
                (line(LineStyle::SecondDashed, trail))
                path.line.second d={ "M" (end[0]) " " (end[1]) "m-11 0h7m8 0h7m-11-11v7m0 8v7" } {}
            }
        }
    }
}
