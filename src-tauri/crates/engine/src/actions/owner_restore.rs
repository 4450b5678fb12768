//! The restores that only the owner can ask for: of files that history named, of a folder that is gone, and the taking
//! back of another.

use std::{collections::HashSet, fs, sync::Arc};

use belay_gate::Permit;
use belay_history::{Change, Entry, RepoPath, RestorePlan, SnapshotId};

use super::{
    Actions, Restore,
    action::{Action, Execution, Planned},
    restore::previewed,
    wording::named,
    workspace::Workspace,
};
use crate::{
    Error, Result,
    api::{Applied, Plan, PlanRestore, PlanRestoreFiles, PlanTakeBack},
    reads::Edge,
    repos::Repo,
    requests::{Answer, Approver, OrAnswer},
    schema::ToolArguments,
};

impl Actions {
    pub fn plan_restore(&self, PlanRestore { repo, at, paths }: PlanRestore) -> Result<Plan> {
        let named = self.reads.repos.named(&repo)?;
        // To ask for a few files of a folder that is gone is a sign that it was only moved.
        if paths.is_empty() && can_be_made_again(&named) {
            return self.plan_for_missing_folder(&named, &at, &paths);
        }
        self.plan_for_owner(&repo, Restore { at, paths: Some(paths) })
    }

    pub fn plan_restore_files(&self, PlanRestoreFiles { repo, at, paths }: PlanRestoreFiles) -> Result<Plan> {
        let (named, files) = (self.reads.repos.named(&repo)?, as_recorded(&paths)?);
        if can_be_made_again(&named) {
            return self.plan_for_missing_folder(&named, &at, &paths);
        } else if files.is_empty() {
            return self.plan_restore(PlanRestore { repo, at, paths });
        }
        let workspace = Workspace::to_get_work_back(self, &named)?;
        let target = self.reads.resolve(&named, &at, Edge::End)?.snapshot;
        let then = self.names_in(&named, target, &files)?;
        let (recorder, store) = (&workspace.recorder, workspace.recorder.store());
        let mut plan = recorder.plan_restore_of_any(target, &[&files[..], &then].concat())?;
        // An old version of a file that has been renamed since goes into the file, and its name stays.
        if let ([file], [earlier]) = (&files[..], &then[..])
            && file != earlier
            && recorder.databases_among(&files).is_empty()
            && recorder.why_left_out(file).is_none()
            && let (Some(old), Some(new)) = (store.entry(plan.now, file)?, store.entry(target, earlier)?)
        {
            let (old, new) = (Some(old.version()), Some(new.version()));
            plan.changes =
                Vec::from_iter((old != new).then(|| Change { path: file.clone(), old_path: None, old, new }));
            plan.left_alone.clear();
        }
        self.keep_restore(&named, previewed(self, &named, plan, None)?)
    }

    pub fn plan_take_back(&self, PlanTakeBack { repo, applied }: PlanTakeBack) -> Result<Plan> {
        let (repo, Applied { before, after, paths, .. }) = (self.reads.repos.named(&repo)?, applied);
        let paths = as_recorded(&paths)?;
        if paths.is_empty() {
            return Err(Error::new("it changed no recorded file, so there is none to take back"));
        }
        let Workspace { recorder, .. } = Workspace::to_get_work_back(self, &repo)?;
        let store = recorder.store();
        let plan = recorder.plan_restore_of_any(store.resolve(&before)?, &paths)?;
        // If that snapshot has been thinned out, every difference counts as later work.
        let after = store.resolve(&after).unwrap_or(plan.target.id);
        let since: HashSet<_> = store.changes_by_path(Some(after), plan.now)?.into_iter().map(|it| it.path).collect();
        let later: Vec<_> =
            plan.changes.iter().filter(|it| since.contains(&it.path)).map(|it| it.path.to_string()).collect();
        let mut planned = previewed(self, &repo, plan, None)?;
        if !later.is_empty() {
            planned.preview.warnings.insert(0, format!("This would also take back later work in {}.", named(&later)));
        }
        planned.preview.uncertain = later;
        self.keep_restore(&repo, planned)
    }

