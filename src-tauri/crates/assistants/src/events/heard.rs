//! All that one run of a hook has to pass on.

use std::io;
use std::path::PathBuf;

use super::{Edit, HookAnswer, HookEvent, HookMoment, HookReport, Outcome, ReportedEdit, Stage};
use crate::{Notebook, Product, ShellSetting};

/// An edit's text is held in memory and sent to the engine while the assistant waits. A larger one goes by its paths.
const MOST_EDITED_BYTES: usize = 1024 * 1024;

/// What a run of a hook means for the conversation's briefing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Briefing {
    NotHere,
    /// The conversation starts, and the reply carries the briefing.
    Now,
    /// The conversation starts, but the briefing must wait for a later reply.
    Later,
    /// The reply can carry it, if no such reply has since the conversation started.
    IfStillDue,
}

#[derive(Debug)]
pub struct Heard {
    /// A start in this conversation, and the pattern for its other events.
    start: HookEvent,
    /// Where relative paths start.
    pub(crate) cwd: PathBuf,
    pub(crate) briefing: Briefing,
    /// Tells the prompt in `reports` from the conversation's others, where several hooks may find the same one.
    pub(crate) prompt_number: Option<usize>,
    pub(crate) prompt_id: Option<String>,
    /// Its commands are for PowerShell.
    pub(crate) is_powershell: bool,
    /// The assistant is asking the person about the tool in `reports`, which an earlier hook has reported.
    pub is_question: bool,
    pub reports: Vec<HookReport>,
}

impl Heard {
    /// Nothing yet. There is at least one of `folders`.
    pub(crate) fn new(sender: &dyn Product, conversation: &str, folders: Vec<PathBuf>) -> Self {
        let (assistant, conversation) = (sender.name().into(), conversation.into());
        Self {
            cwd: folders.first().cloned().unwrap_or_default(),
            start: HookEvent { assistant, conversation, folders, moment: HookMoment::Start },
            briefing: Briefing::NotHere,
            prompt_number: None,
            prompt_id: None,
            is_powershell: cfg!(windows),
            is_question: false,
            reports: Vec::new(),
        }
    }

    fn add(&mut self, moment: HookMoment, step: Option<&str>, edits: Vec<ReportedEdit>) {
        let event = HookEvent { moment, ..self.start.clone() };
        let shell = matches!(event.moment, HookMoment::BeforeCommand { .. }).then(|| ShellSetting {
            cwd: self.cwd.clone(),
            is_powershell: self.is_powershell,
            ..ShellSetting::default()
        });
        let (step, prompt_id) = (step.map(str::to_owned), self.prompt_id.clone());
        self.reports.push(HookReport { step, prompt_id, edits, shell, ..event.into() });
    }

    /// Takes the person's own words. Where there are none, there was no prompt.
    pub(crate) fn prompt(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.add(HookMoment::Prompt { prompt: words.into() }, None, Vec::new());
        } else if self.prompt_id.is_some() {
            self.add(HookMoment::Woken, None, Vec::new());
        }
    }

    /// For a tool that can be told in which folder to run its command.
    pub(crate) fn runs_in(&mut self, folder: &serde_json::Value) {
        self.cwd.extend(folder.as_str());
    }

    pub(crate) fn before_command(&mut self, step: Option<&str>, command: &str) {
        self.add(HookMoment::BeforeCommand { command: command.into() }, step, Vec::new());
    }

    pub(crate) fn after_command(&mut self, step: Option<&str>, command: &str, outcome: Outcome) {
        let Outcome { exit_code, failed, output } = outcome;
        self.add(HookMoment::AfterCommand { command: command.into(), exit_code, failed, output }, step, Vec::new());
    }

    pub(crate) fn edit(&mut self, step: Option<&str>, stage: Stage, Edit { paths, mut texts }: Edit) {
        let paths = paths.iter().map(|path| self.cwd.join(path)).collect();
        let size = |edit: &ReportedEdit| edit.old_text.as_ref().map_or(0, String::len) + edit.new_text.len();
        if stage == Stage::Failed || texts.iter().map(size).sum::<usize>() > MOST_EDITED_BYTES {
            texts.clear();
        }
        texts.iter_mut().for_each(|edit| edit.path = self.cwd.join(&edit.path));
        let moment = match stage {
            Stage::Before => HookMoment::BeforeEdit { paths },
            Stage::Done => HookMoment::AfterEdit { paths },
            Stage::Failed => HookMoment::AfterEdit { paths: Vec::new() },
        };
        self.add(moment, step, texts);
    }

    pub(crate) fn after_other_tool(&mut self) {
        self.add(HookMoment::AfterOtherTool, None, Vec::new());
    }

    /// For the reports so far.
    pub(crate) fn answers_are_dropped(&mut self) {
        self.reports.iter_mut().for_each(|report| report.is_answer_dropped = true);
    }

    pub(crate) fn end_of_turn(&mut self, closing_words: Option<&str>) {
        // What comes to light only now is too late for the model.
        self.answers_are_dropped();
        self.add(HookMoment::EndOfTurn { closing_words: closing_words.map(str::to_owned) }, None, Vec::new());
    }

    pub(crate) fn end(&mut self) {
        self.add(HookMoment::End, None, Vec::new());
    }

    /// Whether it says only that the conversation has ended.
    pub fn is_the_end(&self) -> bool {
        matches!(&self.reports[..], [report] if report.event.moment == HookMoment::End)
    }

    /// Hands `send` each report that is due, in order, and gives what its answers have for the model.
    /// The result beside it says whether `notebook` could note what must not be sent again.
    pub fn deliver(
        mut self,
        notebook: &Notebook,
        send: impl FnMut(HookReport) -> HookAnswer,
    ) -> (Option<String>, io::Result<()>) {
        let mut noted = Ok(());
        let mut swap_mark = |what: &str, marked: bool| {
            let mark = format!("{what} in {}", self.start.conversation);
            let was_marked = notebook.is_marked(&mark);
            if let Err(error) = notebook.set_marked(&mark, marked) {
                noted = Err(error);
            }
            was_marked
        };
        if self.prompt_number.is_some_and(|number| swap_mark(&format!("prompt {number}"), true)) {
            self.reports.retain(|report| !matches!(report.event.moment, HookMoment::Prompt { .. }));
        }
        let briefs = match self.briefing {
            Briefing::NotHere => false,
            Briefing::IfStillDue => !swap_mark("briefing", true),
            Briefing::Now | Briefing::Later => {
                swap_mark("briefing", false);
                self.briefing == Briefing::Now
            }
        };
        // The briefing comes first, so that it does not tell a conversation of itself.
        let reports = briefs.then(|| self.start.into()).into_iter().chain(self.reports);
        let context: Vec<_> = reports.map(send).filter_map(|answer| answer.briefing).collect();
        (Some(context.join("\n")).filter(|context| !context.is_empty()), noted)
    }
}
