//! The most recent events, kept for clients that connect later.

use std::collections::VecDeque;

use jiff::Timestamp;

use super::api::{LoggedEvent, timestamp};

const KEPT_EVENTS: usize = 500;
/// The events that are evicted first, because a bouncing floater produces hundreds of them.
const FREQUENT: [&str; 2] = ["tether_contact", "tether_slack"];

#[derive(Default)]
pub struct EventLog(VecDeque<LoggedEvent>);

impl EventLog {
    pub fn add(&mut self, event: &str, text: &str) {
        let (number, at) = (self.count() + 1, timestamp(Timestamp::now()));
        if self.0.len() == KEPT_EVENTS {
            let frequent = self.0.iter().position(|logged| FREQUENT.contains(&logged.event.as_str()));
            self.0.remove(frequent.unwrap_or(0));
        }
        self.0.push_back(LoggedEvent { number, at, event: event.to_owned(), text: text.to_owned() });
    }

    /// The number of events logged so far, including evicted ones.
    pub fn count(&self) -> u64 {
        self.0.back().map_or(0, |latest| latest.number)
    }

    pub fn events(&self) -> Vec<LoggedEvent> {
        self.0.iter().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_outlasts_a_bouncing_tether() {
        let mut log = EventLog::default();
        log.add("note", "new thread");
        (0..2 * KEPT_EVENTS).for_each(|_| log.add("tether_slack", ""));
        let events = log.events();
        assert_eq!((events.len(), events[0].text.as_str(), log.count()), (500, "new thread", 1001));
    }
}
