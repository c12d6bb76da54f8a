//! What happened in a run, in words.

use maud::{Markup, html};

use super::trace::{ListedEvent, Trace};
use crate::report::table;
use crate::signals::Event;

pub fn list(trace: &Trace) -> Markup {
    let events = trace.events.iter().map(|(clock_s, event)| (*clock_s, describe(event)));
    let notes = trace.notes.iter().map(|note| (note.clock_s, html! { em { "note: " (note.text) } }));
    let mut lines: Vec<_> = events.chain(notes).collect();
    lines.sort_by(|a, b| a.0.total_cmp(&b.0));
    let rows = html! {
        @for (clock_s, words) in lines {
            tr {
                td.number { (format!("{:.2} s", trace.run_clock.time_s(clock_s)).replace('-', "−")) }
                td { (words) }
            }
        }
        @if trace.unlisted > 0 { tr { td {} td { "and " (trace.unlisted) " more, in the recording" } } }
    };
    table(html! { th.number { "Time" } th { "Event" } }, rows)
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
