//! Packing when idle, and holding histories to `max_history_mb` and `max_total_mb`.

use std::{cmp::Reverse, collections::HashMap, sync::Arc, time::Duration};

use belay_history::{SnapshotId, Thinned};

use crate::{Result, api::*, app::Engine, config::MB, repos::Repo, text::counted, threads::Woken};

/// A repository that is never idle is tidied this often all the same.
const BUSY_TIDY: Duration = Duration::from_secs(10 * 60);
/// Thinning rewrites all of a history. Once it has fallen short, it is tried again only this much later, or when
/// the history has grown by a tenth.
const RETRY: Duration = Duration::from_secs(6 * 3600);
/// Past a limit, a history's indexes keep at most one part in so many of it. History is never thinned to give them more.
const PARTS_OF_LIMIT: u64 = 4;

/// What the background work remembers of one repository.
struct Seen {
    now: Option<SnapshotId>,
    is_tidy: bool,
    /// The last try failed, and the next does not come early.
    has_failed: bool,
    tidied_at: Moment,
}

/// When thinning last fell short, and at what size.
type Shortfalls = HashMap<i64, (Moment, u64)>;

pub fn keep_small(engine: &Engine) {
    let (mut seen, mut shortfalls) = (HashMap::new(), Shortfalls::new());
    engine.actions.reserve.refill();
    while let Some(woken) = engine.chores.size.bell.wait(&engine.threads, super::pace(engine)) {
        // Only a change of the settings rings.
        if woken == Woken::ByRing {
            seen.clear();
            shortfalls.clear();
        }
        engine.actions.reserve.refill();
        let mut has_tidied = false;
        for repo in engine.repos.all() {
            let now = repo.store().ok().and_then(|store| Some(store.tips().ok()??.now));
            let seen = seen.entry(repo.id).or_insert(Seen {
                now,
                is_tidy: false,
                has_failed: false,
                tidied_at: engine.clock.now(),
            });
            let untidied = time_since(engine, seen.tidied_at);
            let is_idle = std::mem::replace(&mut seen.now, now) == now;
            let has_index_grown = engine.reads.indexes.of(&repo).take_growth();
            seen.is_tidy &= is_idle && untidied < RETRY && !has_index_grown;
            let is_urgent = || !seen.has_failed && repo.store().is_ok_and(|store| store.has_many_packs());
            if now.is_some() && !seen.is_tidy && (is_idle || untidied >= BUSY_TIDY || is_urgent()) && !repo.is_stuck() {
                (seen.is_tidy, seen.tidied_at, has_tidied) = (is_idle, engine.clock.now(), true);
                let outcome = tidy(engine, &repo, &mut shortfalls);
                seen.has_failed = outcome.is_err();
                if let Err(error) = outcome {
                    engine.repos.set_warning(&repo, Some(format!("History could not be packed: {}", error.message)));
                }
            }
        }
        if has_tidied {
            hold_total(engine, &mut shortfalls);
        }
    }
}

/// A clock that was set back must not put work off until it has caught up.
fn time_since(engine: &Engine, then: Moment) -> Duration {
    Duration::from_millis(engine.clock.now().0.abs_diff(then.0))
}

fn tidy(engine: &Engine, repo: &Repo, shortfalls: &mut Shortfalls) -> Result<()> {
    let recorder = repo.recorder()?;
    if recorder.store().needs_packing()
        && let Err(error) = recorder.pack()
    {
        // Packing reads what nothing else has read for a while, so it is often the first to meet damage.
        if engine.threads.is_stopping() || recorder.repair()?.is_none() {
            return Err(error.into());
        }
        recorder.pack()?;
    }
    hold_own(engine, repo, shortfalls).map(drop)
}

/// Holds one history and its indexes to `max_history_mb`, and gives notes on what that took.
fn hold_own(engine: &Engine, repo: &Repo, shortfalls: &mut Shortfalls) -> Result<Vec<String>> {
    let limit = engine.config().history.max_history_mb;
    let Some(thinned) = thin(engine, repo, limit * MB, shortfalls)? else { return Ok(Vec::new()) };
    let (bytes, indexes) = (size(engine, repo), engine.reads.indexes.of(repo).bytes_with_commits());
    let indexes = (indexes > limit * MB / PARTS_OF_LIMIT).then(|| format!("its search index ({})", megabytes(indexes)));
    let culprits: Vec<_> =
        (!thinned.largest.is_empty()).then(|| largest(&thinned)).into_iter().chain(indexes).collect();
    let warning = (bytes > limit * MB && !culprits.is_empty()).then(|| {
        format!(
            "History takes {}, more than max_history_mb ({limit}), and what is left is never thinned. Largest: {}. \
             Raise the limit, or exclude and purge what you do not need.",
            megabytes(bytes),
            culprits.join(", ")
        )
    });
    engine.repos.set_warning(repo, warning.clone());
    Ok(account(&thinned).into_iter().chain(warning).collect())
}

