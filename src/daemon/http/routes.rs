//! Every route of the API.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRef, FromRequestParts, State};
use axum::http::Method;
use axum::http::request::Parts;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::extract::{Body, Caller};
use super::router::Router;
use super::{files, telemetry};
use crate::daemon::api::{
    ApiError, CLIENT_HEADER, Claim, ErrorCode, GainsChoice, NoteText, Nothing, PlantChoice, Preview,
    ScenarioChoice, Status,
};
use crate::daemon::hub::Hub;
use crate::daemon::keeper::Keeper;
use crate::daemon::lease::ANONYMOUS;
use crate::daemon::runs::Runs;
use crate::session::runtime::Interrupts;

type Server = State<Arc<Hub>>;
type Answer<T = Status> = Result<Json<T>, ApiError>;

pub fn all() -> axum::Router<Arc<Hub>> {
    Router::new()
        .get("/status", "Where the bench stands", async |State(hub): Server, _: Caller| Json(hub.status()))
        .get("/telemetry", "A WebSocket, each of whose messages is a frame", telemetry::upgrade)
        .get("/runs", "The newest runs", files::runs)
        .get("/runs/{name}", "One run", files::run)
        .get("/runs/{name}/{file}", "One of a run's files", files::run_file)
        .post("/gains/preview", "Poles and margins of gains, without applying them", preview_gains)
        .post("/stop", "Halt the spool, brake and level", stop)
        .post("/emergency-stop", "Halt every drive where it is, and latch a fault", emergency_stop)
        .post("/scenario/abort", "Stop the scenario", abort)
        .post("/level", "Stop, and bring the legs to level", level)
        .command("/arm", "Arm, and start a recording", |keeper, Nothing {}, permit| keeper.arm(permit))
        .command("/reset", "Clear the faults whose causes have gone", |keeper, Nothing {}, _| keeper.reset())
        .command("/step", "Set a mode and its targets, or move the spool", |keeper, step, _| {
            keeper.step(step)
        })
        .command("/gains", "Apply gains", |keeper, choice: GainsChoice, _| keeper.set_gains(&choice))
        .command("/tare", "Take the load cell's reading as zero", |keeper, Nothing {}, _| keeper.tare())
        .command("/scenario", "Start a scenario", |keeper, choice: ScenarioChoice, permit| {
            keeper.play(&choice, permit)
        })
        .command("/inject", "Inflict a failure on the twin or the emulator", |keeper, failure, _| {
            keeper.inject(failure)
        })
        .command("/plant", "Swap the plant", |keeper, PlantChoice { plant }, _| keeper.swap_plant(plant))
        .post("/note", "Write a note into the recording", note)
        .post("/control", "Take control, or renew it", take_control)
        .post("/control/release", "Give control up", release_control)
        .finish()
}

// The three stops read no header and no body, so that nothing in those can fail them. Each acts before its
// first `await`, so that it acts even if its client has gone.

async fn stop(State(hub): Server) -> Answer {
    hub.stop();
    hub.await_next_cycle().await;
    Ok(Json(hub.status()))
}

async fn emergency_stop(hub: Server) -> Answer {
    hub.emergency_stop();
    stop(hub).await
}

async fn abort(hub: Server) -> Answer {
    if hub.view().setup.scenario.is_none() {
        return Err(ErrorCode::Refused.because("no scenario is running"));
    }
    stop(hub).await
}

async fn level(State(hub): Server, _: Caller, _: Body<Nothing>) -> Answer {
    hub.stop();
    hub.order(|keeper, _| keeper.level().map(|()| keeper.status())).await.map(Json)
}

async fn preview_gains(State(hub): Server, _: Caller, Body(choice): Body<GainsChoice>) -> Answer<Preview> {
    hub.order(move |keeper, _| keeper.preview_gains(&choice)).await.map(Json)
}

async fn note(State(hub): Server, _: Caller, Body(note): Body<NoteText>) -> Answer {
    hub.order(|keeper, _| keeper.note(note.text).map(|()| keeper.status())).await.map(Json)
}

async fn take_control(State(hub): Server, Caller(client): Caller, Body(claim): Body<Claim>) -> Answer {
    if hub.lease().take(&client, claim.force, hub.clock.now_s())? {
        tracing::info!("{client} has control");
    }
    Ok(Json(hub.status()))
}

async fn release_control(State(hub): Server, Caller(client): Caller, _: Body<Nothing>) -> Answer {
    hub.lease().release(&client);
    hub.supervise_control();
    Ok(Json(hub.status()))
}

impl Router<Arc<Hub>> {
    /// A `POST` that needs control, and that the keeper carries out.
    fn command<B: JsonSchema + DeserializeOwned + Send + 'static>(
        self,
        path: &'static str,
        summary: &str,
        work: fn(&mut Keeper, B, Interrupts) -> Result<(), ApiError>,
    ) -> Self {
        let handler = move |State(hub): Server, Caller(client): Caller, Body(body): Body<B>| async move {
            let is_new = hub.lease().take(&client, false, hub.clock.now_s())?;
            let result =
                hub.order(move |keeper, permit| work(keeper, body, permit).map(|()| keeper.status())).await;
            match &result {
                Ok(_) => tracing::info!(client, "{path}"),
                Err(error) => tracing::info!(client, "{path} is refused: {error}"),
            }
            match result {
                Err(_) if is_new => hub.lease().release(&client),
                _ => hub.lease().renew(&client, hub.clock.now_s()),
            }
            result.map(Json)
        };
        self.post(path, &format!("{summary}. Needs control"), handler)
    }
}

/// A request from the client in control renews its lease.
impl FromRequestParts<Arc<Hub>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, ApiError> {
        let caller = Self::named(parts.headers.get(CLIENT_HEADER).map(|name| name.to_str().unwrap_or("")))?;
        if caller.0 != ANONYMOUS || parts.method == Method::POST {
            hub.lease().renew(&caller.0, hub.clock.now_s());
        }
        Ok(caller)
    }
}

impl FromRef<Arc<Hub>> for Runs {
    fn from_ref(hub: &Arc<Hub>) -> Self {
        hub.runs.clone()
    }
}
