//! The owner's rescue of what was destroyed, by itself or as part of an undo. No preview shows a spare's content.

use std::{collections::HashSet, fs, path::Path, sync::Arc};

use belay_gate::Permit;
use belay_history::{Entry, Mode, SnapshotId};
use belay_spares::{Item, Loss, RescuePlan, Step, StepKind};

use super::{
    Actions,
    action::{Action, Effect, Execution, Planned, fingerprint},
    workspace::Workspace,
};
use crate::{
    Error, Result,
    api::{DiffBody, FileDiff, LeftOut, Preview},
    losses::described,
    reads::diffs::uncompared,
    repos::Repo,
    requests::{Answer, AnswerStatus, OrAnswer},
    text::counted,
};

/// The detail of an answer that becomes [`crate::api::Applied::rescue_to_take_back`].
pub(super) const TAKE_BACK: &str = "rescue_to_take_back";

struct Rescue {
    repo: Arc<Repo>,
    plan: RescuePlan,
    /// The snapshot whose missing files come back, if the folder itself was destroyed.
    folder: Option<SnapshotId>,
}

impl Actions {
    /// No `ids` means every loss that was told. It needs no workspace, since the folder may be gone.
    pub(super) fn planned_rescue(&self, repo: &Arc<Repo>, ids: &[String]) -> Result<Planned> {
        self.losses.refresh(repo).ok();
        let ids =
            if ids.is_empty() { ids_of(&self.losses.matching(repo, |loss| !loss.is_quiet)?) } else { ids.to_vec() };
        if ids.is_empty() {
            return Err(Error::new(format!("nothing of {} has been lost lately", repo.name)).next(
                "`belay rescue --earlier` lists older versions, and `belay restore` brings back recorded files.",
            ));
        }
        let rescue = Rescue::new(self, repo, &ids)?;
        let summary = match rescue.describe(&|_| true) {
            what if what.is_empty() => format!("There is nothing to bring back in {}.", repo.name),
            what => format!("In {}: {what}.", repo.name),
        };
        let mut preview = Preview { summary, ..Preview::default() };
        rescue.add_to(&mut preview)?;
        let fingerprint = fingerprint(&rescue.plan);
        Ok(Planned {
            preview,
            effect: Effect::Rescue,
            fingerprint,
            can_undo: true,
            grantable: None,
            action: Box::new(rescue),
        })
    }
}

fn ids_of(losses: &[Loss]) -> Vec<String> {
    losses.iter().map(|loss| loss.id.clone()).collect()
}

impl Rescue {
    fn new(actions: &Actions, repo: &Arc<Repo>, ids: &[String]) -> Result<Self> {
        let plan = actions.losses.plan(repo, ids)?;
        let snapshot = plan
            .steps
            .iter()
            .find_map(|step| if let Item::Folder { snapshot } = &step.item { snapshot.parse().ok() } else { None });
        let folder = snapshot.map(|id| Ok::<_, Error>(repo.store()?.follow_or_nearest(id)?)).transpose()?;
        Ok(Self { repo: repo.clone(), plan, folder })
    }

    /// As in "bring back .env and the branch fix; remove notes.md".
    fn describe(&self, is_chosen: &dyn Fn(&Item) -> bool) -> String {
        let part = |verb: &str, removes: bool| {
            let steps = self
                .plan
                .steps
                .iter()
                .filter(|step| is_chosen(&step.item) && (step.kind == StepKind::Remove) == removes);
            let items: Vec<_> = steps.map(|step| step.item.clone().unmarked()).collect();
            (!items.is_empty()).then(|| format!("{verb} {}", described(&items, None)))
        };
        [part("bring back", false), part("remove", true)].into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    /// The recorded files that are gone. One with anything in its way stays gone, so that nothing is replaced.
    fn missing(&self) -> Result<Vec<Entry>> {
        let Some(snapshot) = self.folder else { return Ok(Vec::new()) };
        let is_free = |entry: &Entry| {
            let path = self.repo.root.join(entry.path.to_path());
            let mut above = path.ancestors().skip(1).take_while(|folder| *folder != self.repo.root);
            path.symlink_metadata().is_err() && above.all(|it| it.symlink_metadata().map_or(true, |it| it.is_dir()))
        };
        Ok(self.repo.store()?.files(snapshot, None)?.into_iter().filter(is_free).collect())
    }

    fn add_to(&self, preview: &mut Preview) -> Result<()> {
        let recorded = self
            .folder
            .map(|id| {
                Ok::<_, Error>(format!(
                    "{} from snapshot {}",
                    counted(self.missing()?.len(), "missing file"),
                    id.short()
                ))
            })
            .transpose()?;
        let row = |Step { item, kind, .. }: &Step| {
            let note = match (item, kind) {
                (Item::Folder { .. }, _) => recorded.clone(),
                (_, StepKind::Create) => None,
                _ => Some("What is there now gets a spare first.".into()),
            };
            let diff = uncompared(item.to_string(), *kind != StepKind::Create, *kind != StepKind::Remove);
            FileDiff { body: DiffBody::Spare, note, ..diff }
        };
        let rows: Vec<_> = self.plan.steps.iter().map(row).collect();
        preview.warnings.extend(super::databases::may_be_split(&self.repo, &rows));
        preview.files.extend(rows);
        let left_alone = self.plan.left_alone.iter().cloned();
        preview.left_alone.extend(left_alone.map(|(path, reason)| LeftOut { path, reason }));
        // The rest needs the folder and the repository.
        let is_whole = |step: &Step| matches!(step.item, Item::Folder { .. } | Item::Repository { .. });
        preview.choosable |= !self.plan.steps.iter().any(is_whole);
        Ok(())
    }

    /// Gives a sentence that says what was done, and the loss whose rescue takes it back.
    fn bring_back(&self, work: &Execution) -> Result<(String, Option<String>)> {
        let (losses, repo) = (&work.workspace.actions.losses, &self.repo);
        let left_out: HashSet<_> = work.leave_out.iter().collect();
        let is_chosen = |item: &Item| !left_out.contains(&item.to_string());
        let take_back = losses.rescue(repo, &work.permit, &self.plan, &is_chosen)?;
        losses.refresh(repo).ok();
        let done =
            self.describe(&is_chosen).replacen("bring back", "Brought back", 1).replacen("; remove", ". Removed", 1);
        let done = done.strip_prefix("remove").map_or(done.clone(), |rest| format!("Removed{rest}"));
        Ok(if done.is_empty() {
            ("Nothing had to be brought back.".into(), None)
        } else {
            (format!("{done}."), take_back)
        })
    }
}

impl Action for Rescue {
    fn prepare(&self, permit: &Permit) -> OrAnswer<()> {
        let (root, store) = (&self.repo.root, self.repo.store()?);
        let Some(snapshot) = self.folder else { return Ok(()) };
        if fs::read_dir(root).map_or(true, |mut entries| entries.next().is_none()) {
            store.export(snapshot, &[], root)?;
            return Ok(());
        }
        let private = store.private_files()?;
        for Entry { path, mode, blob, .. } in self.missing()? {
            let usual = if mode == Mode::Executable { 0o755 } else { 0o644 };
            let (permissions, path) =
                (private.permissions(path.as_bytes(), blob).unwrap_or(usual), root.join(path.to_path()));
            belay_spares::put_back(permit, &path, &store.blob(blob)?[..], mode == Mode::Link, permissions)
                .map_err(Error::file("write", &path))?;
        }
        Ok(())
    }

