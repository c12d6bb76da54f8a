//! Every route of the API.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use super::catalogue::Catalogue;
use super::extract::Caller;
use super::{files, telemetry};
use crate::daemon::api::{
    Claim, ErrorCode, Frame, GainsChoice, NoteText, Nothing, PlantChoice, ScenarioChoice, Status, StoredRun,
    StoredRuns,
};
use crate::daemon::hub::Hub;

pub fn all() -> Router<Arc<Hub>> {
    let mut api = Catalogue::new();
    watching(&mut api);
    stopping(&mut api);
    driving(&mut api);
    sharing(&mut api);
    api.finish()
}

fn watching(api: &mut Catalogue) {
    let status = get(async |State(hub): State<Arc<Hub>>, _: Caller| Json(hub.status()));
    api.get::<Status>("/status", "Where the bench stands", status);

    let socket = api.get::<Frame>("/telemetry", "A WebSocket of frames", get(telemetry::upgrade));
    socket["parameters"] = json!([
        {"name": "client", "in": "query", "schema": {"type": "string"}},
        {"name": "rate_hz", "in": "query", "schema": {"type": "number", "minimum": 1, "maximum": 1000}},
    ]);
    socket["responses"]["101"] = json!({"description": "Each message is a frame, as under 200"});

    api.get::<StoredRuns>("/runs", "The newest runs", get(files::runs));
    api.get::<StoredRun>("/runs/{name}", "One run", get(files::run));
    let file = api.get::<()>("/runs/{name}/{file}", "One of a run's files", get(files::run_file));
    file["responses"]["200"]["content"] = json!({"*/*": {}});

    api.post(
        "/gains/preview",
        "Poles and margins of gains, without applying them",
        async |hub: Arc<Hub>, _, choice: GainsChoice| {
            hub.order(move |keeper, _| keeper.preview_gains(&choice)).await
        },
    );
}

fn stopping(api: &mut Catalogue) {
    api.stop("/stop", "Halt the spool, brake and level", |hub| {
        hub.stop();
        Ok(())
    });
    api.stop("/emergency-stop", "Halt every drive where it is, and latch a fault", |hub| {
        hub.emergency_stop();
        Ok(())
    });
    api.stop("/scenario/abort", "Stop the scenario", |hub| {
        let is_playing = hub.view().setup.scenario.is_some();
        is_playing.then(|| hub.stop()).ok_or_else(|| ErrorCode::Refused.because("no scenario is running"))
    });
    api.post("/level", "Stop, and bring the legs to level", async |hub: Arc<Hub>, _, Nothing {}| {
        hub.stop();
        hub.order(|keeper, _| keeper.level().map(|()| keeper.status())).await
    });
}

fn driving(api: &mut Catalogue) {
    api.order("/arm", "Arm, and start a recording", |keeper, Nothing {}, permit| keeper.arm(permit));
    api.order("/reset", "Clear the faults whose causes have gone", |keeper, Nothing {}, _| keeper.reset());
    api.order("/step", "Set a mode and its targets, or move the spool", |keeper, step, _| keeper.step(step));
    api.order("/gains", "Apply gains", |keeper, choice: GainsChoice, _| keeper.set_gains(&choice));
    api.order("/tare", "Take the load cell's reading as zero", |keeper, Nothing {}, _| keeper.tare());
    api.order("/scenario", "Start a scenario", |keeper, choice: ScenarioChoice, permit| {
        keeper.play(&choice, permit)
    });
    api.order("/inject", "Inflict a failure on the twin or the emulator", |keeper, failure, _| {
        keeper.inject(failure)
    });
    api.order("/plant", "Swap the plant", |keeper, PlantChoice { plant }, _| keeper.swap_plant(plant));
}

fn sharing(api: &mut Catalogue) {
    api.post("/note", "Write a note into the recording", async |hub: Arc<Hub>, _, NoteText { text }| {
        hub.order(|keeper, _| keeper.note(text).map(|()| keeper.status())).await
    });
    api.post(
        "/control",
        "Take control, or renew it",
        async |hub: Arc<Hub>, Caller(client), Claim { force }| {
            if hub.lease().take(&client, force, hub.clock.now_s())? {
                tracing::info!("{client} has control");
            }
            Ok(hub.status())
        },
    );
    api.post("/control/release", "Give control up", async |hub: Arc<Hub>, Caller(client), Nothing {}| {
        hub.lease().release(&client);
        hub.supervise_control();
        Ok(hub.status())
    });
}
