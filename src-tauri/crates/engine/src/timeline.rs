//! Snapshots as the window and `belay log` list them.

use belay_history::{RepoPath, Store};

use crate::{
    Engine, Error, Result,
    api::*,
    database::Queries,
    index::{self, Place},
    reads::{self, Edge},
    repos::Repo,
    sessions::{self, commands},
};

const USUAL_PAGE: u32 = 100;
const LONGEST_PAGE: u32 = 10_000;
const MOST_BUCKETS: u32 = 1000;

pub fn page(engine: &Engine, request: GetTimeline) -> Result<Timeline> {
    let repo = engine.repo(&request.repo)?;
    if request.fresh == Some(true) {
        repo.present()?;
    }
    let path = request.path.as_deref().map(RepoPath::new).transpose()?;
    if path.is_some() {
        index::read_on(engine, &repo)?;
    }
    let limit = request.limit.unwrap_or(USUAL_PAGE).clamp(1, LONGEST_PAGE) as usize;
    let mut before = request.cursor.unwrap_or(i64::MAX);
    if let Some(until) = request.until {
        before = before.min(index::place_at(&repo, until)?.map_or(0, |place| place.seq + 1));
    }
    let filter = index::Filter {
        before,
        main_line: request.every_save != Some(true),
        path,
        client: request.author,
        session: request.session,
    };
    let mut places = index::places(&repo, &filter, limit + 1)?;
    let next = (places.len() > limit).then(|| places[limit - 1].seq);
    places.truncate(limit);
    listing(engine, &repo, &places, next)
}

pub fn saves(engine: &Engine, request: GetSaves) -> Result<Timeline> {
    let repo = engine.repo(&request.repo)?;
    let gatherer = index::place_of(&repo, repo.store()?.resolve(&request.id)?)?;
    let filter = index::Filter { before: gatherer.seq, ..index::Filter::default() };
    listing(engine, &repo, &index::places(&repo, &filter, gatherer.gathers as usize)?, None)
}

pub fn entry(engine: &Engine, request: GetEntry) -> Result<Entry> {
    let repo = engine.repo(&request.repo)?;
    let place = index::place_of(&repo, reads::resolve(engine, &repo, &request.at, Edge::End)?.snapshot)?;
    describe(engine, &repo, &repo.store()?, &place)
}

fn listing(engine: &Engine, repo: &Repo, places: &[Place], next: Option<i64>) -> Result<Timeline> {
    let store = repo.store()?;
    let entries = places.iter().map(|place| describe(engine, repo, &store, place)).collect::<Result<Vec<_>>>()?;
    let mut named: Vec<SessionInfo> = Vec::new();
    for id in entries.iter().filter_map(|entry| entry.session.as_ref()) {
        if named.iter().all(|known| known.id != *id)
            && let Some(session) = sessions::find(engine, id)?
        {
            named.push(session.info(engine, repo)?);
        }
    }
    Ok(Timeline { entries, sessions: named, next })
}

pub fn describe(engine: &Engine, repo: &Repo, store: &Store, place: &Place) -> Result<Entry> {
    let snapshot = store.snapshot(place.id)?;
    let first = place.seq - place.gathers;
    let started = if place.gathers > 0 { index::place(repo, first)?.time } else { place.time };
    let mut commands = commands::on_snapshots(engine, repo, started, place.time)?;
    commands.retain(|run| {
        let ran_on = store.resolve(&run.snapshot).map_err(Error::from).and_then(|id| index::place_of(repo, id));
        ran_on.is_ok_and(|ran_on| (first..=place.seq).contains(&ran_on.seq))
    });
    Ok(Entry {
        id: snapshot.id.to_string(),
        from: snapshot.parents.first().map(ToString::to_string),
        time: place.time,
        started,
        kind: snapshot.kind.as_str().into(),
        subject: snapshot.subject,
        body: snapshot.body,
        client: snapshot.credit.client,
        session: snapshot.credit.session,
        branch: snapshot.branch,
        files: snapshot.files,
        added: snapshot.added,
        removed: snapshot.removed,
        saves: place.gathers as u64,
        commands,
    })
}

pub fn activity(engine: &Engine, GetActivity { repo, since, until, buckets }: GetActivity) -> Result<Activity> {
    if until <= since || !(1..=MOST_BUCKETS).contains(&buckets) {
        return Err(Error::new(format!("activity takes an interval, and from 1 to {MOST_BUCKETS} buckets")));
    }
    let width = (until.0 - since.0).unsigned_abs().div_ceil(buckets.into()) as i64;
    let empty = |at: i64| ActivityBucket { start: Moment(since.0 + at * width), saves: 0, in_sessions: 0 };
    let mut buckets: Vec<_> = (0..buckets.into()).map(empty).collect();
    for repo in engine.repos_named(repo.as_deref())?.iter().filter(|repo| repo.store().is_ok()) {
        let counts: Vec<(usize, u64, u64)> = index::listed(repo)?.all(
            "SELECT (time - ?1) / ?3, count(*), count(session) FROM snapshots
             WHERE time >= ?1 AND time < ?2 AND kind NOT IN ('group', 'checkpoint') GROUP BY 1",
            (since, until, width),
            |row| row.try_into(),
        )?;
        for (at, saves, in_sessions) in counts {
            buckets[at].saves += saves;
            buckets[at].in_sessions += in_sessions;
        }
    }
    Ok(Activity { buckets })
}
