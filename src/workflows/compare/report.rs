//! A comparison, as a page and as rows of text.

use serde_json::Value;

use super::{Comparison, Difference, OffsetSource, POSITION};
use crate::report::number::{quantity, with_unit};
use crate::report::{Chart, Html, Ink, Page, TableView, aside, element, facts, folded, pass_or_fail, table};

impl Comparison {
    /// Those that start with `#` head numbers.
    pub fn headings(&self) -> Vec<&'static str> {
        let scatter = (!self.repeats.is_empty()).then_some("#Scatter");
        ["Signal", "#RMSE"]
            .into_iter()
            .chain(scatter)
            .chain(["#Bias", "#Max", "#At", "#Lag", "#Tolerance"])
            .collect()
    }

    /// The cells under [`Self::headings`].
    pub fn cells(&self, difference: &Difference) -> Vec<String> {
        let Difference { name, rmse, bias, max, max_t_s, lag_s, scatter, tolerance, unit, .. } = *difference;
        let or_dash = |cell: Option<String>| cell.unwrap_or("-".to_owned());
        let size = |value: f64| small(value, unit);
        let scatter = (!self.repeats.is_empty()).then(|| or_dash(scatter.map(size)));
        let tolerance = tolerance.map(|tolerance| match tolerance.relative {
            0.0 => quantity(tolerance.absolute, unit),
            relative => {
                format!("{} or {}", quantity(tolerance.absolute, unit), quantity(100.0 * relative, "%"))
            }
        });
        let lag = lag_s.map(|lag_s| format!("{:.1} ms", (lag_s * 1e4).round() / 10.0 + 0.0));
        let rest = [size(bias), size(max), format!("{max_t_s:.2} s"), or_dash(lag), or_dash(tolerance)];
        [name.to_owned(), size(rmse)].into_iter().chain(scatter).chain(rest).collect()
    }

    /// What a reader of the figures should know besides.
    pub fn remarks(&self) -> Vec<String> {
        let assumed = "The signals have no shape in common to align by, so the clocks were taken to agree; --offset-s sets the offset.";
        let built_in = "Judged by the built-in tolerances; --tolerances gives your own.";
        let beyond = self
            .signals
            .iter()
            .filter(|signal| signal.is_within_scatter() == Some(false) && signal.rmse > 1e-12);
        let scatter = match beyond.map(|signal| signal.name).collect::<Vec<_>>().join(", ") {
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
        let title = format!("{} against {}", self.b.name, self.a.name);
        let subject = format!("{} against {}", self.b.kind(), self.a.kind());
        let message =
            self.failures.first().map_or("Every signal that has a tolerance is within it.", String::as_str);
        let mut page = Page::new("comparison", &title, self.outcome, &subject, message);
        let sides = [("A", &self.a), ("B", &self.b)]
            .into_iter()
            .chain(self.repeats.iter().map(|side| ("Repeat of A", side)));
        let times = [("Offset", self.offset()), ("Overlap", quantity(self.overlap_s, "s"))];
        page.add(facts(
            sides
                .clone()
                .map(|(label, side)| (label, format!("{} ({})", side.name, side.kind())))
                .chain(times),
        ));
        for (_, side) in sides {
            side.warnings.iter().for_each(|warning| page.warn(&format!("{}: {warning}", side.name)));
        }
        page.section("B less A", self.metrics());
        if let Some(prediction) = &self.prediction {
            page.section("Open-loop prediction error", prediction.section(self.span_s));
        }
        let settings = element("h3", "Settings that differ") + self.changed_settings();
        page.section("Paths and settings", aside(self.paths(), settings));
        let plots = |judged| {
            self.signals
                .iter()
                .filter(move |signal| signal.passed.is_some() == judged)
                .map(|signal| self.plots(signal))
        };
        page.section(
            "Overlays and residuals",
            plots(true).collect::<Html>() + folded("Signals without a tolerance", plots(false).collect()),
        );
        page.finish()
    }

    pub fn offset(&self) -> String {
        format!("{} s, {}", self.offset_s, self.offset_source)
    }

    fn metrics(&self) -> Html {
        let row = |signal: &Difference| {
            let cells = self.cells(signal).into_iter().map(Html::from);
            [signal.passed.map(pass_or_fail).unwrap_or_default()].into_iter().chain(cells).collect()
        };
        let failures = self.failures.iter().skip(1).map(|failure| element("p.fail", failure.as_str()));
        let remarks = self.remarks().into_iter().map(|remark| element("p.soft", remark));
        table(&[&[""], &*self.headings()].concat(), self.signals.iter().map(row))
            + failures.chain(remarks).collect()
    }

    fn paths(&self) -> Html {
        let mut paths = vec![("A", Ink::First, &self.a.path)];
        paths.extend(self.repeats.iter().map(|repeat| ("repeats of A", Ink::Faint, &repeat.path)));
        paths.push(("B", Ink::Second, &self.b.path));
        TableView { bench: self.bench.as_ref(), paths, target: None }.render()
    }

    fn plots(&self, Difference { name, unit, passed, worst, curves, .. }: &Difference) -> Html {
        let orbit = self.bench.as_ref().and_then(|bench| bench.scale.factors());
        let chart = |title: Html| Chart::new(title, ["s", unit], self.span_s).in_orbit(orbit);
        let badge = passed.map(pass_or_fail).unwrap_or_default();
        let is_total = *name == POSITION;
        let mut residual = match is_total {
            true => chart(badge + "Distance between the floaters".into()),
            false => chart(badge + format!("{name}, B less A").into()).half_width(),
        };
        let floor = curves.tolerance.times(if is_total { 0.0 } else { -1.0 });
        residual.band("tolerance", floor, curves.tolerance.clone());
        residual.line("", Ink::Third, curves.residual.clone());
        if *passed == Some(false) {
            residual.mark(worst.t_s, Some(worst.value), Ink::Bad, &quantity(worst.value, unit));
        }
        if is_total {
            return residual.render();
        }
        let mut overlay = chart((*name).into()).half_width();
        let [low, high] = curves.repeats.clone();
        overlay.band("repeats of A", low, high);
        overlay.line("A", Ink::First, curves.a.clone());
        overlay.line("B", Ink::Second, curves.b.clone());
        element("div.pair", overlay.render() + residual.render())
    }

    fn changed_settings(&self) -> Html {
        let shown = |value: &Value| {
            if value.is_null() { element("span.soft", "not set") } else { element("code", value.to_string()) }
        };
        match self.settings.as_deref() {
            None => element("p.soft", "A CSV log holds no settings."),
            Some([]) => element("p.soft", "None."),
            Some(changed) => table(
                &["Key", "A", "B"],
                changed.iter().map(|change| {
                    vec![element("code", change.key.as_str()), shown(&change.a), shown(&change.b)]
                }),
            ),
        }
    }
}

/// Differences are small, and line up best in thousandths of their unit.
fn small(value: f64, unit: &str) -> String {
    match unit {
        "m" | "N" | "m/s" | "m/s²" => format!("{:.3} m{unit}", (value * 1e6).round() / 1e3 + 0.0),
        _ => with_unit(format!("{:.4}", (value * 1e4).round() / 1e4 + 0.0), unit),
    }
}
