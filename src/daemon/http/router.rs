//! Adds each route to the server and to the OpenAPI description in one step, so that the two cannot diverge.

use std::sync::Arc;

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use aide::openapi::{OpenApi, SecurityScheme};
use aide::operation::{OperationHandler, ParamLocation, add_parameters, parameters_from_schema};
use aide::transform::TransformOperation;
use aide::{OperationInput, OperationOutput};
use axum::handler::Handler;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::generate::SchemaSettings;
use schemars::json_schema;
use serde_json::Value;

use crate::daemon::api::{ApiError, CLIENT_HEADER, ErrorBody, PREFIX};

/// The API's routes. A handler's types define its parameters, request body and response.
pub struct Router<S>(ApiRouter<S>);

impl<S: Clone + Send + Sync + 'static> Router<S> {
    pub fn new() -> Self {
        // OpenAPI 3.1 is built on this draft, and aide's default is an older one.
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        aide::generate::in_context(|context| context.schema = settings.into_generator());
        Self(ApiRouter::new())
    }

    pub fn get<I: OperationInput, O: OperationOutput, T: 'static>(
        self,
        path: &str,
        summary: &str,
        handler: impl Handler<T, S> + OperationHandler<I, O>,
    ) -> Self {
        let route = get_with(handler, |operation| describe(operation, path, summary));
        Self(self.0.api_route(&format!("{PREFIX}{path}"), route))
    }

    pub fn post<I: OperationInput, O: OperationOutput, T: 'static>(
        self,
        path: &str,
        summary: &str,
        handler: impl Handler<T, S> + OperationHandler<I, O>,
    ) -> Self {
        let route = post_with(handler, |operation| describe(operation, path, summary));
        Self(self.0.api_route(&format!("{PREFIX}{path}"), route))
    }

    /// Finishes the router, and adds the route that serves the OpenAPI description.
    pub fn finish(self) -> axum::Router<S> {
        let serve = async |Extension(description): Extension<Arc<Value>>| {
            Json(description.as_object().cloned().unwrap_or_default())
        };
        let token = SecurityScheme::Http {
            scheme: "bearer".into(),
            bearer_format: None,
            description: None,
            extensions: Default::default(),
        };
        // The empty requirement makes the token optional.
        let mut description = OpenApi { security: vec![Default::default()], ..OpenApi::default() };
        let router = self.get("/openapi.json", "This description", serve).0;
        let router = router.finish_api_with(&mut description, |api| {
            let api = api.title("tiptilt").version(env!("CARGO_PKG_VERSION"));
            api.security_scheme("token", token).security_requirement("token")
        });
        router.layer(Extension(Arc::new(serde_json::json!(description))))
    }
}

fn describe<'a>(mut operation: TransformOperation<'a>, path: &str, summary: &str) -> TransformOperation<'a> {
    aide::generate::in_context(|context| {
        let headers = json_schema!({"properties": {CLIENT_HEADER: {"type": "string"}}});
        let parameters = parameters_from_schema(context, headers, ParamLocation::Header);
        add_parameters(context, operation.inner_mut(), parameters);
    });
    let words: Vec<_> = path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let operation = operation.id(&words.join("_")).summary(summary);
    operation.default_response_with::<Json<ErrorBody>, _>(|response| response.description("Refused"))
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.code.http_status()).unwrap_or(StatusCode::BAD_REQUEST);
        (status, Json(ErrorBody { error: self })).into_response()
    }
}

impl OperationOutput for ApiError {
    type Inner = ErrorBody;
}
