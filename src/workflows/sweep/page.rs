//! A sweep's `report.html`.

use maud::{Markup, html};

use super::results::{Cause, ListedRun, SweepResults, percent};
use super::rows::CSV_FILE;
use super::sensitivity::{Sensitivity, ValueGroup};
use super::statistics::PassRate;
use crate::report::{Chart, Curve, LineStyle, Page, badge, bar, facts, section, table};

/// Values that span more than this factor, and cluster at the lower end, get a logarithmic axis.
const WIDE_RATIO: f64 = 10.0;

pub fn report(results: &SweepResults) -> String {
    let sweep = &results.manifest.sweep;
    let page = Page {
        kind: "sweep report",
        title: &results.title(),
        outcome: results.outcome,
        subject: &format!("on the {}", results.plant),
        message: &results.message(),
    };
    page.render(html! {
        (facts([
            ("Plant", results.plant.to_string()),
            ("Runs in the sweep", sweep.definition.total_runs().to_string()),
            ("Pass rate required", percent(sweep.definition.min_pass_rate)),
            ("Seed", sweep.definition.seed.to_string()),
            ("Settings", sweep.settings_hash.clone()),
            ("Version", sweep.version.clone()),
        ]))
        (section("Sensitivity", influence_table(results)))
        (section("Why runs did not pass", cause_table(&results.causes)))
        (section("Worst cases", worst_table(&results.worst)))
        (section("Each setting", html! { @for setting in &results.sensitivity { (plots(setting)) } }))
        p.soft {
            "A run's margin is how far its tightest check is inside its bounds, as a share of the limit or of "
            "half the band. In the plots, a fault and anything worse count as −100%. Every run is in "
            a href={ "./" (CSV_FILE) } { (CSV_FILE) } "."
        }
    })
}

fn influence_table(results: &SweepResults) -> Markup {
    let varied = &results.manifest.sweep.definition.vary;
    let headings = html! {
        th { "Setting" } th { "Values" } th { "Share of the margin's variance that it explains" } th.number {}
    };
    let rows = html! {
        @for Sensitivity { key, influence, .. } in &results.sensitivity {
            tr {
                td { strong { (key) } }
                td { code { @if let Some(one) = varied.iter().find(|one| one.key == *key) { (one.values) } } }
                td { (bar(influence.unwrap_or(0.0))) }
                td.number { (influence.map_or("unknown".to_owned(), percent)) }
            }
        }
    };
    table(headings, rows)
}

fn cause_table(causes: &[Cause]) -> Markup {
    let rows = html! {
        @for Cause { runs, first } in causes {
            tr {
                td { (badge(first.outcome)) }
                td.number { (runs) }
                td { strong { (first.cause) } }
                td { (message_and_command(first)) }
            }
        }
    };
    table(html! { th {} th.number { "Runs" } th { "Cause" } th { "The first" } }, rows)
}

fn worst_table(cases: &[ListedRun]) -> Markup {
    let rows = html! {
        @for case in cases {
            tr {
                td { (badge(case.outcome)) }
                td.number { (case.run) }
                td.number { @if let Some(margin) = case.margin { (percent(margin)) } }
                td { (message_and_command(case)) }
            }
        }
    };
    table(
        html! { th {} th.number { "Run" } th.number { "Margin" } th { "Result, and how to repeat it" } },
        rows,
    )
}

fn message_and_command(case: &ListedRun) -> Markup {
    html! { div { (case.message) } code.soft { (case.command) } }
}

/// Plots a setting's effect: two charts if its values are numbers, and otherwise a table.
fn plots(Sensitivity { key, groups, .. }: &Sensitivity) -> Markup {
    let placed: Option<Vec<_>> = groups.iter().map(|group| Some((group.mean_value?, group))).collect();
    let Some(mut placed) = placed.filter(|placed| placed.len() > 1) else {
        return html! { h3 { (key) } (group_table(groups)) };
    };
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let axis = rescale(key, &mut placed);
    let [from, to] = [placed[0].0, placed[placed.len() - 1].0];
    let span = [from - 0.03 * (to - from), to + 0.03 * (to - from)];
    let curve = |share: &dyn Fn(&ValueGroup) -> f64| {
        Curve::new(span, placed.iter().map(|(x, group)| [*x, 100.0 * share(group)]))
    };
    let rate = |pick: fn(PassRate) -> f64| curve(&|group| group.pass_rate.map_or(f64::NAN, pick));

    let mut margin = Chart::new("Margin", ["", "%"], span).half_width();
    margin.band(
        "least to most",
        curve(&|group| group.margin_range[0]),
        curve(&|group| group.margin_range[1]),
    );
    margin.limit("limit", span, 0.0);
    margin.line("mean", LineStyle::First, curve(&|group| group.mean_margin));
    let mut passes = Chart::new("Pass rate", ["", "%"], span).half_width();
    passes.band("95% interval", rate(|rate| rate.interval[0]), rate(|rate| rate.interval[1]));
    passes.limit("all", span, 100.0);
    passes.line("passed", LineStyle::Good, rate(|rate| rate.value));
    html! { h3 { (axis) } div.pair { (margin) (passes) } }
}

/// Rescales sorted values to suit an axis, and returns the axis's title.
fn rescale(key: &str, placed: &mut [(f64, &ValueGroup)]) -> String {
    let [low, middle, high] = [0, (placed.len() - 1) / 2, placed.len() - 1].map(|index| placed[index].0);
    let thousands = (low.abs().max(high.abs()).log10() / 3.0).floor();
    if low > 0.0 && high > WIDE_RATIO * low && middle < high / 4.0 {
        placed.iter_mut().for_each(|(value, _)| *value = value.log10());
        format!("log₁₀ {key}")
    } else if thousands.abs() > 1.0 && thousands.is_finite() {
        placed.iter_mut().for_each(|(value, _)| *value /= 1e3_f64.powf(thousands));
        format!("{key} ÷ 1e{}", 3.0 * thousands)
    } else {
        key.to_owned()
    }
}

fn group_table(groups: &[ValueGroup]) -> Markup {
    let headings = html! {
        th { "Value" } th { "Pass rate" }
        @for heading in ["", "Runs", "Mean margin", "Least margin"] { th.number { (heading) } }
    };
    let rows = html! {
        @for group in groups {
            tr {
                td { code { (group.label) } }
                td { (bar(group.pass_rate.map_or(0.0, |rate| rate.value))) }
                td.number { @if let Some(rate) = group.pass_rate { (rate) } }
                td.number { (group.runs) }
                td.number { (percent(group.mean_margin)) }
                td.number { (percent(group.margin_range[0])) }
            }
        }
    };
    table(headings, rows)
}
