//! Snapshots as the window and `belay log` list them.

use belay_history::{Credit, Kind, RepoPath, Snapshot, Store};

use super::{Edge, Reads};
use crate::{
    Error, Result,
    api::*,
    db::{StepKind, StoredCommand},
    index::{self, Place},
    repos::Repo,
    sessions::{Author, Work, standing},
};

const USUAL_PAGE: u32 = 100;
const LONGEST_PAGE: u32 = 10_000;
const MOST_BUCKETS: u32 = 1000;

impl Reads {
    pub fn timeline(&self, request: GetTimeline) -> Result<Timeline> {
        let repo = self.repos.named(&request.repo)?;
        if request.fresh == Some(true) {
            repo.present()?;
        }
        let path = request.path.as_deref().map(RepoPath::new).transpose()?;
        if path.is_some() {
            self.indexes.of(&repo).read_on()?;
        }
        let limit = request.limit.unwrap_or(USUAL_PAGE).clamp(1, LONGEST_PAGE) as usize;
        let mut before = request.cursor.unwrap_or(i64::MAX);
        if let Some(until) = request.until {
            before = before.min(self.indexes.of(&repo).place_at(until)?.map_or(0, |place| place.seq + 1));
        }
        let (mut after, mut session) = (0, request.session);
        if let Some(work) = session
            .as_deref()
            .map(|id| self.sessions.find_work(id))
            .transpose()?
            .flatten()
            .map(Work::recorded)
            .transpose()?
            .filter(|work| work.turn.is_some())
        {
            let seq_of =
                |id| Ok::<_, Error>(self.indexes.of(&repo).place_of(repo.store()?.follow_or_nearest(id)?)?.seq);
            // A turn's checkpoint comes just after its last snapshot.
            before = work.end().map_or(Ok(before), |(end, _)| seq_of(end).map(|end| before.min(end + 2)))?;
            (after, session) = (seq_of(work.start().0)?, Some(work.session.id));
        }
        let filter = index::Filter {
            before,
            after,
            main_line: request.every_save != Some(true),
            path,
            client: request.author,
            session,
        };
        let mut places = self.indexes.of(&repo).places(&filter, limit + 1)?;
        let next = (places.len() > limit).then(|| places[limit - 1].seq);
        places.truncate(limit);
        if request.for_review != Some(true) {
            return self.listing(&repo, &places, next);
        }
        let listed = if filter.main_line { self.with_restores_apart(&repo, &places)? } else { places.clone() };
        let mut page = self.listing(&repo, &listed, next)?;
        if let Some(oldest) = places.last().filter(|_| filter.path.is_none() && filter.client.is_none()) {
            // The page reaches from its oldest save to the page before it.
            let index = self.indexes.of(&repo);
            let from = index.place(oldest.seq - oldest.gathers)?.time;
            let to = request.cursor.map(|seq| index.place(seq)).transpose()?.map(|place| place.time);
            let to = to.or(request.until).unwrap_or(Moment(i64::MAX));
            for number in self.db.sessions_with_turns(repo.id, from, to, limit)? {
                if let Some(session) = self.db.session_numbered(number)?
                    && filter.session.as_ref().is_none_or(|asked| *asked == session.id)
                    && page.sessions.iter().all(|known| known.id != session.id)
                {
                    page.sessions.push(self.session_info(&repo, &session)?);
                }
            }
        }
        Ok(page)
    }

    /// A group that holds a restore gives way to its saves. A checkpoint stays, and its restores follow it.
    fn with_restores_apart(&self, repo: &Repo, places: &[Place]) -> Result<Vec<Place>> {
        let (index, mut apart) = (self.indexes.of(repo), Vec::new());
        for place in places {
            let restores = if place.gathers > 0 { index.restores_in(place)? } else { Vec::new() };
            if !restores.is_empty() && repo.store()?.snapshot(place.id)?.kind == Kind::Group {
                apart.extend(self.gathered_by(repo, place)?);
            } else {
                apart.push(*place);
                apart.extend(restores);
            }
        }
        Ok(apart)
    }

    fn gathered_by(&self, repo: &Repo, gatherer: &Place) -> Result<Vec<Place>> {
        let filter = index::Filter { before: gatherer.seq, ..index::Filter::default() };
        self.indexes.of(repo).places(&filter, gatherer.gathers as usize)
    }

    pub fn saves(&self, request: GetSaves) -> Result<Timeline> {
        let repo = self.repos.named(&request.repo)?;
        let gatherer = self.indexes.of(&repo).place_of(repo.store()?.resolve(&request.id)?)?;
        self.listing(&repo, &self.gathered_by(&repo, &gatherer)?, None)
    }

    pub fn last_pass(&self, request: GetLastPass) -> Result<LastPass> {
        Ok(LastPass { run: self.sessions.last_passed_test(&*self.repos.named(&request.repo)?)? })
    }

    pub fn entry(&self, request: GetEntry) -> Result<Entry> {
        let repo = self.repos.named(&request.repo)?;
        let place = self.indexes.of(&repo).place_of(self.resolve(&repo, &request.at, Edge::End)?.recorded)?;
        self.describe_entry(&repo, &repo.store()?, &place)
    }

