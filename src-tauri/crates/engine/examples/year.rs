//! Fills a home with months of work in minutes, for bench/year.test.ts: a real engine records small edits to a folder's
//! files, on a clock that starts in the past and ends shortly before the present.
//!
//! Usage: `year FOLDER SAVES`, with `BELAY_HOME` set.

use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use belay_engine::{
    Engine, Options,
    api::{Access, AddClient, AddRepo, Caller, Front, GetEntry, WaitUntilRead},
    tools::{self, Stop},
};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::{Value, json};

const REPO: &str = "year";
/// 100,000 saves take 365 days.
const BETWEEN_SAVES: SignedDuration = SignedDuration::from_secs(315);
/// Work comes in stretches on three files. Every other stretch is an assistant's session.
const STRETCH: usize = 20;
/// Lives for one save, halfway through.
const NEEDLE: &str = "brieflyLivedNeedle";

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The same choice on every run.
fn choose(what: &str, number: usize, among: usize) -> usize {
    crc32fast::hash(format!("{what} {}", number * number).as_bytes()) as usize % among
}

/// Replaces, adds or removes a line. New lines are real ones from `donor`, made unique.
fn edit(file: &Path, donor: &Path, save: usize) -> Outcome<()> {
    let (text, donor) = (fs::read_to_string(file)?, fs::read_to_string(donor)?);
    let (mut lines, donor): (Vec<_>, Vec<_>) = (text.lines().collect(), donor.lines().collect());
    let borrowed = donor[choose("donor line", save, donor.len())];
    let new = format!("{} // {save}", borrowed.split(" // ").next().unwrap_or_default());
    let at = choose("line", save, lines.len());
    match choose("edit", save, 5) {
        0 if lines.len() > 10 => _ = lines.remove(at),
        1 => lines.insert(at, &new),
        _ => lines[at] = &new,
    }
    Ok(fs::write(file, lines.join("\n") + "\n")?)
}

fn main() -> Outcome<()> {
    let [_, folder, saves] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: year FOLDER SAVES".into());
    };
    let (folder, saves) = (PathBuf::from(folder), saves.parse::<usize>()?);
    let mut files: Vec<_> = ignore::Walk::new(&folder).flatten().map(ignore::DirEntry::into_path).collect();
    files.retain(|path| path.is_file());
    files.sort();

    let now = Arc::new(Mutex::new(Timestamp::now() - BETWEEN_SAVES * i32::try_from(saves + 1)?));
    let clock = now.clone();
    let options = Options { clock: Arc::new(move || *clock.lock()), ..Options::from_environment(Front::Headless)? };
    let engine = Engine::open(options)?;
    engine.call(Caller::Window, AddRepo { path: folder.clone(), name: Some(REPO.into()) })?;
    engine.call(Caller::Window, WaitUntilRead { repo: REPO.into() })?;
    let token = engine.call(Caller::Window, AddClient { name: "assistant".into(), access: Access::default() })?.token;
    let client = engine.authenticate(&token)?.ok_or("the new token is unknown")?;
    let call = |tool: &str, arguments: Value| -> Outcome<Value> {
        let tool = tools::named(tool).ok_or("no such tool")?;
        let answer = engine.call_tool(&client, tool, serde_json::from_value(arguments)?, &Stop::default());
        if answer.is_error { Err(answer.text.into()) } else { Ok(answer.structured.unwrap_or_default()) }
    };
    let some_words = |what: &str, stretch: usize| -> Outcome<String> {
        let text = fs::read_to_string(&files[choose(what, stretch, files.len())])?;
        let words: Vec<_> = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| word.len() > 2).collect();
        let chosen = words.iter().cycle().skip(choose("word", stretch, text.len())).take(10);
        Ok(chosen.copied().collect::<Vec<_>>().join(" "))
    };

    for stretch in 0..saves / STRETCH {
        let start = json!({ "repo": REPO, "description": some_words("goal", stretch)? });
        let session = (stretch % 2 == 1).then(|| call("start_session", start)).transpose()?;
        for save in stretch * STRETCH..(stretch + 1) * STRETCH {
            *now.lock() += BETWEEN_SAVES;
            let file = &files[choose("file", stretch * 3 + save % 3, files.len())];
            match save.checked_sub(saves / 2) {
                Some(0) => fs::write(folder.join("scratch.ts"), format!("export const {NEEDLE} = 1;\n"))?,
                Some(1) => fs::remove_file(folder.join("scratch.ts"))?,
                _ => edit(file, &files[choose("donor", save, files.len())], save)?,
            }
            engine.call(Caller::Window, GetEntry { repo: REPO.into(), at: "now".into() })?;
            if session.is_some() && save % 10 == 9 {
                call("checkpoint", json!({ "repo": REPO, "title": some_words("title", save)? }))?;
            }
        }
        if let Some(session) = session {
            let notes = some_words("notes", stretch)?;
            call("end_session", json!({ "sessionId": session["sessionId"], "outcome": "worked", "notes": notes }))?;
        }
    }
    engine.stop();
    Ok(())
}
