//! Starts a law for a run, and ends it afterwards.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use super::channels::{Relay, SharedConversation, Waiting};
use super::conversation::{Conversation, Patience};
use super::error::{LawError, StartError};
use super::peer::Peer;
use super::program::Program;
use super::protocol::{Codec, Hello, VERSION};
use super::transport::Transport;
use crate::plants::hardware::locked;
use crate::session::runtime::{Interrupts, LawChannel, LawPort, StopCount};
use crate::settings::{Loaded, Settings};
use crate::signals::{LinkStatus, Signal, SignalError, SignalTable, logged_signal};

/// The bench's sections that are left out of the hello. `twin` would reveal the true parameters.
const HIDDEN_SECTIONS: [&str; 3] = ["twin", "drives", "controller"];

/// The run that a law is started for.
pub struct LawRun<'a> {
    /// The settings that give the bench and the law's timing. They never give the program, since they may
    /// come from a recording.
    pub settings: &'a Settings,
    pub seed: u64,
    pub has_spool: bool,
    pub is_real_time: bool,
    pub interrupts: &'a Interrupts,
    pub stops_seen: StopCount,
}

impl LawRun<'_> {
    fn hello(&self) -> Hello {
        let Settings { scenario, bench } = self.settings;
        let (mut shown, rate_hz) = (json!(bench), bench.timing.rate_hz);
        if let Some(sections) = shown.as_object_mut() {
            sections.retain(|name, _| !HIDDEN_SECTIONS.contains(&name.as_str()));
        }
        Hello {
            protocol: VERSION,
            period_s: bench.controller.period_s(rate_hz),
            delay_s: bench.controller.delay_cycles(rate_hz) / rate_hz,
            duration_s: scenario.duration_s,
            seed: self.seed,
            needs: self.settings.logged_values_read(),
            bench: shown,
        }
    }
}

/// The session's handle to a running law. Dropping it ends the law.
pub struct LawLink {
    name: String,
    conversation: SharedConversation,
    relay: Option<Relay>,
}

impl LawLink {
    /// Starts the law that `source` names, exchanges the hello, and adds the law's signals to `table`.
    /// A program does not outlive the calling thread.
    pub fn start(
        source: &Loaded,
        run: &LawRun,
        table: &mut SignalTable,
    ) -> Result<(Self, LawPort), StartError> {
        let name = source.settings.bench.controller.name().unwrap_or_default();
        let mut link = Self { name, conversation: Arc::new(Mutex::new(None)), relay: None };
        match link.connect(source, run, table) {
            Ok(port) => Ok((link, port)),
            Err(cause) => {
                let exit_report = locked(&link.conversation).as_mut().map(|open| open.transport.close(true));
                let (name, exit_report) = (link.name.clone(), exit_report.unwrap_or_default());
                Err(StartError { name, cause: Box::new(cause), exit_report })
            }
        }
    }

    fn connect(
        &mut self,
        source: &Loaded,
        run: &LawRun,
        table: &mut SignalTable,
    ) -> Result<LawPort, LawError> {
        let (named, bench) = (&source.settings.bench.controller, &run.settings.bench);
        let transport: Box<dyn Transport> = match &named.command {
            Some(words) => {
                Box::new(Program::start(words, source.controller_folder()).map_err(LawError::Spawn)?)
            }
            None => Box::new(Peer::open(named)?),
        };
        let codec = Codec::new(
            named.format,
            named.log.clone().unwrap_or_default(),
            bench.floater.thrusters.is_some(),
        );
        let patience = Patience {
            timeout_s: named.timeout_s,
            interrupts: run.interrupts.clone(),
            stops_seen: run.stops_seen,
        };
        let signals = greet(
            locked(&self.conversation).insert(Conversation::new(transport, codec, run.has_spool)),
            &run.hello(),
            &patience,
            table,
        )?;
        let conversation = self.conversation.clone();
        let channel: Box<dyn LawChannel> = if run.is_real_time {
            let lost_after = Duration::from_secs_f64(bench.controller.deadline_s / 2.0);
            let (relay, channel) = Relay::start(conversation, lost_after)?;
            self.relay = Some(relay);
            Box::new(channel)
        } else {
            Box::new(Waiting { conversation, patience })
        };
        let rate_hz = bench.timing.rate_hz;
        Ok(LawPort::new(channel, bench.controller.delay_cycles(rate_hz), rate_hz, signals))
    }

    /// Ends the law. Returns warnings for its author.
    pub fn close(&mut self) -> Vec<String> {
        self.relay = None;
        let Some(mut conversation) = locked(&self.conversation).take() else { return Vec::new() };
        let error = conversation.error.take().filter(|error| !matches!(error, LawError::Interrupted));
        let (exit_report, ignored) =
            (conversation.transport.close(error.is_some()), conversation.report.ignored);
        let remarks = [
            error.map(|error| format!("{error}{exit_report}")),
            conversation.codec.unnamed.map(|name| {
                format!(
                    "logged {name:?}, which was not recorded; name it under \"log\" in the reply to the hello"
                )
            }),
            (ignored > 0).then(|| {
                format!("had messages with an old `seq` or from another address: {ignored} ignored")
            }),
        ];
        remarks
            .into_iter()
            .flatten()
            .map(|remark| format!("the controller `{}` {remark}", self.name))
            .collect()
    }
}

impl Drop for LawLink {
    fn drop(&mut self) {
        self.close();
    }
}

/// Exchanges the hello and adds the signals to `table`. Returns the link's signals, and then the law's.
fn greet(
    conversation: &mut Conversation,
    hello: &Hello,
    patience: &Patience,
    table: &mut SignalTable,
) -> Result<Vec<Signal>, LawError> {
    conversation.greet(hello, patience)?;
    let logged = &conversation.codec.logged;
    if let Some(missing) = hello.needs.iter().find(|name| !logged.contains(name)) {
        return Err(LawError::NotLogged(missing.clone()));
    }
    let mut signals = LinkStatus::add_signals(table)?.to_vec();
    for name in logged {
        let signal = logged_signal(table, name)?;
        if signals.contains(&signal) {
            return Err(SignalError::Taken(signal.into()).into());
        }
        signals.push(signal);
    }
    conversation.transport.note_started();
    Ok(signals)
}
