//! How a shell command ended, as each assistant tells it. Where it does not tell, the result is unknown, not passed.

use serde_json::Value;

pub struct Outcome {
    pub exit_code: Option<i64>,
    pub failed: bool,
    pub output: String,
}

/// Nothing for a command that never ran.
pub fn of(assistant: &str, input: &Value) -> Option<Outcome> {
    if input["failure_type"] == "permission_denied" {
        return None;
    }
    if input["hook_event_name"].as_str()?.ends_with("Failure") {
        let output = input["error"].as_str().or(input["error_message"].as_str()).unwrap_or_default();
        let exit_code = output.lines().next().and_then(|line| number_after(line, "Exit code "));
        let interrupted = input["is_interrupt"] == true;
        return Some(Outcome {
            exit_code: exit_code.filter(|_| !interrupted),
            failed: !interrupted,
            output: output.into(),
        });
    }
    let (arguments, response) = (&input["tool_input"], &input["tool_response"]);
    Some(match assistant {
        "claude-code" => {
            // This event means success, but for a command that is still running or whose code was explained away.
            let unsure = arguments["run_in_background"] == true
                || response["interrupted"] == true
                || !response["backgroundTaskId"].is_null()
                || !response["returnCodeInterpretation"].is_null();
            ended((!unsure).then_some(0), streams(response))
        }
        "cursor" => {
            let output = &input["tool_output"];
            let result = output.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
            let result = result.as_ref().unwrap_or(output);
            ended(result["exitCode"].as_i64(), streams(result))
        }
        "gemini" => gemini(arguments, response),
        _ => ended(response["exit_code"].as_i64(), streams(response)),
    })
}

/// Gemini CLI writes a report for the model: the output, then a line for each thing that went wrong.
fn gemini(arguments: &Value, response: &Value) -> Outcome {
    let report = response["llmContent"].as_str().unwrap_or_default();
    let exit_code = report.lines().rev().find_map(|line| number_after(line, "Exit Code: "));
    let killed = report.lines().any(|line| line.starts_with("Signal: ") && line != "Signal: (none)");
    if exit_code.is_none() && (killed || !response["error"].is_null()) {
        return Outcome { exit_code, failed: true, output: report.into() };
    }
    // A cancelled or detached command gets a sentence in place of the report.
    let finished = report.lines().any(|line| line.starts_with("Output: ")) && arguments["is_background"] != true;
    ended(exit_code.or(finished.then_some(0)), report.into())
}

fn ended(exit_code: Option<i64>, output: String) -> Outcome {
    Outcome { exit_code, failed: exit_code.is_some_and(|code| code != 0), output }
}

fn streams(result: &Value) -> String {
    let parts = [result, &result["output"], &result["stdout"], &result["stderr"]];
    parts.into_iter().filter_map(Value::as_str).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn number_after(line: &str, label: &str) -> Option<i64> {
    line.strip_prefix(label)?.split_whitespace().next()?.parse().ok()
}