    fn listing(&self, repo: &Repo, places: &[Place], next: Option<i64>) -> Result<Timeline> {
        let store = repo.store()?;
        let entries =
            places.iter().map(|place| self.describe_entry(repo, &store, place)).collect::<Result<Vec<_>>>()?;
        let mut named: Vec<SessionInfo> = Vec::new();
        for id in entries.iter().filter_map(|entry| entry.session.as_ref()) {
            if named.iter().all(|known| known.id != *id)
                && let Some(session) = self.db.session_with_id(id)?
            {
                named.push(self.session_info(repo, &session)?);
            }
        }
        Ok(Timeline { entries, sessions: named, next })
    }

    pub fn describe_entry(&self, repo: &Repo, store: &Store, place: &Place) -> Result<Entry> {
        let snapshot = store.snapshot(place.id)?;
        let is_edit = matches!(snapshot.kind, Kind::Save | Kind::Edit | Kind::Command | Kind::Restore)
            || !snapshot.swept.is_empty();
        let author = is_edit.then(|| self.author_of_snapshot(repo, &snapshot)).transpose()?;
        self.describe_entry_by(repo, store, place, snapshot, author)
    }

    /// With no `author`, as for a checkpoint, it goes by the session that the snapshot names.
    pub fn describe_entry_by(
        &self,
        repo: &Repo,
        store: &Store,
        place: &Place,
        snapshot: Snapshot,
        author: Option<Author>,
    ) -> Result<Entry> {
        let author_unknown = matches!(&author, Some(Author::Unknown(suspects)) if suspects.iter().all(|(_, kind)| *kind != StepKind::Unwatched));
        let (credit, turn) = if author_unknown { Default::default() } else { self.credit_for(&snapshot, author)? };
        let first = place.seq - place.gathers;
        let started = if place.gathers > 0 { self.indexes.of(repo).place(first)? } else { *place };
        // A group may be made long after its last save: those between two turns are gathered only at the next prompt.
        let is_group = snapshot.kind == Kind::Group && place.gathers > 0;
        let time = if is_group { self.indexes.of(repo).place(place.seq - 1)?.taken_at } else { place.taken_at };
        let mut commands = self.db.commands_on_snapshots(repo.id, started.time, place.time)?;
        commands.retain(|StoredCommand { run, .. }| {
            let ran_on =
                store.resolve(&run.snapshot).map_err(Error::from).and_then(|id| self.indexes.of(repo).place_of(id));
            ran_on.is_ok_and(|ran_on| (first..=place.seq).contains(&ran_on.seq))
        });
        Ok(Entry {
            id: snapshot.id.to_string(),
            from: snapshot.parents.first().map(ToString::to_string),
            time,
            started: started.taken_at,
            kind: snapshot.kind.as_str().into(),
            subject: snapshot.subject,
            body: snapshot.body,
            client: credit.client,
            session: credit.session,
            turn,
            author_unknown,
            branch: snapshot.branch,
            files: snapshot.files,
            added: snapshot.added,
            removed: snapshot.removed,
            saves: place.gathers as u64,
            result: standing(&commands).map(|command| command.run.clone()),
            commands: commands.into_iter().map(|command| command.run).collect(),
        })
    }

    /// The client and the session to list a snapshot under, and the turn's id.
    fn credit_for(&self, snapshot: &Snapshot, author: Option<Author>) -> Result<(Credit, Option<String>)> {
        let work = match author {
            Some(Author::Person) => return Ok(Default::default()),
            Some(Author::Client(client)) => return Ok((Credit { session: None, client: Some(client) }, None)),
            Some(author @ (Author::Assistant(..) | Author::Unknown(_))) => self
                .works_of(&author)?
                .into_iter()
                .min_by_key(|work| Some(&work.session.id) != snapshot.credit.session.as_ref()),
            Some(Author::Git) | None => {
                let session =
                    snapshot.credit.session.as_deref().map(|id| self.db.session_with_id(id)).transpose()?.flatten();
                let turn = session
                    .as_ref()
                    .map(|it| self.db.turn_at_snapshot(it.number, snapshot.time.into()))
                    .transpose()?
                    .flatten();
                session.map(|session| Work { session, turn })
            }
        };
        Ok(work.map_or((snapshot.credit.clone(), None), |work| {
            (work.session.credit(), work.turn.is_some().then(|| work.id()))
        }))
    }

    pub fn activity(&self, GetActivity { repo, since, until, buckets }: GetActivity) -> Result<Activity> {
        if until <= since || !(1..=MOST_BUCKETS).contains(&buckets) {
            return Err(Error::new(format!("activity takes an interval, and from 1 to {MOST_BUCKETS} buckets")));
        }
        let width = (until.0 - since.0).unsigned_abs().div_ceil(buckets.into()) as i64;
        let empty = |at: i64| ActivityBucket {
            start: Moment(since.0 + at * width),
            saves: 0,
            in_sessions: 0,
            passed: 0,
            failed: 0,
        };
        let mut buckets: Vec<_> = (0..buckets.into()).map(empty).collect();
        for repo in self.repos.named_or_all(repo.as_deref())?.iter().filter(|repo| repo.store().is_ok()) {
            for (at, saves, in_sessions) in self.indexes.of(repo).count_saves(since, until, width)? {
                buckets[at].saves += saves;
                buckets[at].in_sessions += in_sessions;
            }
            for (at, passed, failed) in self.db.count_results(repo.id, since, until, width)? {
                buckets[at].passed += passed;
                buckets[at].failed += failed;
            }
        }
        Ok(Activity { buckets })
    }
}
