//! What every route shares.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use belay_engine::{Error, Result};
use serde_json::json;

/// No model writes this much in one call, and a request is held in memory several times over.
pub const LARGEST_REQUEST: usize = 4 * 1024 * 1024;

pub fn refusal(status: StatusCode, error: impl ToString) -> Response {
    (status, Json(json!({ "success": false, "error": error.to_string() }))).into_response()
}

/// Runs the engine's work off the async thread. It goes on if the caller leaves, and a panic becomes an error.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|failure| {
        tracing::error!(%failure, "a call failed");
        Error::new(format!("Belay failed while answering: {failure}")).next("This is a bug in Belay; its log has more.")
    })
}
