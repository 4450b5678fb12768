//! The ids that some assistants give their prompts. They show when the hook of a prompt was missed.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::{api::HookReport, db::Turn, text::fingerprint};

/// In all conversations together. Only each one's last few matter.
const MOST_KEPT: usize = 1000;

/// Those heard since the engine started, oldest first, each with its conversation.
#[derive(Default)]
pub(super) struct PromptIds(Mutex<VecDeque<[i64; 2]>>);

fn key_of(report: &HookReport) -> Option<[i64; 2]> {
    Some([&report.event.conversation, report.prompt_id.as_ref()?].map(|text| fingerprint([text.as_str()])))
}

impl PromptIds {
    pub fn note(&self, report: &HookReport) {
        let mut heard = self.0.lock();
        if let Some(key) = key_of(report).filter(|key| !heard.contains(key)) {
            heard.push_back(key);
            if heard.len() > MOST_KEPT {
                heard.pop_front();
            }
        }
    }

    /// Whether this hook belongs to a prompt after that of `last`. Just after a restart, only its end can say so.
    pub fn is_past(&self, report: &HookReport, last: &Turn) -> bool {
        let heard = self.0.lock();
        key_of(report).is_some_and(|key| {
            !heard.contains(&key) && (last.ended.is_some() || heard.iter().any(|it| it[0] == key[0]))
        })
    }
}
