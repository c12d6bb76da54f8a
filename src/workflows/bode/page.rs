//! The plots of a frequency response.

use maud::{Markup, html};

use super::response::{AxisResponse, Bode, GOOD_COHERENCE};
use crate::report::{Chart, Curve, LineStyle, Page, section, table};
use crate::signals::Outcome;

pub fn page(bode: &Bode, title: &str) -> String {
    let content = html! {
        (section("Margins", html! {
            p.soft { "Of the position loop, with each axis's measured response in place of the model." }
            (cells(&bode.margin_rows()))
        }))
        @for (name, axis) in bode.axes() {
            (section(name, html! { (charts(axis)) (cells(&axis.rows("Frequency"))) }))
        }
    };
    let message = format!(
        "From the commanded acceleration to the floater's, as the camera reports it. The model includes {:.0} ms of delay.",
        bode.model_delay_s * 1e3
    );
    let outcome = if bode.is_reliable() { Outcome::Pass } else { Outcome::Fail };
    let subject = format!("coherence on the {}", bode.plant);
    Page { kind: "frequency response", title, outcome, subject: &subject, message: &message }.render(content)
}

fn charts(axis: &AxisResponse) -> Markup {
    let span_hz = [0.0, 1.05 * axis.frequency_hz.last().unwrap_or(&1.0)];
    let decibels = |gains: &[f64]| Vec::from_iter(gains.iter().map(|gain| 20.0 * gain.log10()));
    let chart = |title: &str, unit: &str, measured: &[f64], model: &[f64]| {
        let mut chart = Chart::new(title, ["Hz", unit], span_hz).half_width();
        let points = |values: &[f64]| {
            Vec::from_iter(axis.frequency_hz.iter().zip(values).map(|(hz, value)| [*hz, *value]))
        };
        chart.line("model", LineStyle::SecondDashed, Curve::new(span_hz, points(model)));
        chart.line("measured", LineStyle::First, Curve::new(span_hz, points(measured)));
        points(measured)
            .into_iter()
            .for_each(|[hz, value]| chart.mark(hz, Some(value), LineStyle::First, ""));
        chart
    };
    let mut coherence = chart("Coherence", "", &axis.coherence, &[]);
    coherence.limit("reliable above", span_hz, GOOD_COHERENCE);
    html! {
        div.pair {
            (chart("Gain", "dB", &decibels(&axis.gain), &decibels(&axis.model_gain)))
            (chart("Phase", "°", &axis.phase_deg, &axis.model_phase_deg))
            (chart("Gain into the other axis", "", &axis.cross_gain, &axis.model_cross_gain))
            (coherence)
        }
    }
}

/// A table whose first row holds the headings.
fn cells(rows: &[Vec<String>]) -> Markup {
    table(
        html! { @for (column, cell) in rows.iter().take(1).flatten().enumerate() { th.number[column > 0] { (cell) } } },
        html! {
            @for row in rows.iter().skip(1) {
                tr { @for (column, cell) in row.iter().enumerate() { td.number[column > 0] { (cell) } } }
            }
        },
    )
}