    fn plan_for_missing_folder(&self, repo: &Arc<Repo>, at: &str, paths: &[String]) -> Result<Plan> {
        let store = repo.store()?;
        let target = store.snapshot(self.reads.resolve(repo, at, Edge::End)?.snapshot)?;
        let files = store.files_at(target.id, &self.names_in(repo, target.id, &as_recorded(paths)?)?)?;
        let added = |file: Entry| Change { new: Some(file.version()), path: file.path, old_path: None, old: None };
        let (now, changes) = (store.resolve("now")?, files.into_iter().map(added).collect());
        let plan = RestorePlan { target, now, changes, left_alone: Vec::new(), branch_warning: None };
        let mut planned = previewed(self, repo, plan, None)?;
        let warning = format!(
            "The folder {} is gone, and this makes it again. Do not go on if it was only moved, or its drive is unplugged.",
            repo.root.display()
        );
        planned.preview.warnings.insert(0, warning);
        planned.preview.warnings.extend(self.reads.note_on_point(repo, at)?);
        let action = Box::new(InNewFolder { repo: repo.clone(), restore: planned.action });
        self.keep_restore(repo, Planned { action, ..planned })
    }

    /// What a snapshot calls `paths`. Only one that is asked for alone, as from its history, is followed through renames.
    pub(super) fn names_in(&self, repo: &Repo, snapshot: SnapshotId, paths: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let [path] = paths else { return Ok(paths.to_vec()) };
        let (store, index) = (repo.store()?, self.reads.indexes.of(repo));
        if store.is_guest(snapshot) || store.entry(snapshot, path)?.is_some() {
            return Ok(paths.to_vec());
        }
        let seq = index.place_of(snapshot)?.seq;
        index.read_on()?;
        let mut names = store.paths_shown_as(snapshot, path)?;
        for name in index.earlier_names(path)? {
            if name.during.contains(&seq) && store.entry(snapshot, &name.path)?.is_some() {
                names.push(name.path);
            }
        }
        Ok(if names.is_empty() { paths.to_vec() } else { names })
    }

    fn keep_restore(&self, repo: &Arc<Repo>, planned: Planned) -> Result<Plan> {
        let exclude = self.reads.settings.config().history.exclude.clone();
        let request = planned.request_in(repo, None, None, exclude, Approver::Person);
        let preview = request.shown.preview.clone();
        Ok(Plan { plan: self.requests.keep_owner_plan(Restore::TOOL.name, &repo.name, request)?, preview })
    }
}

/// Checks paths as text only, since the folder may be gone. None, or the root, means all.
pub(super) fn as_recorded(paths: &[String]) -> Result<Vec<RepoPath>> {
    let everything = paths.iter().any(|path| matches!(path.as_str(), "." | "./"));
    Ok(paths.iter().filter(|_| !everything).map(RepoPath::new).collect::<Result<_, _>>()?)
}

/// Whether the folder is gone, and would be recorded if it were back. A worktree is for git to make.
fn can_be_made_again(repo: &Repo) -> bool {
    repo.root.symlink_metadata().is_err() && !repo.is_paused() && repo.worktree_of.is_none()
}

/// A restore, after its folder has been made again.
struct InNewFolder {
    repo: Arc<Repo>,
    restore: Box<dyn Action>,
}

impl Action for InNewFolder {
    fn prepare(&self, _: &Permit) -> OrAnswer<()> {
        Ok(fs::create_dir_all(&self.repo.root).map_err(Error::file("create", &self.repo.root))?)
    }

    fn apply(&self, work: &Execution) -> OrAnswer<Answer> {
        self.restore.apply(work)
    }
}
