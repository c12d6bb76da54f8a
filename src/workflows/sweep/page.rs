//! A sweep's `report.html`.

use super::results::{Case, Cause, percent};
use super::sensitivity::{Group, Sensitivity};
use super::statistics::Rate;
use super::{CSV_FILE, Results};
use crate::report::{Chart, Curve, Html, Ink, Page, bar, element, facts, link, table};

/// Values that span more than this factor, and crowd its lower end, get a logarithmic axis.
const WIDE_RATIO: f64 = 10.0;

pub fn report(results: &Results) -> String {
    let sweep = &results.manifest.sweep;
    let definition = &sweep.definition;
    let subject = format!("on the {}", results.plant);
    let mut page = Page::new("sweep report", &results.title(), results.outcome, &subject, &results.message());
    page.add(facts([
        ("Plant", results.plant.to_string()),
        ("Runs in the sweep", definition.total_runs().to_string()),
        ("Pass rate required", percent(definition.min_pass_rate)),
        ("Seed", definition.seed.to_string()),
        ("Settings", sweep.settings_hash.clone()),
        ("Version", sweep.version.clone()),
    ]));

    let influence = |one: &Sensitivity| {
        let parameter = definition.vary.iter().find(|parameter| parameter.key == one.key);
        vec![
            element("strong", one.key.as_str()),
            element("code", parameter.map_or("", |parameter| &parameter.values)),
            bar(one.influence.unwrap_or(0.0)),
            one.influence.map_or("unknown".to_owned(), percent).into(),
        ]
    };
    let headings = ["Setting", "Values", "Share of the margin's variance that it explains", "#"];
    page.section("What matters", table(&headings, results.sensitivity.iter().map(influence)));
    let cause = |Cause { runs, first }: &Cause| {
        vec![badge(first), runs.to_string().into(), element("strong", first.cause.as_str()), account(first)]
    };
    page.section(
        "Why runs did not pass",
        table(&["", "#Runs", "Cause", "The first"], results.causes.iter().map(cause)),
    );
    page.section(
        "Worst cases",
        table(&["", "#Run", "#Margin", "Result, and how to repeat it"], results.worst.iter().map(worst)),
    );
    page.section("Each setting", results.sensitivity.iter().map(plots).collect());
    let note = "A run's margin is how far its tightest check is inside its bounds, as a share of the limit or of \
        half the band. In the plots, a fault and anything worse count as −100%. Every run is in ";
    page.add(element("p.soft", Html::from(note) + link(CSV_FILE, CSV_FILE.into()) + ".".into()));
    page.finish()
}

fn badge(case: &Case) -> Html {
    element(&format!("span.badge.{}", case.outcome), case.outcome.to_string())
}

fn account(case: &Case) -> Html {
    element("div", case.message.as_str()) + element("code.soft", case.command.as_str())
}

fn worst(case: &Case) -> Vec<Html> {
    vec![
        badge(case),
        case.run.to_string().into(),
        case.margin.map(percent).unwrap_or_default().into(),
        account(case),
    ]
}

/// Two charts for numbers, and a table for anything else.
fn plots(Sensitivity { key, groups, .. }: &Sensitivity) -> Html {
    let placed: Option<Vec<_>> = groups.iter().map(|group| Some((group.mean_value?, group))).collect();
    let Some(mut placed) = placed.filter(|placed| placed.len() > 1) else {
        return element("h3", key.as_str()) + group_table(groups);
    };
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let axis = rescale(key, &mut placed);
    let [from, to] = [placed[0].0, placed[placed.len() - 1].0];
    let span = [from - 0.03 * (to - from), to + 0.03 * (to - from)];
    let curve = |share: &dyn Fn(&Group) -> f64| {
        Curve::new(span, placed.iter().map(|(x, group)| [*x, 100.0 * share(group)]))
    };
    let rate = |pick: fn(Rate) -> f64| curve(&|group| group.pass_rate.map_or(f64::NAN, pick));

    let mut margin = Chart::new("Margin", ["", "%"], span).half_width();
    margin.band(
        "least to most",
        curve(&|group| group.margin_range[0]),
        curve(&|group| group.margin_range[1]),
    );
    margin.limit("limit", span, 0.0);
    margin.line("mean", Ink::First, curve(&|group| group.mean_margin));
    let mut passes = Chart::new("Pass rate", ["", "%"], span).half_width();
    passes.band("95% interval", rate(|rate| rate.interval[0]), rate(|rate| rate.interval[1]));
    passes.limit("all", span, 100.0);
    passes.line("passed", Ink::Good, rate(|rate| rate.value));
    element("h3", axis) + element("div.pair", margin.render() + passes.render())
}

/// Turns sorted values into numbers that suit an axis, and says what those are.
fn rescale(key: &str, placed: &mut [(f64, &Group)]) -> String {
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

fn group_table(groups: &[Group]) -> Html {
    let row = |group: &Group| {
        vec![
            element("code", group.label.as_str()),
            bar(group.pass_rate.map_or(0.0, |rate| rate.value)),
            group.pass_rate.map(|rate| rate.to_string()).unwrap_or_default().into(),
            group.runs.to_string().into(),
            percent(group.mean_margin).into(),
            percent(group.margin_range[0]).into(),
        ]
    };
    table(&["Value", "Pass rate", "#", "#Runs", "#Mean margin", "#Least margin"], groups.iter().map(row))
}
