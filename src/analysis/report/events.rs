//! What happened in a run, in words.

use crate::analysis::Trace;
use crate::analysis::number::quantity;
use crate::analysis::page::{Html, element, table};
use crate::analysis::trace::Happening;
use crate::signals::{Device, Event};

pub fn list(trace: &Trace) -> Html {
    let happenings = trace.happenings.iter().map(|(clock_s, happening)| (*clock_s, describe(happening)));
    let notes = trace.notes.iter().map(|note| (note.clock_s, element("em", format!("Note: {}", note.text))));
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
        Happening::Event(event) => describe_event(*event),
        Happening::Injection(injection) => {
            format!("Injected {}{}", injection.kind, on(injection.device)).into()
        }
        Happening::Mode(mode) => format!("Mode {mode}").into(),
        Happening::Dropped(count) => element("span.aborted", format!("{count} records dropped")),
    }
}

fn describe_event(event: Event) -> Html {
    let alarming = |words: String| element("strong.fault", words);
    match event {
        Event::StateChanged { from, to } => format!("State {from} → {to}").into(),
        Event::FaultRaised { fault, device, .. } => alarming(format!("Fault {fault}{}", on(device))),
        Event::FaultCleared { fault } => format!("Fault {fault} cleared").into(),
        Event::ArmRefused { blocker } => alarming(format!("Arming refused: {blocker}")),
        Event::RequestIgnored => "A request was ignored".into(),
        Event::TetherContact => "The tether came taut".into(),
        Event::TetherSlack => "The tether went slack".into(),
        Event::OrbitReleased => "Released into orbit".into(),
        Event::SpoolArrived { length_m } => {
            format!("The spool arrived at {}", quantity(length_m, "m")).into()
        }
        Event::BrakeTimedOut { speed_m_s } => {
            format!("Braking ran out of time, with the floater at {}", quantity(speed_m_s, "m/s")).into()
        }
        Event::Stopped { level: true } => "Stopped, with the table level".into(),
        Event::Stopped { level: false } => alarming("Stopped, but a leg did not confirm level".into()),
    }
}

fn on(device: Option<Device>) -> String {
    device.map(|device| format!(" on {device}")).unwrap_or_default()
}
