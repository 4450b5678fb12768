use std::net::TcpStream;

use belay_server::Server;
use belay_testkit::wait_for;
use serde_json::{Value, json};

use crate::Served;

const GUARDED: [&str; 3] = ["POST /mcp", "POST /api/session/start", "POST /api/session/end"];

#[test]
fn only_health_is_served_without_a_token() {
    let served = Served::start();
    assert_eq!(served.send("GET /api/health", &[("Authorization", "")], "").0, 200);
    for route in GUARDED {
        for authorization in ["", "Bearer", "Bearer wrong", &format!("Basic {}", served.token)] {
            assert_eq!(served.send(route, &[("Authorization", authorization)], "{}").0, 401, "{route} {authorization}");
        }
    }
}

#[test]
fn a_foreign_host_or_origin_is_forbidden_on_every_route() {
    let served = Served::start();
    let foreign = [
        ("Host", "example.test"),
        ("Host", "localhost.example.test"),
        ("Host", "localhost:80@example.test"),
        ("Host", ""),
        ("Origin", "http://example.test"),
        ("Origin", "http://localhost:1"),
        ("Origin", "null"),
    ];
    for route in GUARDED.iter().chain(&["GET /api/health", "GET /elsewhere"]) {
        for header in foreign {
            assert_eq!(served.send(route, &[header], "{}").0, 403, "{route} {header:?}");
        }
    }
    let by_name = served.address.replace("127.0.0.1", "localhost");
    assert_eq!(
        served.send("GET /api/health", &[("Host", &by_name), ("Origin", &format!("http://{by_name}"))], "").0,
        200
    );
}

#[test]
fn shadowgits_routes_start_and_end_a_session() {
    let served = Served::start();
    let post = |route: &str, body: Value| {
        let (status, body) = served.send(&format!("POST /api/session/{route}"), &[], &body.to_string());
        (status, serde_json::from_str::<Value>(&body).unwrap())
    };
    let (_, started) = post("start", json!({ "repoPath": served.project.root(), "aiTool": "X", "description": "Go" }));
    assert_eq!(started["success"], true);
    assert_eq!(post("end", json!({ "sessionId": started["sessionId"] })).1["success"], true);
    for (body, cause) in
        [(json!({ "repoPath": "nope" }), "project"), (json!({}), "repoPath"), (json!([]), "JSON object")]
    {
        let (status, answer) = post("start", body);
        assert!(
            status == 400 && answer["success"] == false && answer["error"].as_str().unwrap().contains(cause),
            "{answer}"
        );
    }
}

#[test]
fn malformed_and_oversized_requests_are_refused_and_serving_goes_on() {
    let served = Served::start();
    for route in GUARDED {
        assert!((400..500).contains(&served.send(route, &[], "{not json").0), "{route}");
        assert_eq!(served.send(route, &[], &" ".repeat(4 * 1024 * 1024 + 1)).0, 413, "{route}");
    }
    assert_eq!(served.send("GET /api/health", &[], "").0, 200);
}

#[test]
fn past_the_limit_on_connections_comes_a_refusal() {
    let served = Served::start();
    let held: Vec<_> = (0..200).map(|_| TcpStream::connect(&served.address).unwrap()).collect();
    let (status, body) = served.send("GET /api/health", &[], "");
    assert!(status == 503 && body.contains("200 connections"), "{status} {body}");
    drop(held);
    wait_for("a free place", || served.send("GET /api/health", &[], "").0 == 200);
}

#[test]
fn a_port_in_use_is_named() {
    let served = Served::start();
    let port = served.address.split(':').nth(1).unwrap().parse().unwrap();
    let error = Server::start(served.engine.clone(), Some(port)).err().unwrap().to_string();
    assert!(error.contains(&format!("port {port} is already in use")) && error.contains("ShadowGit"), "{error}");
}
