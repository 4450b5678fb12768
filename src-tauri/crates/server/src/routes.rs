//! The HTTP routes. None of them reaches the owner's calls.

use axum::{
    Extension, Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State, rejection::BytesRejection},
    http::StatusCode,
    middleware,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use belay_engine::{
    Client, Engine, Result,
    tools::{self, Arguments, Stop},
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    cancel::{WriteCalls, hear_cancellations},
    guard,
    http::{LARGEST_REQUEST, blocking, refusal},
    mcp,
};

pub fn router(engine: Engine, stopping: CancellationToken) -> Router {
    let writes = WriteCalls::default();
    Router::new()
        .route_service("/mcp", mcp::service(engine.clone(), writes.clone(), stopping))
        .route_layer(middleware::from_fn_with_state(writes, hear_cancellations))
        .route("/api/session/start", post(start_session))
        .route("/api/session/end", post(end_session))
        .route_layer(middleware::from_fn_with_state(engine.clone(), guard::authenticated))
        .route("/api/health", get(health))
        .fallback(async || refusal(StatusCode::NOT_FOUND, "there is no such route; MCP is served at /mcp"))
        .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
        .layer(middleware::from_fn(guard::local_only))
        .with_state(engine)
}

async fn health() -> Json<Value> {
    Json(json!({ "status": "ok", "name": "belay", "version": env!("CARGO_PKG_VERSION") }))
}

type Body = Result<Bytes, BytesRejection>;

async fn start_session(State(engine): State<Engine>, Extension(client): Extension<Client>, body: Body) -> Response {
    // `aiTool` is not taken: the token says who the client is.
    session_route(engine, client, "start_session", &[("repoPath", "repo"), ("description", "description")], body).await
}

async fn end_session(State(engine): State<Engine>, Extension(client): Extension<Client>, body: Body) -> Response {
    session_route(engine, client, "end_session", &[("sessionId", "sessionId"), ("commitHash", "commitHash")], body)
        .await
}

/// ShadowGit's routes are its session tools under other names. Of the `fields`, the first is required.
async fn session_route(engine: Engine, client: Client, tool: &str, fields: &[(&str, &str)], body: Body) -> Response {
    let given = match body.map(|bytes| serde_json::from_slice::<Arguments>(&bytes)) {
        Ok(Ok(given)) if given.contains_key(fields[0].0) => given,
        Ok(Ok(_)) => return refusal(StatusCode::BAD_REQUEST, format!("the field `{}` is missing", fields[0].0)),
        Ok(Err(cause)) => return refusal(StatusCode::BAD_REQUEST, format!("the body is not a JSON object: {cause}")),
        Err(cause) => return refusal(cause.status(), format!("{cause}; a request may have {LARGEST_REQUEST} bytes")),
    };
    let argument = |(field, name): &(&str, &str)| ((*name).to_owned(), given.get(*field).cloned().unwrap_or("".into()));
    let (tool, arguments) =
        (tools::named(tool).expect("the session tools exist"), fields.iter().map(argument).collect());
    match blocking(move || engine.call_tool(&client, tool, arguments, &Stop::default())).await {
        Ok(answer) if answer.is_error => refusal(StatusCode::BAD_REQUEST, answer.text),
        Ok(answer) => Json(json!({ "success": true, "sessionId": answer.structured.unwrap_or_default()["sessionId"] }))
            .into_response(),
        Err(error) => refusal(StatusCode::INTERNAL_SERVER_ERROR, error),
    }
}
