//! The net and its target at several moments, as inline SVG.

use maud::{Markup, html};
use nalgebra::{Rotation3, Vector2};

use super::mesh::Vec3;
use super::plan::Plan;
use crate::report::number::{quantity, significant};

/// The width and height of a picture, in pixels.
const SIZE: f64 = 260.0;

/// The positions of all the nodes at one time.
pub struct Moment {
    pub t_s: f64,
    pub positions_m: Vec<Vec3>,
}

/// Draws each moment from the side and from ahead. All the pictures have the same scale, and are centred on
/// the net.
pub fn pictures(plan: &Plan, moments: &[Moment]) -> Markup {
    // The side view is slightly oblique, or a flat net would appear as a line.
    let side =
        Rotation3::from_axis_angle(&Vec3::x_axis(), 0.2) * Rotation3::from_axis_angle(&Vec3::y_axis(), 1.2);
    let views = [side, Rotation3::identity()];
    let bounds_m = |view: &Rotation3<f64>, moment: &Moment| {
        let points_m = moment.positions_m.iter().map(|point_m| (view * point_m).xy());
        let nothing = (Vector2::repeat(f64::INFINITY), Vector2::repeat(f64::NEG_INFINITY));
        points_m.fold(nothing, |(low, high), point_m| (low.inf(&point_m), high.sup(&point_m)))
    };
    let all_m = moments.iter().flat_map(|moment| views.map(|view| bounds_m(&view, moment)));
    let width_m = 1.2 * all_m.map(|(low_m, high_m)| (high_m - low_m).max()).fold(0.0, f64::max);
    let bar_m = significant(width_m / 6.0, 1);
    let draw = |view: &Rotation3<f64>, moment: &Moment| {
        let (low_m, high_m) = bounds_m(view, moment);
        let pixel = |point_m: &Vec3| {
            let share = ((view * point_m).xy() - (low_m + high_m) / 2.0) / width_m;
            [SIZE * (0.5 + share.x), SIZE * (0.5 - share.y)]
        };
        let node = |node: &usize| pixel(&moment.positions_m[*node]);
        let threads =
            plan.mesh.quadrants.iter().flatten().map(|strand| stroke(strand.nodes.iter().map(node)));
        let edges_m = plan.target.iter().flat_map(|target| target.outline_m(moment.t_s));
        html! {
            svg viewBox={ "0 0 " (SIZE) " " (SIZE) } role="img" {
                rect.shade width=(SIZE) height=(SIZE) {}
                path.line.first style="stroke-width:.6" d=(threads.collect::<String>()) {}
                path.line.second d=(edges_m.map(|edge_m| stroke(edge_m.iter().map(pixel))).collect::<String>()) {}
                @for [x, y] in plan.mesh.corners.iter().map(node) {
                    circle style="fill:var(--ink)" cx=(format!("{x:.1}")) cy=(format!("{y:.1}")) r="3" {}
                }
                path.frame d=(format!("M8 {}h{:.1}", SIZE - 6.0, SIZE * bar_m / width_m)) {}
                text x="8" y=(SIZE - 10.0) { (quantity(bar_m, "m")) }
            }
        }
    };
    html! {
        p.soft { "Each pair shows the net from the side, flying to the right, and from ahead. The pictures follow the net." }
        div.pair {
            @for moment in moments {
                figure {
                    figcaption { h3 { (quantity(moment.t_s, "s")) } }
                    div.pair style="grid-template-columns:1fr 1fr;gap:6px" { @for view in &views { (draw(view, moment)) } }
                }
            }
        }
    }
}

/// Path data for a line through these pixels.
fn stroke(pixels: impl Iterator<Item = [f64; 2]>) -> String {
    let mut points: Vec<_> = pixels.map(|[x, y]| format!("{x:.1} {y:.1}")).collect();
    points.dedup();
    format!("M{}", points.join(" "))
}
