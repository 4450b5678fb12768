//! Desktop notifications. Their actions can fire twice, or by a click on something else,
//! so one can open the prompt or deny, and never approve.

use std::{collections::HashMap, thread};

use belay_engine::{
    api::{Deny, GetPending, GetStatus, LossInfo, Pending, Request},
    text::{clip, visible},
};
use parking_lot::Mutex;
use tauri::{AppHandle, Manager};
use tauri_plugin_notification::{Action, ActionPerformed, ActionType, NotificationExt};

use crate::{
    backend, log_failure,
    windows::{self, Place},
};

const REQUEST_ACTIONS: &str = "request";
const LOSS_ACTIONS: &str = "loss";
const DENY: &str = "deny";
/// How the title of a request's notification ends.
const ASKS: &str = " asks for approval";

/// In bytes. Notification servers show a few lines at most.
const LONGEST_TEXT: usize = 300;

#[derive(Default)]
struct Announced {
    last_id: i32,
    tokens: HashMap<i32, String>,
    /// Where a click on each other notification leads.
    places: HashMap<i32, Place>,
    /// The tokens of the ended requests whose warnings have been shown.
    warned: Vec<String>,
}

pub fn install(app: &AppHandle) -> tauri_plugin_notification::Result<()> {
    app.manage(Mutex::<Announced>::default());
    // macOS may report the first action for a click on the menu that holds them, so the harmless one leads.
    let actions = vec![Action::builder("review", "Review").build(), Action::builder(DENY, "Deny").build()];
    let of_a_loss = ActionType::builder(LOSS_ACTIONS).actions(vec![Action::builder("review", "Rescue…").build()]);
    app.notification().register_action_types(vec![
        ActionType::builder(REQUEST_ACTIONS).actions(actions).build(),
        of_a_loss.build(),
    ])?;
    let handle = app.clone();
    app.notification().on_action(move |action| on_action(&handle, action))
}

fn on_action(app: &AppHandle, action: &ActionPerformed) {
    let announced = app.state::<Mutex<Announced>>();
    let token = action.notification().and_then(|shown| announced.lock().tokens.get(&shown.id()).cloned());
    match (token, action.action_id()) {
        (Some(confirm_token), DENY) => {
            let app = app.clone();
            thread::spawn(move || log_failure("deny", backend::call(&app, Deny { confirm_token, reason: None })));
        }
        (Some(_), _) => windows::focus_prompt_or_approvals(app),
        (None, DENY) => {}
        (None, _) => {
            let place = action.notification().and_then(|shown| announced.lock().places.get(&shown.id()).cloned());
            windows::open_main(app, place.unwrap_or(Place::Unchanged));
        }
    }
}

/// Announces each waiting request once, and takes back the notifications of those that wait no longer.
pub fn follow_requests(app: &AppHandle) -> belay_engine::Result<()> {
    let Pending { pending: waiting, recent, .. } = backend::call(app, GetPending {})?;
    warn_of(app, recent);
    let announced = app.state::<Mutex<Announced>>();
    let mut announced = announced.lock();
    let ended = announced.tokens.extract_if(|_, token| waiting.iter().all(|request| request.confirm_token != *token));
    let ended: Vec<_> = ended.map(|(id, _)| id).collect();
    #[cfg(target_os = "macos")]
    if !ended.is_empty() {
        remove_delivered(&waiting);
    }
    for request in &waiting {
        if announced.tokens.values().any(|token| *token == request.confirm_token) {
            continue;
        }
        announced.last_id += 1;
        let id = announced.last_id;
        announced.tokens.insert(id, request.confirm_token.clone());
        let (title, body) = announcement(request);
        let notification = app.notification().builder().id(id).title(title).body(body);
        log_failure("show a notification", notification.action_type_id(REQUEST_ACTIONS).show());
    }
    drop(announced);
    if !ended.is_empty() {
        log_failure("remove a notification", app.notification().remove_active(ended));
    }
    Ok(())
}

/// The title and the body.
fn announcement(request: &Request) -> (String, String) {
    (short(&request.client) + ASKS, body(&request.summary))
}

