//! A throw's report.

use maud::{Markup, html};

use super::flight::Sample;
use super::results::{History, NetResults};
use crate::report::{Chart, Curve, LineStyle, facts, folded, page_without_verdict, section};

const CAUTION: &str = "A simulation of lumped masses on threads. Its deployment has been checked against a \
    published experiment and closed forms. Its capture has not been checked against any measurement.";

pub fn report(
    name: &str,
    results: &NetResults,
    samples: &[Sample],
    histories: &[History],
    pictures: Markup,
) -> String {
    let span_s = [0.0, samples[samples.len() - 1].t_s];
    let chart = |History { title, unit, values, .. }: &History| {
        let points =
            samples.iter().zip(values).map(|(sample, value)| [sample.t_s, value.unwrap_or(f64::NAN)]);
        let mut chart = Chart::new(*title, ["s", *unit], span_s).half_width();
        chart.line("", LineStyle::First, Curve::new(span_s, points));
        if let Some(t_s) = results.first_contact_s {
            chart.mark(t_s, None, LineStyle::SecondDashed, "contact");
        }
        chart
    };
    let settings = toml::to_string(&results.settings).unwrap_or_default();
    let content = html! {
        @for warning in &results.warnings { p.warning { "Warning: " (warning) "." } }
        (facts(results.facts()))
        (section("The net", pictures))
        (section("Over time", html! { div.pair { @for history in histories { (chart(history)) } } }))
        (folded("Settings", html! { pre { (settings) } }))
    };
    page_without_verdict("net report", name, CAUTION, content)
}
