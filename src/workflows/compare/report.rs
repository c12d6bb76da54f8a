//! A comparison, as a page and as rows of text.

use maud::{Markup, Render, html};
use serde_json::Value;

use super::comparison::{Comparison, OffsetSource};
use super::difference::SignalDifference;
use super::tolerances::POSITION;
use crate::report::number::{quantity, significant, with_unit};
use crate::report::{Chart, LineStyle, Page, TableView, aside, facts, folded, pass_or_fail, section, table};

/// The shortest unmatched end of a run that is reported. Safe stops differ in length by less than this.
const NOTABLE_END_S: f64 = 0.5;

impl Comparison {
    /// The headings of the table of signals.
    pub fn headings(&self) -> Vec<&'static str> {
        let scatter = (!self.repeats.is_empty()).then_some("Scatter");
        ["Signal", "RMSE"]
            .into_iter()
            .chain(scatter)
            .chain(["Bias", "Max", "At", "Lag", "Tolerance", "Outside", "Allowed"])
            .collect()
    }

    /// The cells under [`Self::headings`].
    pub fn cells(&self, difference: &SignalDifference) -> Vec<String> {
        let SignalDifference { name, rmse, bias, max, max_t_s, lag_s, scatter, tolerance, unit, .. } =
            *difference;
        let or_dash = |cell: Option<String>| cell.unwrap_or("-".to_owned());
        let size = |value: f64| small(value, unit);
        let scatter = (!self.repeats.is_empty()).then(|| or_dash(scatter.map(size)));
        let shares = [difference.outside, tolerance.map(|tolerance| tolerance.outliers)]
            .map(|share| or_dash(share.map(|share| quantity(significant(100.0 * share, 3), "%"))));
        let tolerance = tolerance.map(|tolerance| match tolerance.relative {
            0.0 => quantity(tolerance.absolute, unit),
            relative => {
                format!("{} or {}", quantity(tolerance.absolute, unit), quantity(100.0 * relative, "%"))
            }
        });
        let lag = lag_s.map(|lag_s| format!("{:.1} ms", (lag_s * 1e4).round() / 10.0 + 0.0));
        let rest = [size(bias), size(max), format!("{max_t_s:.2} s"), or_dash(lag), or_dash(tolerance)];
        [name.to_string(), size(rmse)].into_iter().chain(scatter).chain(rest).chain(shares).collect()
    }

    /// Warnings about what the figures do not cover.
    pub fn warnings(&self) -> Vec<String> {
        let best_fit = self.best_fit_offset_s.map(|best_s| {
            format!("The runs also fit at an offset of {best_s} s, which hides this difference; if that is the true one, give it with --offset-s.")
        });
        let (never, partly): (Vec<_>, Vec<_>) = self.lost.iter().partition(|lost| lost.lost_s.is_none());
        let absent = ['A', 'B'].into_iter().filter_map(|side| {
            let names: Vec<_> =
                never.iter().filter(|lost| lost.side == side).map(|lost| &*lost.signal).collect();
            (!names.is_empty())
                .then(|| format!("Not compared, since {side} has no samples: {}.", names.join(", ")))
        });
        let partly = partly.iter().map(|lost| format!("{lost}."));
        best_fit.into_iter().chain(self.unjudged_ends()).chain(partly).chain(absent).collect()
    }

    fn unjudged_ends(&self) -> Option<String> {
        let ends = ['A', 'B'].into_iter().zip(self.unjudged_s).flat_map(|(side, lengths_s)| {
            let ends = ["first", "last"].into_iter().zip(lengths_s).filter(|end| end.1 >= NOTABLE_END_S);
            ends.map(move |(end, length_s)| format!("the {end} {} of {side}", quantity(length_s, "s")))
        });
        let ends = ends.reduce(|listed, end| format!("{listed} and {end}"))?;
        Some(format!("Not judged, since the other run does not reach there: {ends}."))
    }

    /// Notes that help to interpret the figures.
    pub fn remarks(&self) -> Vec<String> {
        let assumed = "The signals have no shape in common to align by, so the clocks were taken to agree; --offset-s sets the offset.";
        let built_in = "Judged by the built-in tolerances; --tolerances gives your own.";
        let beyond = self
            .signals
            .iter()
            .filter(|signal| signal.is_within_scatter() == Some(false) && signal.rmse > 1e-12);
        let scatter = match beyond.map(|signal| &*signal.name).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => {
                "B is within twice the scatter of A's repeats in every signal.".to_owned()
            }
            names => {
                format!("More than twice the scatter of A's repeats, so unlikely to be chance: {names}.")
            }
        };
        let remarks = [
            (self.offset_source == OffsetSource::Assumed, assumed.to_owned()),
            (self.signals.iter().any(|signal| signal.scatter.is_some()), scatter),
            (self.built_in_tolerances, built_in.to_owned()),
        ];
        remarks.into_iter().filter_map(|(applies, words)| applies.then_some(words)).collect()
    }

    pub fn report(&self) -> String {
        let repeats = self.repeats.iter().map(|side| ("Repeat of A", side));
        let sides: Vec<_> = [("A", &self.a), ("B", &self.b)].into_iter().chain(repeats).collect();
        let names = sides.iter().map(|(label, side)| (*label, side.to_string()));
        let times = [("Offset", self.offset()), ("Overlap", quantity(self.overlap_s, "s"))];
        let plots = |judged: bool| {
            html! {
                @for signal in &self.signals { @if signal.passed.is_some() == judged { (self.plots(signal)) } }
            }
        };
        let page = Page {
            kind: "comparison",
            title: &format!("{} against {}", self.b.name, self.a.name),
            outcome: self.outcome,
            subject: &format!("{} against {}", self.b.kind(), self.a.kind()),
            message: self
                .failures
                .first()
                .map_or("Every signal that has a tolerance is within it.", String::as_str),
        };
        page.render(html! {
            (facts(names.chain(times)))
            @for (_, side) in &sides {
                @for warning in &side.warnings { p.warning { (side.name) ": " (warning) } }
            }
            @for warning in self.warnings() { p.warning { (warning) } }
            (section("The difference B − A", self.metrics()))
            @if let Some(prediction) = &self.prediction {
                (section("Open-loop prediction error", prediction.section(self.span_s)))
            }
            (section("Paths and settings", aside(self.paths(), self.changed_settings())))
            (section("Overlays and residuals", html! {
                (plots(true))
                (folded("Signals without a tolerance", plots(false)))
            }))
        })
    }

    pub fn offset(&self) -> String {
        format!("{} s, {}", self.offset_s, self.offset_source)
    }

    fn metrics(&self) -> Markup {
        let headings = html! {
            th {}
            @for (column, heading) in self.headings().iter().enumerate() { th.number[column > 0] { (heading) } }
        };
        let rows = html! {
            @for signal in &self.signals {
                tr {
                    td { @if let Some(passed) = signal.passed { (pass_or_fail(passed)) } }
                    @for (column, cell) in self.cells(signal).iter().enumerate() { td.number[column > 0] { (cell) } }
                }
            }
        };
        html! {
            div.dense { (table(headings, rows)) }
            @for failure in self.failures.iter().skip(1) { p.fail { (failure) } }
            @for remark in self.remarks() { p.soft { (remark) } }
        }
    }

    fn paths(&self) -> Markup {
        let mut paths = vec![("A", LineStyle::First, &self.a.path)];
        paths.extend(self.repeats.iter().map(|repeat| ("repeats of A", LineStyle::Faint, &repeat.path)));
        paths.push(("B", LineStyle::Second, &self.b.path));
        TableView { bench: self.bench.as_ref(), paths, target: None, payloads: None }.render()
    }

    fn plots(&self, SignalDifference { name, unit, passed, worst, curves, .. }: &SignalDifference) -> Markup {
        let orbit = self.bench.as_ref().and_then(|bench| bench.scale.factors());
        let chart = |title: Markup| Chart::new(title, ["s", unit], self.span_s).in_orbit(orbit);
        let badge = passed.map(pass_or_fail).unwrap_or_default();
        let is_total = *name == POSITION;
        let mut residual = match is_total {
            true => chart(html! { (badge) "Distance between the floaters" }),
            false => chart(html! { (badge) (name) ", B − A" }).half_width(),
        };
        let floor = curves.tolerance.times(if is_total { 0.0 } else { -1.0 });
        residual.band("tolerance", floor, curves.tolerance.clone());
        residual.line("", LineStyle::Third, curves.residual.clone());
        if *passed == Some(false) {
            residual.mark(worst.t_s, Some(worst.value), LineStyle::Bad, &quantity(worst.value, unit));
        }
        if is_total {
            return residual.render();
        }
        let mut overlay = chart(name.render()).half_width();
        let [low, high] = curves.repeats.clone();
        overlay.band("repeats of A", low, high);
        overlay.line("A", LineStyle::First, curves.a.clone());
        overlay.line("B", LineStyle::Second, curves.b.clone());
        html! { div.pair { (overlay) (residual) } }
    }

    fn changed_settings(&self) -> Markup {
        let shown = |value: &Value| html! { @if value.is_null() { span.soft { "not set" } } @else { code { (value) } } };
        html! {
            h3 { "Settings that differ" }
            @match self.settings.as_deref() {
                None => { p.soft { "A CSV log holds no settings." } }
                Some([]) => { p.soft { "None." } }
                Some(changed) => {
                    (table(html! { th { "Key" } th { "A" } th { "B" } }, html! {
                        @for change in changed {
                            tr { td { code { (change.key) } } td { (shown(&change.a)) } td { (shown(&change.b)) } }
                        }
                    }))
                }
            }
        }
    }
}

/// Formats a difference. Lengths, forces and their rates are shown in thousandths, so that small values line
/// up.
fn small(value: f64, unit: &str) -> String {
    match unit {
        "m" | "N" | "m/s" | "m/s²" => format!("{:.3} m{unit}", (value * 1e6).round() / 1e3 + 0.0),
        _ => with_unit(format!("{:.4}", (value * 1e4).round() / 1e4 + 0.0), unit),
    }
}