/// Holds all histories to `max_total_mb`: first those above an even share, the largest first, and then any.
/// Gives notes by repository.
fn hold_total(engine: &Engine, shortfalls: &mut Shortfalls) -> Vec<(i64, String)> {
    let limit = engine.config().history.max_total_mb;
    let mut repos: Vec<(u64, Arc<Repo>)> =
        engine.repos.all().into_iter().map(|repo| (size(engine, &repo), repo)).collect();
    repos.sort_by_key(|(size, _)| Reverse(*size));
    let mut total: u64 = repos.iter().map(|(size, _)| size).sum();
    let (mut notes, mut culprits) = (Vec::new(), None);
    for floor in [limit * MB / repos.len().max(1) as u64, 0] {
        for (known, repo) in repos.iter_mut().filter(|(known, _)| *known > floor) {
            let Some(excess) = total.checked_sub(limit * MB).filter(|excess| *excess > 0) else { break };
            match thin(engine, repo, known.saturating_sub(excess).max(floor), shortfalls) {
                Ok(Some(thinned)) => {
                    notes.extend(account(&thinned).map(|note| (repo.id, note)));
                    culprits = culprits
                        .or((!thinned.largest.is_empty()).then(|| format!("{}: {}", repo.name, largest(&thinned))));
                }
                Ok(None) => {}
                Err(error) => tracing::warn!(repo.name, %error, "could not thin"),
            }
            total -= std::mem::replace(known, size(engine, repo));
            total += *known;
        }
    }
    let chore = &engine.chores.size;
    if total <= limit * MB {
        chore.report(engine, Vec::new());
    } else if culprits.is_some() || chore.problems.lock().is_empty() {
        let problem = format!(
            "All histories together take {}, more than max_total_mb ({limit}), and what is left is never thinned.{}",
            megabytes(total),
            culprits.map(|culprits| format!(" Largest in {culprits}.")).unwrap_or_default()
        );
        notes.extend(repos.first().map(|(_, repo)| (repo.id, problem.clone())));
        chore.report(engine, vec![problem]);
    }
    notes
}

/// `None` if it fell short a little while ago, and would again.
fn thin(engine: &Engine, repo: &Repo, limit: u64, shortfalls: &mut Shortfalls) -> Result<Option<Thinned>> {
    let bytes = size(engine, repo);
    if bytes <= limit {
        return Ok(Some(Thinned::default()));
    } else if shortfalls
        .get(&repo.id)
        .is_some_and(|(when, then)| time_since(engine, *when) < RETRY && bytes <= then + then / 10)
    {
        return Ok(None);
    }
    shortfalls.insert(repo.id, (engine.clock.now(), bytes));
    let (index, room) = (engine.reads.indexes.of(repo), limit / PARTS_OF_LIMIT);
    index.fit_into(room.saturating_sub(index.bytes_with_commits().saturating_sub(index.bytes())))?;
    let for_history = limit - index.bytes_with_commits().min(room);
    let thinned = repo.recorder()?.thin_keeping(for_history, &engine.db.states_to_keep(repo.id)?)?;
    match size(engine, repo) {
        bytes if bytes <= limit => drop(shortfalls.remove(&repo.id)),
        bytes => drop(shortfalls.insert(repo.id, (engine.clock.now(), bytes))),
    }
    tracing::info!(repo.name, thinned.snapshots_dropped, thinned.versions_dropped, "thinned");
    Ok(Some(thinned))
}

pub fn compact(engine: &Engine, request: Compact) -> Result<Compacted> {
    let (repos, mut shortfalls, mut answers) =
        (engine.repos.named_or_all(request.repo.as_deref())?, Shortfalls::new(), Vec::new());
    for repo in &repos {
        let (recorder, bytes_before) = (repo.recorder()?, size(engine, repo));
        // What was just saved is packed too, where it can be recorded.
        recorder.sync().ok();
        recorder.compact().map_err(|error| crate::Error::from(error).next(crate::error::RUN_DOCTOR))?;
        answers.push((bytes_before, hold_own(engine, repo, &mut shortfalls)?));
    }
    let total_notes = hold_total(engine, &mut Shortfalls::new());
    let finish = |(repo, (bytes_before, mut notes)): (&Arc<Repo>, (u64, Vec<String>))| {
        notes.extend(total_notes.iter().filter(|(id, _)| *id == repo.id).map(|(_, note)| note.clone()));
        engine.reads.indexes.of(repo).compact()?;
        Ok(CompactedRepo { name: repo.name.clone(), bytes_before, bytes_after: size(engine, repo), notes })
    };
    Ok(Compacted { repos: repos.iter().zip(answers).map(finish).collect::<Result<_>>()? })
}

/// Of a history and its indexes.
fn size(engine: &Engine, repo: &Repo) -> u64 {
    repo.store().map_or(0, |store| store.disk_bytes()) + engine.reads.indexes.of(repo).bytes_with_commits()
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / MB as f64)
}

fn largest(thinned: &Thinned) -> String {
    thinned.largest.iter().map(|(path, bytes)| format!("{path} ({})", megabytes(*bytes))).collect::<Vec<_>>().join(", ")
}

fn account(thinned: &Thinned) -> Option<String> {
    let Thinned { snapshots_dropped: snapshots, versions_dropped: versions, .. } = *thinned;
    (snapshots + versions > 0).then(|| {
        format!("Thinned out {} and {} of large files.", counted(snapshots, "save"), counted(versions, "old version"))
    })
}