    fn apply(&self, work: &Execution) -> OrAnswer<Answer> {
        let (done, take_back) = self.bring_back(work)?;
        Ok(Answer::new(AnswerStatus::Done, done).with(TAKE_BACK, take_back))
    }
}

/// An undo, and then the rescue of what the same work destroyed.
struct UndoAndRescue {
    undo: Box<dyn Action>,
    /// The files of the undo, as its preview names them.
    files: Vec<String>,
    rescue: Rescue,
}

impl Action for UndoAndRescue {
    fn side_effects(&self, root: &Path) -> Vec<String> {
        self.undo.side_effects(root)
    }

    fn apply(&self, work: &Execution) -> OrAnswer<Answer> {
        let left_out: HashSet<_> = work.leave_out.iter().collect();
        if self.files.iter().all(|file| left_out.contains(file)) {
            return self.rescue.apply(work);
        }
        let undone = self.undo.apply(work)?;
        let (rescued, take_back) = self
            .rescue
            .bring_back(work)
            .unwrap_or_else(|error| (format!("The rescue of what it destroyed failed: {}.", error.message), None));
        Ok(Answer { summary: format!("{} {rescued}", undone.summary), ..undone }.with(TAKE_BACK, take_back))
    }
}

/// Adds what a session or a turn destroyed to its undo. The owner gets it back with the rest; an assistant is told of it.
pub fn offered_with(undo: OrAnswer<Planned>, workspace: &Workspace, id: &str) -> OrAnswer<Planned> {
    let (actions, repo) = (workspace.actions, workspace.repo);
    let Ok(work) = workspace.reads.sessions.work_named(id.trim()) else { return undo };
    let is_its_own = |loss: &Loss| {
        let cause = loss.cause.as_ref().filter(|cause| cause.session.as_ref() == Some(&work.session.id));
        !loss.is_quiet
            && cause.is_some_and(|cause| work.turn.as_ref().is_none_or(|turn| cause.turn == Some(turn.number)))
    };
    let losses = actions.losses.matching(repo, is_its_own).unwrap_or_default();
    if losses.is_empty() {
        return undo;
    }
    match undo {
        Ok(mut undo) if workspace.client.is_none() => {
            let mut rescue = Rescue::new(actions, repo, &ids_of(&losses))?;
            // The undo itself brings back the recorded files.
            rescue.plan.steps.retain(|step| !matches!(step.item, Item::Folder { .. }));
            rescue.folder = None;
            if !rescue.plan.steps.is_empty() {
                undo.preview.summary += &format!(" Also {}, which it destroyed.", rescue.describe(&|_| true));
            }
            let files = undo.preview.files.iter().map(|file| file.path.clone()).collect();
            rescue.add_to(&mut undo.preview)?;
            Ok(Planned { action: Box::new(UndoAndRescue { undo: undo.action, files, rescue }), ..undo })
        }
        Err(refusal) if workspace.client.is_none() => {
            let mut rescue = actions.planned_rescue(repo, &ids_of(&losses))?;
            rescue.preview.warnings.push(format!("Among recorded files: {}", refusal.summary));
            Ok(rescue)
        }
        undo => {
            let what = described(losses.iter().flat_map(|loss| &loss.items), Some(&workspace.hidden));
            let offer = format!(" It also destroyed {what}, which only a rescue in Belay brings back.");
            let mut undo = undo.map_err(|refusal| Answer { summary: refusal.summary.clone() + &offer, ..refusal })?;
            undo.preview.summary += &offer;
            Ok(undo)
        }
    }
}
