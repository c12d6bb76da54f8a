//! Passes what leaves the loop on to the view, the WebSockets, PlotJuggler and the log.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::api::{Frame, Ghost, Signals};
use super::hub::Hub;
use crate::session::runtime::{Consumer, Lap, Stopwatch};
use crate::signals::{Entry, Event, Load, Row, ShadowSample, Signal, SignalTable, Stamped, Tick};

const TIMING_INTERVAL_S: f64 = 0.2;
const TARE_WINDOW_S: f64 = 1.0;

/// For one session.
pub struct Watcher {
    hub: Arc<Hub>,
    signals: SignalTable,
    is_recorded: bool,
    stopwatch: Stopwatch,
    /// From the plant's clock to the daemon's.
    offset_s: f64,
    next_timing_s: f64,
}

impl Watcher {
    pub fn new(hub: Arc<Hub>, signals: SignalTable, is_recorded: bool) -> Self {
        Self {
            hub,
            signals,
            is_recorded,
            stopwatch: Stopwatch::default(),
            offset_s: f64::INFINITY,
            next_timing_s: 0.0,
        }
    }

    fn see_tick(&mut self, tick: &Tick, lap: Lap) {
        // The tick that came the quickest tells the offset best.
        self.offset_s = self.offset_s.min(self.hub.clock.now_s() - tick.clock_s);
        let clock_s = tick.clock_s + self.offset_s;
        self.stopwatch.record(tick, lap);
        let timing = (clock_s >= self.next_timing_s).then(|| {
            self.next_timing_s = clock_s + TIMING_INTERVAL_S;
            self.stopwatch.timing()
        });
        let shadow = ShadowSample::read(&self.signals, &tick.row);
        let mut row = tick.row;
        if !self.is_recorded {
            row[Signal::Time] = f64::NAN;
        }

        let mut view = self.hub.view();
        let clock_s = clock_s.max(view.clock_s);
        (view.tick, view.is_current) = (Tick { row, ..tick.clone() }, true);
        (view.clock_s, view.signals, view.timing) =
            (clock_s, self.signals.clone(), timing.unwrap_or(view.timing));
        view.loads_n.extend(tick.readings.loads.iter().filter_map(|sample| match sample.value {
            Load::TensionN(value) if value.is_finite() => Some(Stamped { at_s: clock_s, value }),
            _ => None,
        }));
        while view.loads_n.pop_front_if(|sample| sample.at_s < clock_s - TARE_WINDOW_S).is_some() {}
        drop(view);

        let (state, mode, shadow) = (tick.status.state, tick.status.mode, shadow.map(Ghost::from));
        self.hub.publish(&Frame::Sample {
            clock_s,
            state,
            mode,
            signals: &Signals(self.signals.clone(), row),
            shadow,
        });
        if let Some(socket) = &self.hub.plotjuggler {
            let _ = socket.send(datagram(clock_s, &self.signals, &row).as_bytes());
        }
    }

    fn see_event(&self, event: &Event) {
        match *event {
            Event::FaultRaised { fault, device, .. } => {
                let mut view = self.hub.view();
                // Also for a fault that no tick shows, because the loop broke down or never began.
                view.tick.status.faults.insert(fault);
                if let Some(device) = device {
                    view.culprits.retain(|(known, _)| *known != fault);
                    view.culprits.push((fault, device));
                }
            }
            Event::FaultCleared { fault } => self.hub.view().culprits.retain(|(known, _)| *known != fault),
            _ => {}
        }
        self.hub.announce(json!(event)["event"].as_str().unwrap_or_default(), &event.to_string());
    }
}

impl Consumer for Watcher {
    fn consume(&mut self, entry: &Entry, lap: Option<Lap>) {
        match entry {
            Entry::Tick(tick) => self.see_tick(tick, lap.unwrap_or_default()),
            Entry::Event { event, .. } => self.see_event(event),
            _ => {}
        }
    }
}

fn datagram(clock_s: f64, table: &SignalTable, row: &Row) -> String {
    let signals = table.iter().filter_map(|signal| Some((signal.to_string(), row.get(signal)?)));
    let fields = [("timestamp".to_owned(), clock_s)].into_iter().chain(signals);
    Value::from(fields.map(|(name, value)| (name, value.into())).collect::<Map<_, _>>()).to_string()
}
