//! An assistant's call of a write tool: the first gets a preview and a token, and the second spends the token.

use std::sync::Arc;

use belay_gate::{Call, Stop};
use serde_json::Value;

use super::{Actions, WriteTool, execute, wording::listed, workspace::Workspace};
use crate::{
    Error,
    api::Mode,
    db::Client,
    repos::Repo,
    requests::{Answer, AnswerStatus, Approver, OrAnswer, StoredRequest},
    schema::{Arguments, CONFIRM_TOKEN, REPO, ToolAnswer},
};

impl Actions {
    /// Answers one call, whose arguments fit the tool's schema. It blocks for up to `approval_wait_seconds`.
    pub fn call<T: WriteTool>(
        self: &Arc<Self>,
        client: &Client,
        repo: &Arc<Repo>,
        mut arguments: Arguments,
        gone: &Stop,
    ) -> ToolAnswer {
        arguments.remove(REPO.name);
        let token = arguments.remove(CONFIRM_TOKEN.name);
        let arguments = Value::Object(arguments);
        let call = Call::new(&client.name, T::TOOL.name, &repo.name, &arguments);
        let approver = if client.mode == Mode::Chat { Approver::Assistant } else { Approver::Person };
        // Some models fill in every argument, with nothing where they have nothing.
        let answer = self.unless_it_panics(|| match token.as_ref().and_then(Value::as_str).map(str::trim) {
            None | Some("") => self.first_call::<T>(&call, repo, approver, arguments),
            Some(token) => self.second_call(&call, token, approver, gone),
        });
        answer.map_or_else(|refusal| self.turn_down(&call, refusal), ToolAnswer::from)
    }

    /// For a call that is wrong before it reaches a tool.
    pub fn refuse(&self, client: &Client, tool: &str, repo: &str, error: Error) -> ToolAnswer {
        self.turn_down(&Call::new(&client.name, tool, repo, &Value::Null), error.into())
    }

    fn turn_down(&self, call: &Call, refusal: Answer) -> ToolAnswer {
        self.requests.audit.record_anyway(call, &refusal.status.name(), &refusal.summary, "");
        refusal.into()
    }

    fn first_call<T: WriteTool>(
        &self,
        call: &Call,
        repo: &Arc<Repo>,
        approver: Approver,
        arguments: Value,
    ) -> OrAnswer<Answer> {
        let workspace = Workspace::open(self, repo, Some(&call.client))?;
        // The schema has checked names and types, but requires only what the second call needs.
        let arguments: T = serde_json::from_value(arguments).map_err(|error| {
            Answer::refused(error.to_string())
                .next("A first call needs the tool's arguments; a second, its confirm_token.")
        })?;
        let planned = arguments.plan(&workspace)?;
        let (fingerprint, request) = (planned.fingerprint, planned.into_request(&workspace, approver));
        let preview = &request.shown.preview;
        let left_alone = preview.left_alone.iter().filter(|it| workspace.closed(it.path.as_bytes(), false).is_none());
        let left_alone: Vec<_> = left_alone.map(|it| format!("{}: {}", it.path, it.reason)).collect();
        let files: Vec<_> = preview.files.iter().map(|file| &file.path).collect();
        let answer = self.requests.submit(call, fingerprint, request.clone())?;
        Ok(answer
            .with("files", listed(if files.len() > 1 { &files } else { &files[..0] }))
            .with("left_alone", listed(&left_alone))
            .with("warnings", listed(&preview.warnings)))
    }

    /// Approved work runs on a thread of its own, where the client's going away cannot stop it half way.
    fn second_call(self: &Arc<Self>, call: &Call, token: &str, approver: Approver, gone: &Stop) -> OrAnswer<Answer> {
        self.requests.redeem(call, token, approver, gone, |approved, call, described| {
            let actions = self.clone();
            self.threads.spawn("action", move || {
                let (request, permit) = approved.spend();
                let running = StoredRequest::new(call.clone(), described.clone(), execute::if_cut_short(&request));
                let done = match actions.requests.store_open(&running) {
                    Ok(()) => actions.execute(&request, permit, running.token()),
                    Err(error) => Answer::from(error).now(AnswerStatus::Failed).into(),
                };
                actions.requests.end(StoredRequest::new(call, described, done.answer), done.written);
            });
        })
    }
}
