//! Every route of the API.

use std::sync::Arc;

use aide::OperationInput;
use axum::Json;
use axum::extract::{FromRef, FromRequestParts, State};
use axum::http::Method;
use axum::http::request::Parts;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::extract::{Body, Caller};
use super::router::Router;
use super::socket::SharedSocket;
use super::{files, telemetry};
use crate::daemon::api::{
    ApiError, CLIENT_HEADER, Capabilities, Claim, ErrorCode, GainsChoice, LoggedEvents, NoteText, Nothing,
    PlantChoice, Preview,
};
use crate::daemon::runs::Runs;
use crate::daemon::state::ServerState;
use crate::daemon::supervisor::{ANONYMOUS, Answer, Command, Input, Job};
use crate::session::runtime::StopCount;

type Server = State<Arc<ServerState>>;
type Reply<T> = Result<Json<T>, ApiError>;

pub fn all() -> axum::Router<Arc<ServerState>> {
    Router::new()
        .get("/status", "Where the bench stands", async |State(server): Server, _: Sender| {
            Json(server.status())
        })
        .get("/telemetry", "A WebSocket, each of whose messages is a frame", telemetry::upgrade)
        .get("/capabilities", "Limits, kinds of failure, and signals", async |State(server): Server| {
            Json(Capabilities::with(&server.broadcaster.latest().signals))
        })
        .get("/log", "The latest events", async |State(server): Server| {
            Json(LoggedEvents { events: server.broadcaster.log().events() })
        })
        .get("/runs", "The newest runs", files::runs)
        .get("/runs/{name}", "One run", files::run)
        .get("/runs/{name}/{file}", "One of a run's files", files::run_file)
        .post("/recover", "Give a cut run its summary and report", files::recover)
        .post("/compare", "Compare two runs, or one with its twin", files::compare)
        .post("/gains/preview", "Poles and margins of gains, without applying them", preview_gains)
        .stop("/stop", "Halt the spool, brake and level", || Command::Stop)
        .stop("/emergency-stop", "Halt every drive where it is, and latch a fault", || Command::EmergencyStop)
        .stop("/scenario/abort", "Stop the scenario", || Command::AbortScenario)
        .job("/level", "Stop, and bring the legs to level", |Nothing {}| Job::Level)
        .job("/arm", "Arm, and start a recording. Needs control", |Nothing {}| Job::Arm)
        .job("/reset", "Clear the faults whose causes have gone. Needs control", |Nothing {}| Job::Reset)
        .job("/step", "Set a mode and its targets, or move the spool. Needs control", |step| {
            Job::Step(Box::new(step))
        })
        .job("/gains", "Apply gains. Needs control", Job::SetGains)
        .job("/tare", "Take the load cell's reading as zero. Needs control", |Nothing {}| Job::Tare)
        .job("/scenario", "Start a scenario. Needs control", Job::Scenario)
        .job("/inject", "Inject a failure into the twin or the emulator. Needs control", Job::Inject)
        .job("/inject/end", "End injected failures. Needs control", Job::EndInjections)
        .job("/plant", "Swap the plant. Needs control", |PlantChoice { plant }| Job::SwapPlant(plant))
        .job("/note", "Write a note into the recording", |NoteText { text }| Job::Note(text))
        .command("/control", "Take control, or renew it", |Claim { force }| Command::TakeControl { force })
        .command("/control/release", "Give control up", |Nothing {}| Command::ReleaseControl)
        .finish()
}

async fn preview_gains(
    State(server): Server,
    sender: Sender,
    Body(choice): Body<GainsChoice>,
) -> Reply<Preview> {
    match server.send(sender.client, sender.stops_seen, Command::Job(Job::PreviewGains(choice))).await? {
        Answer::Preview(preview) => Ok(Json(*preview)),
        Answer::Status => Err(ErrorCode::Unavailable.because("there is no preview")),
    }
}

impl Router<Arc<ServerState>> {
    /// Adds a stop route. It reads no header and no body, so that errors in them cannot reject a stop. It
    /// acts before its first `await`, so that it takes effect even if its client has gone.
    fn stop(self, path: &str, summary: &str, command: fn() -> Command) -> Self {
        self.post(path, summary, move |State(server): Server| async move {
            let sent = server.send(ANONYMOUS.into(), StopCount::default(), command()).await;
            sent.map(|_| Json(server.status()))
        })
    }

    fn job<B: JsonSchema + DeserializeOwned + Send + 'static>(
        self,
        path: &'static str,
        summary: &str,
        job: fn(B) -> Job,
    ) -> Self {
        self.command(path, summary, move |body| Command::Job(job(body)))
    }

    fn command<B: JsonSchema + DeserializeOwned + Send + 'static>(
        self,
        path: &'static str,
        summary: &str,
        command: impl Fn(B) -> Command + Copy + Send + Sync + 'static,
    ) -> Self {
        self.post(
            path,
            summary,
            move |State(server): Server, sender: Sender, Body(body): Body<B>| async move {
                let Sender { client, stops_seen, socket } = sender;
                let command = command(body);
                let is_routine =
                    matches!(command, Command::TakeControl { force: false } | Command::ReleaseControl);
                // A daemon that was frozen must not arm for a client that has since disconnected.
                let is_abandoned = matches!(&command, Command::Job(job) if job.needs_control())
                    && socket.is_some_and(|socket| socket.has_client_left());
                let result = match is_abandoned {
                    true => Err(ApiError::abandoned()),
                    false => server.send(client.clone(), stops_seen, command).await,
                };
                match &result {
                    _ if is_routine => {}
                    Ok(_) => tracing::info!(client, "{path}"),
                    Err(error) => tracing::info!(client, "{path} is refused: {error}"),
                }
                result.map(|_| Json(server.status()))
            },
        )
    }
}

/// A request's client, and the stop count before the request's body arrived.
struct Sender {
    client: String,
    stops_seen: StopCount,
    socket: Option<SharedSocket>,
}

impl OperationInput for Sender {}

impl FromRequestParts<Arc<ServerState>> for Sender {
    type Rejection = ApiError;

    /// Identifies the client, and renews its lease if it has control.
    async fn from_request_parts(parts: &mut Parts, server: &Arc<ServerState>) -> Result<Self, ApiError> {
        let stops_seen = server.interrupts.stops();
        let Caller(client) =
            Caller::named(parts.headers.get(CLIENT_HEADER).map(|name| name.to_str().unwrap_or("")))?;
        if client != ANONYMOUS || parts.method == Method::POST {
            server.tell(Some(Input::Heard { client: client.clone() }));
        }
        Ok(Self { client, stops_seen, socket: parts.extensions.get().cloned() })
    }
}

impl FromRef<Arc<ServerState>> for Runs {
    fn from_ref(server: &Arc<ServerState>) -> Self {
        server.runs.clone()
    }
}
