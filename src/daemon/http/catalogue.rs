//! Adds each route to the router and to the OpenAPI description in one step, so that they cannot part.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::extract::{Body, Caller};
use crate::daemon::api::{ApiError, CLIENT_HEADER, ErrorBody, Nothing, PREFIX, Status};
use crate::daemon::hub::Hub;
use crate::daemon::keeper::Keeper;
use crate::session::runtime::Interrupts;

pub struct Catalogue {
    router: Router<Arc<Hub>>,
    paths: Map<String, Value>,
    schemas: SchemaGenerator,
}

impl Catalogue {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { router: Router::new(), paths: Map::new(), schemas: settings.into_generator() }
    }

    /// A `GET` that answers with a `T`.
    pub fn get<T: JsonSchema>(
        &mut self,
        path: &str,
        summary: &str,
        handler: MethodRouter<Arc<Hub>>,
    ) -> &mut Value {
        let answer = self.content::<T>();
        self.add("get", path, summary, answer, handler)
    }

    /// A `POST` of a `B`, which anyone may send.
    pub fn post<B, T, F>(
        &mut self,
        path: &str,
        summary: &str,
        handler: impl Fn(Arc<Hub>, Caller, B) -> F + Clone + Send + Sync + 'static,
    ) where
        B: JsonSchema + DeserializeOwned + Send + 'static,
        T: JsonSchema + Serialize,
        F: Future<Output = Result<T, ApiError>> + Send,
    {
        let (body, answer) = (self.content::<B>(), self.content::<T>());
        let handler = post(async move |State(hub), caller: Caller, Body(body): Body<B>| {
            handler(hub, caller, body).await.map(Json)
        });
        let operation = self.add("post", path, summary, answer, handler);
        if B::schema_id() != Nothing::schema_id() {
            operation["requestBody"] = json!({"content": body});
        }
    }

    /// A `POST` that stops the bench. Its headers and body are not read, so that nothing in them can fail it.
    pub fn stop(&mut self, path: &str, summary: &str, stop: fn(&Hub) -> Result<(), ApiError>) {
        let answer = self.content::<Status>();
        let handler = post(async move |State(hub): State<Arc<Hub>>| {
            stop(&hub)?;
            hub.await_next_cycle().await;
            Ok::<_, ApiError>(Json(hub.status()))
        });
        self.add("post", path, summary, answer, handler);
    }

    /// A `POST` that needs control, and that the keeper carries out.
    pub fn order<B>(
        &mut self,
        path: &str,
        summary: &str,
        work: fn(&mut Keeper, B, Interrupts) -> Result<(), ApiError>,
    ) where
        B: JsonSchema + DeserializeOwned + Send + 'static,
    {
        let name = path.to_owned();
        self.post(path, &format!("{summary}. Needs control"), move |hub, Caller(client), body: B| {
            let name = name.clone();
            async move {
                let is_new = hub.lease().take(&client, false, hub.clock.now_s())?;
                let result = hub
                    .order(move |keeper, permit| work(keeper, body, permit).map(|()| keeper.status()))
                    .await;
                match &result {
                    Ok(_) => tracing::info!(client, "{name}"),
                    Err(error) => tracing::info!(client, "{name} is refused: {error}"),
                }
                match result {
                    Err(_) if is_new => hub.lease().release(&client),
                    _ => hub.lease().renew(&client, hub.clock.now_s()),
                }
                result
            }
        });
    }

    /// Adds the route of the description itself.
    pub fn finish(mut self) -> Router<Arc<Hub>> {
        const PATH: &str = "/openapi.json";
        self.get::<Map<String, Value>>(PATH, "This description", MethodRouter::new());
        let description = Json(json!({
            "openapi": "3.1.0",
            "info": {"title": "tiptilt", "version": env!("CARGO_PKG_VERSION")},
            "security": [{}, {"token": []}],
            "paths": self.paths,
            "components": {
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
                "schemas": self.schemas.take_definitions(true),
            },
        }));
        self.router.route(&format!("{PREFIX}{PATH}"), get(async move || description))
    }

    fn content<T: JsonSchema>(&mut self) -> Value {
        json!({"application/json": {"schema": self.schemas.subschema_for::<T>()}})
    }

    fn add(
        &mut self,
        method: &str,
        path: &str,
        summary: &str,
        answer: Value,
        handler: MethodRouter<Arc<Hub>>,
    ) -> &mut Value {
        let parameter = |name: &str, place: &str| json!({"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}});
        let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let parameters: Vec<_> =
            names.map(|name| parameter(name, "path")).chain([parameter(CLIENT_HEADER, "header")]).collect();
        let words: Vec<_> =
            path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let operation = json!({
            "operationId": words.join("_"),
            "summary": summary,
            "parameters": parameters,
            "responses": {
                "200": {"description": "Done", "content": answer},
                "default": {"description": "Refused", "content": self.content::<ErrorBody>()},
            },
        });
        let path = format!("{PREFIX}{path}");
        self.router = std::mem::take(&mut self.router).route(&path, handler);
        &mut self.paths.entry(path).or_insert(json!({method: operation}))[method]
    }
}
