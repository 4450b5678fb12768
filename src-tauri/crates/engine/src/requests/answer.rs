//! What a write tool answers.

use std::{collections::BTreeMap, fmt::Write};

use belay_gate::{CommandError, PathError, ProcessError, TokenError, WriteError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, schema::ToolAnswer, text::without_error_codes};

/// A value, or the answer that ends a request early. What would be `refused` before approval is `failed` after it.
pub type OrAnswer<T> = Result<T, Answer>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnswerStatus {
    Pending,
    Running,
    Done,
    AlreadyDone,
    Denied,
    Expired,
    Stale,
    Refused,
    Failed,
    Interrupted,
}

impl AnswerStatus {
    pub fn name(self) -> String {
        serde_json::to_value(self).unwrap_or_default().as_str().unwrap_or_default().into()
    }

    fn next_step(self) -> &'static str {
        match self {
            Self::Pending => {
                "Nothing has changed yet. Call this tool again with repo and confirm_token: that call waits until the \
                 person answers in Belay."
            }
            Self::Running => "Call this tool again with repo and confirm_token for the result.",
            Self::Done => "Nothing more is needed.",
            Self::AlreadyDone => "Nothing happened again. This is the result of the earlier call.",
            Self::Denied => "Nothing happened. Do not try it another way; ask the person what they want.",
            Self::Expired => "Nothing happened. If it is still wanted, ask again without confirm_token.",
            Self::Stale => "Nothing happened. Read the files again, then ask again without confirm_token.",
            Self::Refused => "Nothing happened. Correct the request, or tell the person what stands in the way.",
            Self::Failed => "The token is spent. Mend the cause, then ask again without confirm_token.",
            Self::Interrupted => "See how things stand with what_changed before you ask again.",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub status: AnswerStatus,
    /// None where no token was issued.
    pub confirm_token: Option<String>,
    /// What would happen, what happened, or why not.
    pub summary: String,
    pub next_step: String,
    /// Such as `exit_code`, `output`, `changed_files` and `warnings`.
    #[serde(flatten)]
    pub details: BTreeMap<String, Value>,
}

impl Answer {
    pub fn new(status: AnswerStatus, summary: impl Into<String>) -> Self {
        let next_step = status.next_step().into();
        Self { status, confirm_token: None, summary: summary.into(), next_step, details: BTreeMap::new() }
    }

    pub fn refused(why: impl Into<String>) -> Self {
        Self::new(AnswerStatus::Refused, Error::new(why).message)
    }

    pub fn next(self, step: impl Into<String>) -> Self {
        Self { next_step: step.into(), ..self }
    }

    pub fn for_token(self, token: &str) -> Self {
        Self { confirm_token: Some(token.into()), ..self }
    }

    /// The same facts under another status.
    pub fn now(self, status: AnswerStatus) -> Self {
        Self { status, next_step: status.next_step().into(), ..self }
    }

    /// Adds a detail, unless it is an empty list.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if value.as_array().is_none_or(|items| !items.is_empty()) {
            self.details.insert(name.into(), value);
        }
        self
    }

    pub fn is_error(&self) -> bool {
        !matches!(
            self.status,
            AnswerStatus::Pending | AnswerStatus::Running | AnswerStatus::Done | AnswerStatus::AlreadyDone
        )
    }

    /// The same facts as text, for clients that show the model nothing else.
    pub fn text(&self) -> String {
        let mut text = format!("{}\nstatus: {}", self.summary, self.status.name());
        let token = self.confirm_token.as_deref().map(Value::from);
        let next_step = Value::from(self.next_step.as_str());
        let details = self.details.iter().filter(|(name, _)| *name != "output").map(|(name, it)| (name.as_str(), it));
        for (name, value) in
            token.iter().map(|it| ("confirm_token", it)).chain(details).chain([("next_step", &next_step)])
        {
            let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
            let _ = match value.as_array() {
                Some(items) => {
                    write!(text, "\n{name}:\n- {}", items.iter().map(plain).collect::<Vec<_>>().join("\n- "))
                }
                None => write!(text, "\n{name}: {}", plain(value)),
            };
        }
        // Last, so that nothing a program prints can pass for one of the lines above.
        if let Some(output) = self.output() {
            let _ = write!(text, "\noutput:\n{output}");
        }
        text
    }

    pub fn output(&self) -> Option<&str> {
        self.details.get("output")?.as_str().filter(|output| !output.is_empty())
    }

    /// The summary and the output, for the person, of whom an assistant is told as a third party.
    pub fn account(&self) -> String {
        let summary = without_error_codes(&self.summary);
        let summary = summary.strip_prefix("The person ").map_or(summary.to_string(), |deed| format!("You {deed}"));
        self.output().map_or_else(|| summary.clone(), |output| format!("{summary}\n{output}"))
    }

    /// What did not go as previewed.
    pub fn warnings(&self) -> Vec<String> {
        let listed = self.details.get("warnings").and_then(Value::as_array).into_iter().flatten();
        listed.chain(self.details.get("not_recorded")).filter_map(Value::as_str).map(String::from).collect()
    }
}

