use belay_gate::{Call, Digest, Grants, MOST_PENDING, Redeemed, Scope, TokenError, Tokens, is_guarded};
use belay_testkit::seeded;
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use serde_json::json;

use crate::path;

const TTL: i64 = 120;
const SPAN: SignedDuration = SignedDuration::from_secs(TTL);

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn call(client: &str, number: usize) -> Call {
    Call::new(client, "write_file", "api", &json!({"path": number, "content": "x"}))
}

#[test]
fn a_repeated_call_joins_its_request_unless_the_preview_differs() {
    let mut tokens = Tokens::default();
    let mut issue = |preview: &[u8]| tokens.issue(call("a", 0), Digest::of(preview), (), at(0), SPAN).unwrap();
    let (first, again, changed) = (issue(b"1"), issue(b"1"), issue(b"2"));
    assert!(again.joined && again.token == first.token);
    assert!(!changed.joined && changed.token != first.token);
    assert_eq!(changed.replaced.unwrap().token, first.token);
}

#[test]
fn each_client_has_its_own_limit_which_expiry_frees() {
    let mut tokens = Tokens::default();
    let mut issue =
        |client, number, time| tokens.issue(call(client, number), Digest::of(b""), (), at(time), SPAN).err();
    assert!((0..MOST_PENDING).all(|number| issue("a", number, 0).is_none()));
    assert_eq!(issue("a", 99, 0), Some(TokenError::TooMany));
    assert_eq!((issue("a", 0, 0), issue("b", 99, 0), issue("a", 99, TTL)), (None, None, None));
}

#[test]
fn arguments_sent_again_are_compared_by_meaning() {
    let with = |arguments| Call::new("a", "edit_files", "api", &arguments);
    let first = with(json!({"edits": [{"path": "p", "old_text": "o"}]}));
    assert_eq!(first.admits(&with(json!({"edits": [{"old_text": "o", "path": "p", "replace_all": false}]}))), Ok(()));
    assert_eq!(first.admits(&with(json!({"edits": null}))), Ok(()));
    assert_eq!(first.admits(&with(json!({"base": "1"}))), Err(TokenError::OtherArgument("base".into())));
}

#[test]
fn a_grant_covers_one_client_repository_and_scope_for_its_time() {
    let command = |word: &str, cwd| Scope::Command { words: vec![word.into()], cwd: path(cwd) };
    let mut grants = Grants::default();
    grants.give("a", "api", command("pytest", ""), at(0), SPAN);
    assert!(grants.covers("a", "api", &command("pytest", ""), at(TTL - 1)));
    assert!(!grants.covers("a", "api", &command("pytest", ""), at(TTL)));
    assert!(!grants.covers("b", "api", &command("pytest", ""), at(0)));
    assert!(!grants.covers("a", "web", &command("pytest", ""), at(0)));
    assert!([command("pip", ""), command("pytest", "sub"), Scope::Edits].iter().all(|it| !grants.covers(
        "a",
        "api",
        it,
        at(0)
    )));

    grants.note_use("web", &Scope::Edits);
    grants.note_use("api", &command("pytest", ""));
    assert!(grants.covers("a", "api", &command("pytest", ""), at(0)));
    grants.note_use("api", &Scope::Edits);
    assert!(!grants.covers("a", "api", &command("pytest", ""), at(0)));
    grants.give("a", "api", command("pytest", ""), at(0), SPAN);
    assert!(grants.covers("a", "api", &command("pytest", ""), at(0)));
}

#[test]
fn settings_and_hooks_are_guarded_in_any_folder_and_case() {
    for guarded in [".claude/settings.json", "web/.husky/pre-commit", ".MCP.json", "CLAUDE.md", ".gitattributes"] {
        assert!(is_guarded(&path(guarded)), "{guarded}");
    }
    assert!(!is_guarded(&path("src/hooks/useClaude.ts")) && !is_guarded(&path("")));
}

#[derive(Clone, Debug)]
enum Step {
    Wait(i64),
    Approve,
    Deny,
    Sweep,
    Redeem { waived: bool },
    Misuse(usize),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        prop::sample::select(vec![1, 59, 60, 119, TTL]).prop_map(Step::Wait),
        Just(Step::Approve),
        Just(Step::Deny),
        Just(Step::Sweep),
        prop::bool::weighted(0.2).prop_map(|waived| Step::Redeem { waived }),
        (0..4_usize).prop_map(Step::Misuse),
    ]
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_token_acts_once_and_only_if_approved_in_time(steps in prop::collection::vec(step(), 0..12)) {
        let mut tokens = Tokens::default();
        let token = tokens.issue(call("a", 0), Digest::of(b""), (), at(0), SPAN).unwrap().token;
        let (mut now, mut deadline, mut approved, mut denied, mut acted) = (0, TTL, false, false, false);
        for step in steps {
            let open = !denied && !acted && now < deadline;
            match step {
                Step::Wait(seconds) => now += seconds,
                Step::Sweep => prop_assert!(tokens.expire(at(now)).is_empty() || (!acted && now >= deadline)),
                Step::Approve => {
                    prop_assert_eq!(tokens.approve(&token, at(now), SPAN).is_ok(), open);
                    if open && !approved {
                        (approved, deadline) = (true, now + TTL);
                    }
                }
                Step::Deny => {
                    prop_assert_eq!(tokens.deny(&token, at(now)).is_ok(), open);
                    denied |= open;
                }
                Step::Misuse(way) => {
                    let none = json!({});
                    let others = [call("b", 0), call("a", 1), Call::new("a", "restore", "api", &none), Call::new("a", "write_file", "web", &none)];
                    prop_assert!(tokens.redeem(&token, &others[way], at(now), |_| true).is_err());
                }
                Step::Redeem { waived } => match tokens.redeem(&token, &call("a", 0), at(now), |_| waived) {
                    Ok(Redeemed::Go(_)) => {
                        prop_assert!(open && (approved || waived));
                        acted = true;
                    }
                    Ok(Redeemed::Waiting) => prop_assert!(open && !approved && !waived),
                    Ok(Redeemed::Running) => prop_assert!(acted),
                    Err(_) => prop_assert!(!open && !acted),
                },
            }
        }
    }
}
