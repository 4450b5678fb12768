//! Past conversations about the watched folders, from the assistants' own transcripts.

use std::collections::BTreeMap;

use belay_assistants::{HOOK_PATIENCE, PRODUCTS, PastConversation, Product, Skipped, past_conversations};

use crate::{
    Error, Result,
    api::{ImportConversations, ImportResult, Imported, ImportedEntry},
    app::Engine,
    repos::Repo,
    sessions::Transcript,
    text::{clip, counted},
};

/// What became of one conversation, in the order in which that is told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    New,
    Grown,
    ImportedBefore,
    Recorded,
}

pub fn import(engine: &Engine, request: ImportConversations) -> Result<Imported> {
    let (mut found, mut skipped) = (Vec::new(), Vec::new());
    for product in products(request.client.as_deref())? {
        let (conversations, unread) = past_conversations(product, &engine.options.machine);
        let watched = |it: PastConversation| Some((product, engine.repos.holding(&it.folder)?, it));
        found.extend(conversations.into_iter().filter_map(watched));
        skipped.extend(unread);
    }
    // A conversation that was resumed under a new id must come after the one whose turns it copies.
    found.sort_by_key(|(.., conversation)| conversation.started);
    let mut fates = BTreeMap::<_, BTreeMap<Fate, usize>>::new();
    for (product, repo, conversation) in found.iter().take_while(|_| !engine.threads.is_stopping()) {
        if let Some(fate) = import_one(engine, product.name(), repo, conversation, &mut skipped)? {
            *fates.entry((&repo.name, product.title())).or_default().entry(fate).or_default() += 1;
        }
    }
    engine.db.flush()?;
    engine.repos.all().iter().for_each(|repo| engine.repos.timeline_changed(repo));
    if engine.threads.is_stopping() {
        return Err(Error::new("Belay stopped during the import").next("Run it again: nothing is imported twice."));
    }
    let entries = fates.into_iter().map(|((repo, title), fates)| summary(repo, title, &fates));
    let skipped = skipped.into_iter().map(|Skipped { path, why }| ImportedEntry {
        name: path.display().to_string(),
        result: ImportResult::Failed,
        detail: format!("skipped: {why}"),
    });
    Ok(Imported { entries: entries.chain(skipped).collect() })
}

fn products(wanted: Option<&str>) -> Result<Vec<&'static dyn Product>> {
    let all: Vec<_> = PRODUCTS.into_iter().filter(|product| product.transcripts().is_some()).collect();
    let Some(wanted) = wanted else { return Ok(all) };
    all.iter().find(|product| product.name() == wanted).map(|product| vec![*product]).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|product| product.name()).collect();
        Error::new(format!("Belay cannot read the transcripts of \"{}\"", clip(wanted, 100)))
            .next(format!("It reads those of: {}.", names.join(", ")))
    })
}

/// Gives nothing for one that is skipped, or in which nothing was said.
fn import_one(
    engine: &Engine,
    client: &str,
    repo: &Repo,
    conversation: &PastConversation,
    skipped: &mut Vec<Skipped>,
) -> Result<Option<Fate>> {
    // One that was resumed after Belay was connected is imported up to there. A hook dates a prompt a moment late.
    let hooked = engine.db.sessions_of_conversation(&conversation.id)?;
    let hooked_since = hooked.iter().map(|session| session.started.minus(HOOK_PATIENCE).0).min();
    if hooked_since.is_some_and(|since| since <= conversation.started) {
        return Ok(Some(Fate::Recorded));
    }
    if let Err(error) = repo.store() {
        let unusable = Skipped { path: repo.root.clone(), why: error.message };
        skipped.extend((!skipped.contains(&unusable)).then_some(unusable));
        return Ok(None);
    }
    let so_far = engine.db.imported_so_far(client, &conversation.id)?;
    if so_far.is_some_and(|it| it.repo != repo.id) {
        return Ok(Some(Fate::ImportedBefore));
    }
    let Some(events) = &conversation.events(skipped) else { return Ok(None) };
    let events = &events[..events.partition_point(|event| hooked_since.is_none_or(|since| event.time < since))];
    let branch = conversation.branch.as_deref();
    let transcript =
        Transcript { client, conversation: &conversation.id, folder: &conversation.folder, branch, events };
    Ok(match (engine.sessions.import(repo, &transcript, so_far)?, so_far) {
        (true, None) => Some(Fate::New),
        (true, Some(_)) => Some(Fate::Grown),
        (false, Some(_)) => Some(Fate::ImportedBefore),
        (false, None) => hooked_since.map(|_| Fate::Recorded),
    })
}

fn summary(repo: &str, assistant: &str, fates: &BTreeMap<Fate, usize>) -> ImportedEntry {
    let told = |(fate, count): (&Fate, &usize)| {
        let words = match fate {
            Fate::New => "imported",
            Fate::Grown => "brought up to date",
            Fate::ImportedBefore => "imported before",
            Fate::Recorded => "already recorded by hooks",
        };
        format!("{} {words}", counted(*count, "conversation"))
    };
    let has_changed = fates.keys().any(|fate| matches!(fate, Fate::New | Fate::Grown));
    ImportedEntry {
        name: repo.into(),
        result: if has_changed { ImportResult::Imported } else { ImportResult::Unchanged },
        detail: format!("{assistant}: {}", fates.iter().map(told).collect::<Vec<_>>().join(", ")),
    }
}
