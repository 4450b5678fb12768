mod transcripts;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::events::{
    Edit, Heard, Outcome, Stage, Unreadable, common_format, number_after, text, transcript, without_blocks,
};
use crate::past::Transcripts;
use crate::settings::{ENTRY_NAME, HookList, Hooks, Rule, TIMEOUT_SECONDS, hooks, peek};
use crate::{GuardLevel, Guarding, Link, Machine, Product, Ruling};

pub struct Codex;

const INJECTED: [&str; 4] = ["environment_context", "subagent_notification", "turn_aborted", "hook_prompt"];

/// Its editor extension lists the open files first, and the person's words under this heading.
const REQUEST_HEADING: &str = "## My request for Codex:";

impl Codex {
    fn hooks_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("hooks.json")
    }
}

impl Product for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.place("CODEX_HOME", ".codex")
    }

    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        Some(&transcripts::Files)
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("config.toml")
    }

    fn section(&self) -> &'static str {
        "mcp_servers"
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        // A deferred tool is hidden until it is searched for, and then comes with a copy of the server's instructions.
        json!({ "url": link.url, "http_headers": link.headers(), "omit_tools_from": ["deferred"] })
    }

    fn rules(&self, machine: &Machine, tools: &[&str]) -> Option<Vec<Rule>> {
        let file = self.servers_file(machine);
        let rule = |tool: &&str| {
            Rule::key(&file, &[self.section(), ENTRY_NAME, "tools", tool], json!({ "approval_mode": "approve" }))
        };
        Some(tools.iter().map(rule).collect())
    }

    fn hooks(&self, machine: &Machine, guard: GuardLevel) -> Option<Hooks> {
        let (timeout, waiting) = (Some(TIMEOUT_SECONDS), Some(guard.timeout_seconds()));
        // The person's trust is in a hook as it stands. To hear more, add one, and the others keep running.
        let mut wanted = vec![
            ("SessionStart", "", timeout),
            ("UserPromptSubmit", "", timeout),
            ("PreToolUse", "Bash", waiting),
            ("PreToolUse", "apply_patch", waiting),
            ("PostToolUse", "Bash|apply_patch", timeout),
            ("Stop", "", timeout),
            // The end of a conversation has a short limit of its own, and Codex warns about a longer one.
            ("SessionEnd", "", None),
        ];
        wanted.extend((guard == GuardLevel::All).then_some(("PermissionRequest", "Bash|apply_patch", waiting)));
        Some(Hooks::Listed(HookList::grouped(self.hooks_file(machine), machine.hook_line(self.name()), &wanted)))
    }

    /// Its settings hold the trust in the hooks.
    fn hook_files(&self, machine: &Machine) -> Vec<PathBuf> {
        vec![self.hooks_file(machine), self.servers_file(machine)]
    }

    /// It skips an untrusted hook without a word. Trust is the person's to give, so Belay only looks.
    fn obstacle(&self, machine: &Machine, is_heard: bool) -> Option<String> {
        let (file, hooks_file) = (self.servers_file(machine), self.hooks_file(machine));
        let (settings, listed) = (peek(&file), peek(&hooks_file));
        if settings["features"]["hooks"] == false {
            return Some(format!("Codex runs no hooks until you take `hooks = false` out of {}.", file.display()));
        }
        // A key is `FILE:event_name:GROUP:HANDLER`, and the file may be named with its links followed.
        let resolved = hooks_file.parent().and_then(|folder| dunce::canonicalize(folder).ok());
        let files = [resolved.unwrap_or_default().join("hooks.json"), hooks_file];
        let is_trusted = |hook: &hooks::Installed<'_>| {
            let (event, (group, handler)) = (snake_case(hook.event), hook.position);
            let state =
                |file: &PathBuf| &settings["hooks"]["state"][format!("{}:{event}:{group}:{handler}", file.display())];
            files.iter().map(state).any(|state| state["trusted_hash"].is_string() && state["enabled"] != false)
        };
        if !hooks::installed(&listed, self.name()).iter().all(is_trusted) {
            return Some("Codex skips Belay's hooks until you trust them: start Codex, and type /hooks.".into());
        }
        // That trust may be in hooks as they were before they changed, and then no longer counts.
        (!is_heard)
            .then(|| "Codex has not run Belay's hooks yet. Its /hooks shows whether they need your trust again.".into())
    }

    fn read(&self, _: &Machine, input: &Value) -> Result<Heard, Unreadable> {
        common_format::read(self, input, own_words, |heard, call| {
            let command = || text(call.arguments, "command");
            match (call.name, call.stage) {
                ("Bash", Stage::Before) => heard.before_command(call.step, command()?),
                ("Bash", _) => {
                    let exit_code =
                        call.response["exit_code"].as_i64().or_else(|| recorded_exit_code(input, call.step?));
                    heard.after_command(call.step, command()?, Outcome::with_streams(exit_code, call.response));
                }
                ("apply_patch", stage) => {
                    let exit_code = call.response.as_str().and_then(|report| number_after(report, "Exit code: "));
                    let stage = if exit_code.is_some_and(|code| code != 0) { Stage::Failed } else { stage };
                    heard.edit(call.step, stage, Edit::of_patch(command()?));
                }
                _ => {}
            }
            Ok(())
        })
    }

    fn guarding(&self) -> Option<Guarding> {
        Some(Guarding { passes_on_questions: true, ..Guarding::USUAL })
    }

    fn rule(&self, input: &Value, ruling: &Ruling) -> Value {
        common_format::rule(input, ruling)
    }

    fn reply(&self, input: &Value, context: Option<&str>) -> Option<Value> {
        common_format::reply(input, context)
    }
}

fn own_words(prompt: &str) -> &str {
    let prompt = without_blocks(prompt, &INJECTED);
    match prompt.split_once(REQUEST_HEADING) {
        Some((_, request)) if prompt.starts_with("# ") => request.trim(),
        _ => prompt,
    }
}

/// The hook is not told a command's exit code, but by then the transcript has it.
fn recorded_exit_code(input: &Value, step: &str) -> Option<i64> {
    transcript::find_last(&input["transcript_path"], step, |line| {
        let item = &line["payload"]["item"];
        (line["payload"]["type"] == "item_completed" && item["id"] == step).then(|| item["exit_code"].as_i64())
    })?
}

fn snake_case(name: &str) -> String {
    let word_start = |c: char| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() };
    name.chars().map(word_start).collect::<String>().trim_start_matches('_').into()
}