impl From<Answer> for ToolAnswer {
    fn from(answer: Answer) -> Self {
        Self { text: answer.text(), is_error: answer.is_error(), structured: serde_json::to_value(answer).ok() }
    }
}

impl From<Error> for Answer {
    fn from(Error { message, next_step }: Error) -> Self {
        let answer = Self::refused(message);
        match next_step {
            Some(step) => answer.next(step),
            None => answer,
        }
    }
}

/// For the owner, who has no token to send.
impl From<Answer> for Error {
    fn from(answer: Answer) -> Self {
        let error = Self::new(answer.summary);
        match answer.status {
            AnswerStatus::Stale | AnswerStatus::Expired => error.next("Nothing was changed. Preview it again."),
            AnswerStatus::Refused if answer.next_step != AnswerStatus::Refused.next_step() => {
                error.next(answer.next_step)
            }
            _ => error,
        }
    }
}

impl From<belay_history::Error> for Answer {
    fn from(error: belay_history::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<belay_history::InvalidPath> for Answer {
    fn from(error: belay_history::InvalidPath) -> Self {
        Error::from(error).into()
    }
}

impl From<PathError> for Answer {
    fn from(error: PathError) -> Self {
        let answer = Self::refused(error.to_string());
        match error {
            PathError::Malformed { .. } => answer.next("Give a path relative to the repository, such as src/main.rs."),
            PathError::Closed { .. } | PathError::Outside { .. } => {
                answer.next("No approval opens this path. If it must change, ask the person to do it.")
            }
            _ => answer,
        }
    }
}

impl From<CommandError> for Answer {
    fn from(error: CommandError) -> Self {
        Self::refused(error.to_string()).next(match error {
            CommandError::Malformed(_) | CommandError::Operator(_) => {
                "Send one program with its arguments in each call, and quote what is meant as text. Use cwd in place of cd."
            }
            CommandError::NotAllowed { .. } | CommandError::Destructive(_) => {
                "No approval overrides this. The person can run it themselves, or add it to allowed_commands in Belay's settings."
            }
            CommandError::NotOnPath(_) | CommandError::NotThere(_) => {
                "The person can install it, or list it in allowed_commands by its path."
            }
            CommandError::WrongFolder(_) => "Name the program that it starts, such as node, or ask the person to run it.",
        })
    }
}

impl From<ProcessError> for Answer {
    fn from(error: ProcessError) -> Self {
        Self::new(AnswerStatus::Failed, error.to_string())
    }
}

impl From<TokenError> for Answer {
    fn from(error: TokenError) -> Self {
        Self::refused(error.to_string()).next(match error {
            TokenError::TooMany => "Wait until the person has answered some of them, and call with their tokens.",
            TokenError::Unknown | TokenError::Expired => "Call without confirm_token to get a new one.",
            _ => "The token is not spent. It works for the client and the tool that got it, with only repo and confirm_token.",
        })
    }
}

impl From<WriteError> for Answer {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Stale(_) => Self::new(AnswerStatus::Stale, format!("{error}.")),
            WriteError::Incomplete { .. } => Self::new(AnswerStatus::Failed, format!("{error}.")),
            _ => Self::new(AnswerStatus::Failed, format!("{error}. No file was changed.")),
        }
    }
}
