use std::path::PathBuf;

use serde_json::{Value, json};

use crate::events::{Briefing, Edit, Heard, Outcome, Stage, Unreadable, folders, one_or_many, text};
use crate::settings::{ENTRY_NAME, Hooks, OwnFile, Rule, SIGNATURE, peek};
use crate::{GuardLevel, Guarding, Link, Machine, Product, Ruling};

pub struct Opencode;

/// It runs no hook programs, but loads plugins. This one runs `belay hook` with what it is given.
const PLUGIN: &str = include_str!("opencode_plugin.ts");

const TOOLS: [&str; 5] = ["bash", "edit", "multiedit", "write", "apply_patch"];

const SERVERS_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

impl Product for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "opencode"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.place("XDG_CONFIG_HOME", ".config").join("opencode")
    }

    fn servers_file(&self, machine: &Machine) -> PathBuf {
        let present = self.former_servers_files(machine).into_iter().find(|file| file.exists());
        present.unwrap_or_else(|| self.folder(machine).join(SERVERS_FILES[0]))
    }

    fn former_servers_files(&self, machine: &Machine) -> Vec<PathBuf> {
        SERVERS_FILES.map(|name| self.folder(machine).join(name)).into()
    }

    fn section(&self) -> &'static str {
        "mcp"
    }

    fn entry(&self, _: &Machine, link: Link<'_>) -> Value {
        json!({ "type": "remote", "url": link.url, "oauth": false, "headers": link.headers() })
    }

    /// It asks nothing unless the person has told it to. The last rule that fits decides, so these come after `*`.
    fn rules(&self, machine: &Machine, tools: &[&str]) -> Option<Vec<Rule>> {
        let file = self.servers_file(machine);
        let rule = |tool| Rule::key(&file, &["permission", &format!("{ENTRY_NAME}_{tool}")], json!("allow"));
        let permission = &peek(&file)["permission"];
        // One word for all tools leaves no room for a rule, and a rule for all of Belay's is the person's decision.
        let is_settled = permission == "ask" || !permission[format!("{ENTRY_NAME}_*")].is_null();
        (!is_settled).then(|| tools.iter().filter(|_| permission["*"] == "ask").map(rule).collect())
    }

    fn hooks(&self, machine: &Machine, guard: GuardLevel) -> Option<Hooks> {
        let command = json!(machine.hook_words(self.name())).to_string();
        let plugin =
            PLUGIN.replacen(r#"["TOOLS"]"#, &json!(TOOLS).to_string(), 1).replacen(r#"["COMMAND"]"#, &command, 1);
        let plugin = plugin.replacen("10_000", &format!("{}_000", guard.timeout_seconds()), 1);
        let path = self.folder(machine).join("plugins").join("belay.ts");
        Some(Hooks::Own { files: vec![OwnFile { path, text: format!("// {SIGNATURE}\n{plugin}") }], command })
    }

    fn read(&self, _: &Machine, message: &Value) -> Result<Heard, Unreadable> {
        let mut heard = Heard::new(self, text(message, "conversation")?, folders(message, "directory")?);
        let (input, output) = (&message["input"], &message["output"]);
        match text(message, "event")? {
            "tool.execute.before" => tool(&mut heard, input, &output["args"], Stage::Before, output)?,
            "tool.execute.after" => tool(&mut heard, input, &input["args"], Stage::Done, output)?,
            "tool.failed" => {
                tool(&mut heard, input, &input["state"]["input"], Stage::Failed, &input["state"]["error"])?
            }
            _ if message["subagent"] == true => {}
            "start" => heard.briefing = Briefing::Now,
            "chat.message" => heard.prompt(&own_words(&output["parts"])),
            "session.idle" => heard.end_of_turn(output["text"].as_str()),
            "dispose" => heard.end(),
            _ => {}
        }
        Ok(heard)
    }

    fn guarding(&self) -> Option<Guarding> {
        Some(Guarding::USUAL)
    }

    fn rule(&self, _: &Value, ruling: &Ruling) -> Value {
        let Ruling::Refuse(why) = ruling else { return Value::Null };
        json!({ "refusal": why })
    }

    fn reply(&self, _: &Value, context: Option<&str>) -> Option<Value> {
        Some(json!({ "context": context? }))
    }
}

/// What it adds to a message, such as the content of a file that is named, is marked as synthetic.
fn own_words(parts: &Value) -> String {
    let typed = one_or_many(parts).iter().filter(|part| part["type"] == "text" && part["synthetic"] != true);
    let words = typed.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n");
    // `opencode run` puts quotes around an argument that has a space in it.
    match words.strip_prefix('"').and_then(|words| words.strip_suffix('"')) {
        Some(inside) if !inside.replace("\\\"", "").contains('"') => inside.replace("\\\"", "\""),
        _ => words,
    }
}

fn tool(heard: &mut Heard, call: &Value, arguments: &Value, stage: Stage, result: &Value) -> Result<(), Unreadable> {
    let step = call["callID"].as_str();
    let file = || Edit::of(arguments, "filePath");
    let edit = match text(call, "tool")? {
        "bash" => {
            let command = text(arguments, "command")?;
            heard.is_powershell = false;
            heard.runs_in(&arguments["workdir"]);
            match stage {
                Stage::Before => heard.before_command(step, command),
                _ => heard.after_command(
                    step,
                    command,
                    Outcome::with_streams(result["metadata"]["exit"].as_i64(), result),
                ),
            }
            return Ok(());
        }
        "edit" => file()?.replacing(&arguments["oldString"], &arguments["newString"]),
        "multiedit" => file()?.replacing_each(&arguments["edits"], "oldString", "newString"),
        "write" => file()?.writing(&arguments["content"]),
        "apply_patch" => Edit::of_patch(text(arguments, "patchText")?),
        _ => return Ok(()),
    };
    heard.edit(step, stage, edit);
    Ok(())
}
