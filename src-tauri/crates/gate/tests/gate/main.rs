#![expect(clippy::disallowed_methods, reason = "these tests approve their own requests, and run their own programs")]

mod commands;
#[cfg(unix)]
mod processes;
mod sandbox;
mod text;
mod tokens;
mod writer;

use belay_gate::{Call, Digest, Permit, Redeemed, SafePath, Tokens};
use jiff::{SignedDuration, Timestamp};

/// Comes by a permit in the only way there is.
fn permit() -> Permit {
    let (mut tokens, now) = (Tokens::default(), Timestamp::UNIX_EPOCH);
    let call = Call::new("client", "tool", "repo", &serde_json::Value::Null);
    let issued = tokens.issue(call.clone(), Digest::of(b""), (), now, SignedDuration::from_secs(1)).unwrap();
    let Ok(Redeemed::Go(approved)) = tokens.redeem(&issued.token, &call, now, |_| true) else { panic!("not waived") };
    approved.spend().1
}

fn path(text: &str) -> SafePath {
    SafePath::parse(text).unwrap()
}
