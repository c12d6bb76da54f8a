//! The plot of the tabletop's height.

use maud::{Markup, html};

use super::trace::Sample;
use crate::report::{Page, facts, section};
use crate::settings::{Bench, Flatness};
use crate::signals::{Outcome, Vec2};

/// The table's largest size in pixels. `MARGIN` surrounds it.
const MAX_SIZE: [f64; 2] = [1000.0, 620.0];
const MARGIN: f64 = 40.0;
/// The number of coloured cells along each side. A height is printed every `LABEL_EVERY` cells.
const CELLS: u32 = 49;
const LABEL_EVERY: u32 = 7;

/// Each cell's column and row, and its centre. The cells cover the area that the floater can reach.
fn cells(bench: &Bench) -> impl Iterator<Item = ([u32; 2], Vec2)> {
    let reach_m = bench.reach_m();
    (0..CELLS * CELLS).map(move |index| {
        let place = [index % CELLS, index / CELLS];
        (
            place,
            Vec2::from_fn(|axis, _| {
                reach_m[axis] * ((2.0 * f64::from(place[axis]) + 1.0) / f64::from(CELLS) - 1.0)
            }),
        )
    })
}

/// The heights of the lowest and the highest point.
pub fn extent_m(bench: &Bench, top: &Flatness) -> [f64; 2] {
    let heights_m = cells(bench).map(|(_, at_m)| top.height_m(at_m));
    heights_m.fold([0.0; 2], |[low_m, high_m], height_m| [height_m.min(low_m), height_m.max(high_m)])
}

pub fn page(bench: &Bench, top: &Flatness, samples: &[Sample], summary: &str) -> String {
    let microns = |rises_m: &[f64]| {
        let each: Vec<_> = rises_m.iter().map(|rise_m| format!("{:.1}", rise_m * 1e6)).collect();
        each.join(", ") + " µm"
    };
    let figures = [
        ("Rises at", format!("{} m from the centre", top.radius_m)),
        ("Dish", microns(&[top.dish_m])),
        ("Saddle", microns(&top.saddle_m)),
        ("Cubic", microns(&top.cubic_m)),
    ];
    let content = html! {
        (facts(figures))
        (section("Height above the centre, in micrometres", html! {
            p.soft { "Orange is higher, and blue is lower. The line is the floater's path, beyond which the map is extrapolated." }
            (map(bench, top, samples))
        }))
    };
    Page {
        kind: "calibration",
        title: "Flatness",
        outcome: Outcome::Pass,
        subject: "the table's top",
        message: summary,
    }
    .render(content)
}

fn map(bench: &Bench, top: &Flatness, samples: &[Sample]) -> Markup {
    let reach_m = bench.reach_m();
    let pixels_per_m = Vec2::from(MAX_SIZE).component_div(&reach_m).min() / 2.0;
    let size = reach_m * (2.0 * pixels_per_m);
    let pixel =
        |at_m: Vec2| (Vec2::new(at_m.x + reach_m.x, reach_m.y - at_m.y) * pixels_per_m).add_scalar(MARGIN);
    let cell = size / f64::from(CELLS);
    let [lowest_m, highest_m] = extent_m(bench, top);
    let full_m = highest_m.max(-lowest_m).max(1e-6);
    let path: Vec<_> = samples
        .iter()
        .step_by(4)
        .map(|sample| pixel(sample.position_m))
        .map(|at| format!("{:.0},{:.0}", at.x, at.y))
        .collect();
    let tenths = |pixels: f64| format!("{pixels:.1}");
    html! {
        svg viewBox={ "0 0 " (MAX_SIZE[0] + 2.0 * MARGIN) " " (tenths(size.y + 2.0 * MARGIN)) } role="img" {
            g shape-rendering="crispEdges" {
                @for (_, at_m) in cells(bench) {
                    @let (corner, share) = (pixel(at_m) - cell / 2.0, top.height_m(at_m) / full_m);
                    rect x=(corner.x) y=(corner.y) width=(cell.x) height=(cell.y)
                        fill=(if share > 0.0 { "var(--second)" } else { "var(--first)" })
                        opacity=(format!("{:.2}", 0.7 * share.abs())) {}
                }
            }
            polyline.line.faint points=(path.join(" ")) {}
            rect.rail x=(MARGIN) y=(MARGIN) width=(tenths(size.x)) height=(tenths(size.y)) {}
            @for (place, at_m) in cells(bench).filter(|(place, _)| place.iter().all(|index| index % LABEL_EVERY == LABEL_EVERY / 2)) {
                @let at = pixel(at_m);
                text.middle.unit x=(tenths(at.x)) y=(tenths(at.y + 4.0)) { ((top.height_m(at_m) * 1e6).round() + 0.0) }
                @if place[1] < LABEL_EVERY {
                    text.middle x=(tenths(at.x)) y=(tenths(size.y + MARGIN + 18.0)) { (format!("{:.2}", at_m.x)) }
                }
                @if place[0] < LABEL_EVERY {
                    text.end x=(MARGIN - 6.0) y=(tenths(at.y + 4.0)) { (format!("{:.2}", at_m.y)) }
                }
            }
            text.end.unit x=(MARGIN - 6.0) y=(MARGIN - 8.0) { "y, m" }
            text.end.unit x=(MARGIN - 6.0) y=(tenths(size.y + MARGIN + 18.0)) { "x, m" }
        }
    }
}
