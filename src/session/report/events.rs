//! The report's tables of events and notes.

use maud::{Markup, html};

use super::trace::{ListedEvent, Trace};
use crate::report::table;
use crate::signals::Event;

pub fn list(trace: &Trace) -> Markup {
    let rows = html! {
        @for (clock_s, event) in &trace.events { tr { (time(trace, *clock_s)) td { (describe(event)) } } }
        @if trace.unlisted > 0 { tr { td {} td { "and " (trace.unlisted) " more, in the recording" } } }
    };
    table(html! { th.number { "Time" } th { "Event" } }, rows)
}

/// Every note, in full.
pub fn notes(trace: &Trace) -> Markup {
    let rows =
        html! { @for note in &trace.notes { tr { (time(trace, note.clock_s)) td.note { (note.text) } } } };
    table(html! { th.number { "Time" } th { "Note" } }, rows)
}

fn time(trace: &Trace, clock_s: f64) -> Markup {
    html! { td.number { (format!("{:.2} s", trace.run_clock.time_s(clock_s)).replace('-', "−")) } }
}

fn describe(event: &ListedEvent) -> Markup {
    html! {
        @match event {
            ListedEvent::Event(
                event @ (Event::FaultRaised { .. } | Event::ArmRefused { .. } | Event::ReleaseMissed { .. } | Event::Stopped { level: false }),
            ) => { strong.fault { (event) } }
            ListedEvent::Event(event) => { (event) }
            ListedEvent::Injection(injection) => {
                "injected " (injection.kind) @if let Some(device) = injection.device { " on " (device) }
            }
            ListedEvent::Mode(mode) => { "mode: " (mode) }
            ListedEvent::Dropped(count) => { span.aborted { (count) " records dropped" } }
        }
    }
}
