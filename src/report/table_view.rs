//! The table from above, to scale.

use std::fmt::Write;

use super::axis::{Scale, extent, padded};
use super::chart::{legend, text};
use super::curve::path;
use super::{Html, Ink, Trail, element};
use crate::settings::Bench;

const WIDTH: f64 = 700.0;
const MAX_TABLE: [f64; 2] = [590.0, 420.0];
/// Left of and above the table.
const MARGIN: [f64; 2] = [50.0, 26.0];

pub struct TableView<'a> {
    /// Without one, the view fits the paths and shows no rails.
    pub bench: Option<&'a Bench>,
    /// The tether is drawn to the end of the first.
    pub paths: Vec<(&'a str, Ink, &'a Trail)>,
    pub target: Option<&'a Trail>,
}

impl TableView<'_> {
    /// Nothing at all if no path has a point.
    pub fn render(&self) -> Html {
        let Some([x, y]) = self.scales() else { return Html::default() };
        let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
        let mut svg = format!("<svg viewBox=\"0 0 {WIDTH} {:.0}\" role=\"img\">", bottom + 34.0);
        let slab = format!(
            "x=\"{left:.1}\" y=\"{top}\" width=\"{:.1}\" height=\"{:.1}\"",
            right - left,
            bottom - top
        );
        _ = write!(svg, "<rect class=\"slab\" {slab}/>");
        draw_grid(&mut svg, x, y);
        if let Some(bench) = self.bench {
            _ = write!(svg, "<rect class=\"rail\" rx=\"2\" {slab}/>");
            self.draw_tether(&mut svg, bench, x, y);
        }
        self.draw_paths(&mut svg, x, y);
        let target = self
            .target
            .filter(|trail| trail.last_m.is_some())
            .map(|_| (Ink::SecondDashed.to_string(), "target"));
        let keys = self.paths.iter().map(|(label, ink, _)| (ink.to_string(), *label)).chain(target);
        let caption = element("figcaption", element("h3", "From above") + legend(keys));
        element("figure.table-view", caption + Html(svg + "</svg>"))
    }

    /// The same number of pixels to the metre along both axes.
    fn scales(&self) -> Option<[Scale; 2]> {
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
            Scale { values: ranges[0], pixels: [MARGIN[0], MARGIN[0] + width_m * pixels_per_m] },
            Scale { values: ranges[1], pixels: [MARGIN[1] + height_m * pixels_per_m, MARGIN[1]] },
        ])
    }

    /// An anchor beyond the picture is shown at its edge, on the line to the floater.
    fn draw_tether(&self, svg: &mut String, bench: &Bench, x: Scale, y: Scale) {
        let end_m = self.paths.first().and_then(|(_, _, trail)| trail.last_m);
        let Some(end_m) = end_m.filter(|_| bench.tether.attached) else { return };
        let anchor_m = bench.tether.anchor_m;
        let [from, to] = [end_m, anchor_m].map(|point| [x.pixel(point[0]), y.pixel(point[1])]);
        let edges = [[8.0, WIDTH - 8.0], [8.0, y.pixels[0] + 26.0]];
        let reach = |axis: usize| {
            let edge = to[axis].clamp(edges[axis][0], edges[axis][1]);
            if edge == to[axis] { 1.0 } else { (edge - from[axis]) / (to[axis] - from[axis]) }
        };
        let shown = reach(0).min(reach(1)).max(0.0);
        let [across, up] = [0, 1].map(|axis| from[axis] + shown * (to[axis] - from[axis]));
        _ = write!(svg, "<path class=\"tether\" d=\"M{:.1} {:.1}L{across:.1} {up:.1}\"/>", from[0], from[1]);
        _ = write!(svg, "<circle class=\"anchor\" cx=\"{across:.1}\" cy=\"{up:.1}\" r=\"3.5\"/>");
        let label = format!("tether to the anchor at ({}, {}) m", anchor_m[0], anchor_m[1]).replace('-', "−");
        *svg += &text("", [x.pixels[0] + 10.0, y.pixels[0] - 10.0], &label);
    }

    fn draw_paths(&self, svg: &mut String, x: Scale, y: Scale) {
        let at = |[x_m, y_m]: [f64; 2]| format!("cx=\"{:.1}\" cy=\"{:.1}\"", x.pixel(x_m), y.pixel(y_m));
        let line = |ink: Ink, trail: &Trail| {
            path(&format!("line {ink}"), trail.points_m.iter().copied().chain(trail.last_m), x, y)
        };
        let radius = self.bench.map_or(5.0, |bench| x.pixel(bench.floater.diameter_m / 2.0) - x.pixel(0.0));
        for (_, ink, trail) in &self.paths {
            *svg += &line(*ink, trail);
            if let (Some(start_m), Some(end_m)) = (trail.points_m.first(), trail.last_m) {
                _ = write!(
                    svg,
                    "<circle class=\"start {ink}\" {} r=\"3\"><title>start</title></circle>",
                    at(*start_m)
                );
                _ = write!(
                    svg,
                    "<circle class=\"floater {ink}\" {} r=\"{radius:.1}\"><title>end</title></circle>",
                    at(end_m)
                );
            }
        }
        if let Some((trail, [x_m, y_m])) = self.target.and_then(|trail| Some((trail, trail.last_m?))) {
            *svg += &line(Ink::SecondDashed, trail);
            let cross = "m-11 0h7m8 0h7m-11-11v7m0 8v7";
            _ = write!(
                svg,
                "<path class=\"line second\" d=\"M{:.1} {:.1}{cross}\"/>",
                x.pixel(x_m),
                y.pixel(y_m)
            );
        }
    }
}

fn draw_grid(svg: &mut String, x: Scale, y: Scale) {
    let ([left, right], [bottom, top]) = (x.pixels, y.pixels);
    let upright = x.ticks(40.0).into_iter().map(|(pixel, _)| format!("M{pixel:.1} {top}V{bottom:.1}"));
    let level = y.ticks(40.0).into_iter().map(|(pixel, _)| format!("M{left} {pixel:.1}H{right:.1}"));
    _ = write!(svg, "<path class=\"grid\" d=\"{}\"/>", upright.chain(level).collect::<String>());
    svg.extend(x.ticks(60.0).iter().map(|(pixel, label)| text("middle", [*pixel, bottom + 20.0], label)));
    svg.extend(y.ticks(60.0).iter().map(|(pixel, label)| text("", [right + 10.0, pixel + 3.5], label)));
    *svg += &text("end unit", [left - 10.0, bottom + 20.0], "x, m");
    *svg += &text("unit", [right + 10.0, top - 12.0], "y, m");
}