/// Removes the notifications of all requests but these. On macOS the plugin removes none, and keeps their ids to
/// itself, so they are known by their words.
#[cfg(target_os = "macos")]
#[expect(deprecated, reason = "the plugin delivers them through this centre")]
fn remove_delivered(waiting: &[Request]) {
    let kept: Vec<_> = waiting.iter().map(announcement).collect();
    let centre = objc2_foundation::NSUserNotificationCenter::defaultUserNotificationCenter();
    for delivered in centre.deliveredNotifications().to_vec() {
        let [title, body] = [delivered.title(), delivered.informativeText()].map(|it| it.map(|it| it.to_string()));
        if title.zip(body).is_some_and(|words| words.0.ends_with(ASKS) && !kept.contains(&words)) {
            centre.removeDeliveredNotification(&delivered);
        }
    }
}

/// Tells once of each request that did not go as its preview said. The prompt may have closed long before.
fn warn_of(app: &AppHandle, mut ended: Vec<Request>) {
    ended.retain(|request| !request.warnings.is_empty());
    let announced = app.state::<Mutex<Announced>>();
    let mut announced = announced.lock();
    let told = std::mem::replace(&mut announced.warned, ended.iter().map(|it| it.confirm_token.clone()).collect());
    for request in ended.iter().filter(|request| !told.contains(&request.confirm_token)) {
        announced.last_id += 1;
        let id = announced.last_id;
        announced.places.insert(id, Place::Approvals);
        let title = short(&format!("Not quite what you approved in {}", request.repo));
        let notification = app.notification().builder().id(id).title(title).body(body(&request.warnings.join(" ")));
        log_failure("show a notification", notification.show());
    }
}

/// A click opens the preview of its rescue.
pub fn loss(app: &AppHandle, loss: &LossInfo) {
    let announced = app.state::<Mutex<Announced>>();
    let mut announced = announced.lock();
    announced.last_id += 1;
    let id = announced.last_id;
    announced.places.insert(id, Place::Loss { repo: loss.repo.clone(), id: loss.id.clone() });
    drop(announced);
    let title = short(&format!("Lost in {}, and Belay can bring it back", loss.repo));
    let notification = app.notification().builder().id(id).title(title).body(body(&loss.what));
    log_failure("show a notification", notification.action_type_id(LOSS_ACTIONS).show());
}

/// At the first start of a version that keeps spares, which may be at login with no window, says that it does.
pub fn disclose_spares(app: &AppHandle) -> belay_engine::Result<()> {
    let status = backend::call(app, GetStatus {})?;
    // With nothing watched yet, the welcome screen says it.
    if let Some(notice) = status.spares_notice.filter(|_| status.spares_are_new && !status.repos.is_empty()) {
        let notification = app.notification().builder().title("Belay now keeps copies of secrets");
        log_failure("show a notification", notification.body(body(&notice)).show());
    }
    Ok(())
}

pub fn recording_failed(app: &AppHandle, repo: &str, problem: &str) {
    let title = short(&format!("Belay is not recording {repo}"));
    log_failure("show a notification", app.notification().builder().title(title).body(body(problem)).show());
}

/// Linux's notification servers read the body as markup.
fn body(text: &str) -> String {
    let text = short(text);
    if cfg!(target_os = "linux") { text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;") } else { text }
}

fn short(text: &str) -> String {
    visible(&clip(text, LONGEST_TEXT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelt_out_and_the_rest_is_kept() {
        assert_eq!(short("Run 'a\u{202e}b'\nin C:\\仕事"), "Run 'a\\u{202e}b'\\nin C:\\仕事");
    }

    #[test]
    fn a_cut_text_says_so() {
        assert_eq!(short(&"é".repeat(LONGEST_TEXT)), "é".repeat(LONGEST_TEXT / 2) + "…");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn markup_stays_text() {
        assert_eq!(body("<b>a & b</b>"), "&lt;b&gt;a &amp; b&lt;/b&gt;");
    }
}
