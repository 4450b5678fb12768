//! A loss in words.

use belay_history::Hidden;
use belay_spares::{Item, Loss};

use crate::{
    api::{LossInfo, Moment},
    repos::Repo,
    text::{clip, counted, visible},
};

pub const A_RESCUE: &str = "a rescue";
/// More names than this in a line are not read. A rescue's preview has them all.
const MOST_NAMED: usize = 6;
/// In bytes. A stash's message or a path can be of any length.
const LONGEST_NAME: usize = 160;

pub fn info(repo: &Repo, loss: &Loss) -> LossInfo {
    let cause = loss.cause.as_ref();
    let turn = |session: &String| {
        cause.and_then(|it| it.turn).map_or_else(|| session.clone(), |turn| format!("{session}/{turn}"))
    };
    LossInfo {
        id: loss.id.clone(),
        repo: repo.name.clone(),
        what: described(&loss.items, None),
        time: Moment(loss.time),
        by: cause.map_or("unknown", |cause| &cause.client).into(),
        turn: cause.and_then(|cause| cause.session.as_ref()).map(turn),
        expires: Moment(loss.expires),
    }
}

/// As in ".env (overwritten), notes/a.md and 3 more". What is `hidden` is only counted: even its name is closed.
pub fn described<'a>(items: impl IntoIterator<Item = &'a Item>, hidden: Option<&Hidden>) -> String {
    let is_closed = |item: &&Item| {
        item.place().zip(hidden).is_some_and(|(place, hidden)| hidden.reason(&place.for_patterns(), false).is_some())
    };
    let (closed, mut open): (Vec<_>, Vec<_>) = items.into_iter().partition(is_closed);
    // What is gravest is named first.
    open.sort_by_cached_key(|item| item.place().map(|place| !Hidden::is_secret(place.as_bytes())));
    let name = |item: &&Item| {
        let name = visible(&clip(&item.to_string(), LONGEST_NAME));
        if matches!(item, Item::File { is_overwritten: true, .. }) { format!("{name} (overwritten)") } else { name }
    };
    let closed = (!closed.is_empty()).then(|| counted(closed.len(), "secret file"));
    let more = (open.len() > MOST_NAMED).then(|| format!("{} more", open.len() - MOST_NAMED));
    let mut names: Vec<_> = closed.into_iter().chain(open.iter().take(MOST_NAMED).map(name)).chain(more).collect();
    match (names.pop().unwrap_or_default(), names.is_empty()) {
        (only, true) => only,
        (last, false) => format!("{} and {last}", names.join(", ")),
    }
}

pub fn for_assistant(repo: &Repo, losses: &[&Loss], hidden: &Hidden) -> String {
    let ids: Vec<_> = losses.iter().map(|loss| loss.id.as_str()).collect();
    format!(
        "Belay saw this destroyed during that step: {}. It has a spare. If that was not meant, tell the person, who can \
         bring it back with `belay rescue {} {}`.",
        described(losses.iter().flat_map(|loss| &loss.items), Some(hidden)),
        shell_words::quote(&repo.name),
        ids.join(" ")
    )
}
