//! The payloads from above, as they were at the end of a run.

use maud::{Markup, html};

use super::axis::Axis;
use super::curve::Trail;
use super::svg::{polyline, px, text};
use crate::settings::Bench;
use crate::signals::Vec2;

/// The payloads' paths and final state in a run.
#[derive(Debug, Clone, Default)]
pub struct PayloadView {
    /// The path of each passive body.
    pub bodies: Vec<Trail>,
    pub yaw_rad: f64,
    pub panel_rad: f64,
    pub slosh_m: Vec2,
}

/// A drawing surface whose coordinates are metres on the table.
#[derive(Clone, Copy)]
struct Canvas {
    x: Axis,
    y: Axis,
}

impl Canvas {
    fn line(self, class: &str, points_m: impl IntoIterator<Item = Vec2>) -> Markup {
        polyline(&format!("line {class}"), points_m.into_iter().map(Into::into), self.x, self.y)
    }

    fn disc(self, class: &str, name: &str, centre_m: Vec2, radius_m: f64) -> Markup {
        let Self { x, y } = self;
        let [across, up, radius] =
            [x.pixel(centre_m.x), y.pixel(centre_m.y), x.pixel(radius_m) - x.pixel(0.0)].map(px);
        html! { circle class=(class) cx=(across) cy=(up) r=(radius) { title { (name) } } }
    }
}

impl PayloadView {
    /// Draws the payloads, with the floater at `floater_m`.
    pub(super) fn draw(&self, bench: &Bench, floater_m: Vec2, x: Axis, y: Axis) -> Markup {
        let canvas = Canvas { x, y };
        html! {
            @if let Some(dock) = &bench.dock {
                @let [left_m, right_m] = dock.mouth_m();
                g { title { "dock" } (canvas.line("solid dock", [left_m, dock.apex_m.into(), right_m])) }
            }
            (self.further_bodies(bench, floater_m, canvas))
            (self.carried(bench, floater_m, canvas))
        }
    }

    fn further_bodies(&self, bench: &Bench, floater_m: Vec2, canvas: Canvas) -> Markup {
        let end_m = |disc: usize| match disc.checked_sub(1) {
            Some(body) => self.bodies.get(body)?.last_m.map(Vec2::from),
            None => Some(floater_m),
        };
        html! {
            @for link in &bench.links {
                (canvas.line("link", link.ends(&bench.bodies).into_iter().filter_map(|disc| end_m(disc?))))
            }
            @for (body, trail) in bench.bodies.iter().zip(&self.bodies) {
                @if let Some(centre_m) = trail.last_m.map(Vec2::from) {
                    @let radius_m = body.diameter_m / 2.0;
                    (canvas.line("third", trail.points_m.iter().copied().map(Vec2::from).chain([centre_m])))
                    (canvas.disc("floater third", &body.name, centre_m, radius_m))
                    (text("middle", [canvas.x.pixel(centre_m.x), canvas.y.pixel(centre_m.y + radius_m) - 5.0], &body.name))
                }
            }
        }
    }

    fn carried(&self, bench: &Bench, centre_m: Vec2, canvas: Canvas) -> Markup {
        let (floater, radius_m) = (&bench.floater, bench.floater.diameter_m / 2.0);
        let toward =
            |angle_rad: f64| Vec2::new((self.yaw_rad + angle_rad).cos(), (self.yaw_rad + angle_rad).sin());
        html! {
            @if let Some(slosh) = &floater.slosh {
                (canvas.disc("floater first", "liquid", centre_m + self.slosh_m, slosh.radius_m))
            }
            @if floater.thrusters.is_some() {
                g { title { "heading" } (canvas.line("first", [centre_m, centre_m + toward(0.0) * radius_m])) }
            }
            @if let Some(probe) = &floater.probe {
                @let tip_m = centre_m + toward(0.0) * probe.length_m;
                (canvas.line("first", [centre_m, tip_m]))
                (canvas.disc("start first", "probe", tip_m, probe.tip_radius_m))
            }
            @if let Some(panel) = &floater.panel {
                @let mount_rad = panel.mount_deg.to_radians();
                @let root_m = centre_m + toward(mount_rad) * radius_m;
                @let end_m = root_m + toward(mount_rad + self.panel_rad) * panel.length_m;
                g { title { "panel" } (canvas.line("solid first", [root_m, end_m])) }
            }
        }
    }
}
