//! Who gets past the door: only programs on this machine, and only with a token.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use belay_engine::Engine;

use crate::http::{blocking, refusal};

/// The port of an address that names this machine; empty if it has none.
fn local_port(authority: &str) -> Option<&str> {
    let (name, port) = authority.split_once(':').unwrap_or((authority, ""));
    let local = name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost");
    (local && port.bytes().all(|byte| byte.is_ascii_digit())).then_some(port)
}

fn values(headers: &HeaderMap, name: header::HeaderName) -> Vec<&str> {
    headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default()).collect()
}

/// Keeps web pages out: one that reaches 127.0.0.1 by DNS rebinding has a foreign `Host`, and any other a foreign
/// `Origin`. The port in `Host` is not checked, so that a forwarded port works.
pub async fn local_only(request: Request, next: Next) -> Response {
    let port = match values(request.headers(), header::HOST).as_slice() {
        [host] => local_port(host),
        _ => None,
    };
    if port.is_none() {
        return refusal(StatusCode::FORBIDDEN, "the Host must be 127.0.0.1 or localhost");
    }
    if values(request.headers(), header::ORIGIN)
        .iter()
        .any(|it| it.strip_prefix("http://").and_then(local_port) != port)
    {
        return refusal(StatusCode::FORBIDDEN, "requests from a foreign Origin are not served");
    }
    next.run(request).await
}

/// Adds the [`belay_engine::Client`] to the request.
pub async fn authenticated(State(engine): State<Engine>, mut request: Request, next: Next) -> Response {
    let credentials = values(request.headers(), header::AUTHORIZATION).first().and_then(|value| value.split_once(' '));
    let token = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let token = token.unwrap_or_default().to_owned();
    match blocking(move || engine.authenticate(&token)).await.flatten() {
        Ok(Some(client)) => {
            request.extensions_mut().insert(client);
            next.run(request).await
        }
        Ok(None) => {
            let error =
                "the bearer token is missing or wrong; make one with `belay client add NAME`, or in Belay's window";
            ([(header::WWW_AUTHENTICATE, "Bearer realm=\"belay\"")], refusal(StatusCode::UNAUTHORIZED, error))
                .into_response()
        }
        // Not 401: a client would answer that with a sign-in prompt.
        Err(error) => refusal(StatusCode::INTERNAL_SERVER_ERROR, error),
    }
}
