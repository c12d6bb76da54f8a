//! What happened in a run, in words.

use super::Trace;
use super::trace::Happening;
use crate::report::{Html, element, table};
use crate::signals::Event;

pub fn list(trace: &Trace) -> Html {
    let happenings = trace.happenings.iter().map(|(clock_s, happening)| (*clock_s, describe(happening)));
    let notes = trace.notes.iter().map(|note| (note.clock_s, element("em", format!("note: {}", note.text))));
    let mut lines: Vec<_> = happenings.chain(notes).collect();
    lines.sort_by(|a, b| a.0.total_cmp(&b.0));
    let row = |(clock_s, words)| {
        vec![format!("{:.2} s", trace.timeline.time_s(clock_s)).replace('-', "−").into(), words]
    };
    let more = (trace.unlisted > 0)
        .then(|| vec![Html::default(), format!("and {} more, in the recording", trace.unlisted).into()]);
    table(&["#Time", "Event"], lines.into_iter().map(row).chain(more))
}

fn describe(happening: &Happening) -> Html {
    match happening {
        Happening::Event(
            event @ (Event::FaultRaised { .. } | Event::ArmRefused { .. } | Event::Stopped { level: false }),
        ) => element("strong.fault", event.to_string()),
        Happening::Event(event) => event.to_string().into(),
        Happening::Injection(injection) => {
            let place = injection.device.map(|device| format!(" on {device}")).unwrap_or_default();
            format!("injected {}{place}", injection.kind).into()
        }
        Happening::Mode(mode) => format!("mode: {mode}").into(),
        Happening::Dropped(count) => element("span.aborted", format!("{count} records dropped")),
    }
}
