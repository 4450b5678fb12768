//! Bringing losses back. What a rescue replaces is held first, as a quiet loss that takes the rescue back.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use belay_gate::Permit;
use bstr::ByteSlice;

use crate::{
    Error, Item, Loss, Place, Refresh, Result, Spare, Spares,
    disk::{self, Stamp},
    error::During,
    git::Tips,
    refresh::new_id,
};

#[derive(Clone, Debug, Default, Hash)]
pub struct RescuePlan {
    /// In the order in which they are taken.
    pub steps: Vec<Step>,
    /// What cannot be brought back as things stand, and why.
    pub left_alone: Vec<(String, String)>,
    /// The losses that it is for.
    pub ids: Vec<String>,
}

#[derive(Clone, Debug, Hash)]
pub struct Step {
    /// A branch whose name is taken has another here.
    pub item: Item,
    pub kind: StepKind,
    loss: String,
    /// Of the file that stood there at the preview.
    seen: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StepKind {
    Create,
    Replace,
    Remove,
}

impl Spares {
    /// Only reads. Where several of the losses took one file, its oldest version comes back if it was then overwritten,
    /// since the later ones are what replaced it.
    pub fn plan(&self, ids: &[String]) -> Result<RescuePlan> {
        if let Some(unknown) = ids.iter().find(|id| self.losses().iter().all(|loss| loss.id != **id)) {
            return Err(Error::NoSuchLoss(unknown.clone()));
        }
        let losses: Vec<&Loss> = self.losses().iter().filter(|loss| ids.contains(&loss.id)).collect();
        let mut items: Vec<_> = losses.iter().flat_map(|loss| loss.items.iter().map(|item| (&loss.id, item))).collect();
        items.sort_by_key(|(_, item)| match item {
            Item::Folder { .. } => 0,
            Item::Repository { .. } => 1,
            _ => 2,
        });
        let mut plan = RescuePlan { ids: losses.iter().map(|loss| loss.id.clone()).collect(), ..RescuePlan::default() };
        let mut tips =
            items.iter().any(|(_, item)| item.needs_git()).then(|| self.read_tips(&self.dot_git()).ok()).flatten();
        let (mut places, mut has_repository) = (HashSet::new(), false);
        for (id, item) in items {
            let mut step = Step { item: item.clone(), kind: StepKind::Create, loss: id.clone(), seen: None };
            let is_needed = match item {
                Item::Folder { .. } => Ok(true),
                Item::File { place, .. } if !places.insert(place) => Err("an earlier version of it comes back"),
                Item::File { place, was, .. } => self.plan_file(place, was.as_ref(), &mut step),
                Item::Repository { .. } if has_repository => Err("an earlier one comes back"),
                Item::Repository { existed } => {
                    let is_there = self.dot_git().exists();
                    step.kind = kind_of(is_there, *existed);
                    (tips, has_repository) =
                        (self.read_tips(&self.lost_mirrors().join(id)).ok().or(existed.then(Tips::default)), true);
                    if self.dot_git().is_file() {
                        Err("a worktree or a submodule stands there")
                    } else {
                        Ok(is_there || *existed)
                    }
                }
                _ => tips
                    .as_mut()
                    .ok_or("the repository is gone, and must come back first")
                    .map(|tips| plan_tip(&mut step, tips)),
            };
            match is_needed {
                Ok(is_needed) => plan.steps.extend(is_needed.then_some(step)),
                Err(why) => plan.left_alone.push((item.to_string(), why.into())),
            }
        }
        Ok(plan)
    }

    fn plan_file(&self, place: &Place, was: Option<&Spare>, step: &mut Step) -> Result<bool, &'static str> {
        let path = place.on_disk(&self.root);
        if !self.is_plain_way_to(place) {
            return Err("a link or a file stands where a folder above it was");
        }
        let now = disk::standing(&path).map_err(|_| "its folder cannot be read")?;
        (step.kind, step.seen) = (kind_of(now.is_some(), was.is_some()), now.as_ref().map(Stamp::of));
        match (was, now) {
            (_, Some(now)) if !now.is_file() && !now.is_symlink() => Err("a folder or a special file stands there"),
            (Some(was), Some(now)) if Self::is_copy_of(was, &path, &now) && disk::mode(&now) == was.mode => Ok(false),
            (Some(was), _) if !self.is_intact(was) => Err("its spare is damaged"),
            (was, now) => Ok(was.is_some() || now.is_some()),
        }
    }

    /// Whether each folder above `place` is still a folder, or is missing. Through a link, it would land elsewhere.
    fn is_plain_way_to(&self, place: &Place) -> bool {
        let path = place.on_disk(&self.root);
        let is_checked = |folder: &&Path| matches!(place, Place::Elsewhere(_)) || *folder != self.root;
        path.ancestors().skip(1).take_while(is_checked).all(|it| it.symlink_metadata().map_or(true, |it| it.is_dir()))
    }

    /// Takes the steps that `is_chosen`, but for [`Item::Folder`]. Gives the id of the loss that takes them back.
    /// It is not all or nothing: after a failure, that loss holds what was replaced, and the rest can be tried again.
    pub fn rescue(
        &mut self,
        permit: &Permit,
        plan: &RescuePlan,
        is_chosen: &dyn Fn(&Item) -> bool,
        refresh: &Refresh,
    ) -> Result<Option<String>> {
        let steps: Vec<_> = plan.steps.iter().filter(|step| is_chosen(&step.item)).collect();
        let (id, mut replaced) = (new_id(), Vec::new());
        for step in &steps {
            if self.losses().iter().all(|loss| loss.id != step.loss) {
                return Err(Error::NoSuchLoss(step.loss.clone()));
            }
            replaced.extend(self.hold_what_stands(step)?);
        }
        let touches_git = steps.iter().any(|step| step.item.needs_git());
        if steps.iter().any(|step| step.item.needs_git() && step.kind != StepKind::Create) {
            self.keep_repository_as(&id)?;
        }
        let take_back = self.add_loss(id, replaced, true, refresh)?.map(|loss| loss.id);
        // What stands there now is held by that loss, and its going must not be noticed as another.
        steps.iter().filter_map(|step| step.item.place()).for_each(|place| _ = self.catalog.live.remove(place));
        if touches_git {
            self.forget_mirror()?;
        }
        self.commit()?;
        for step in &steps {
            match &step.item {
                Item::File { place, was: Some(was), .. } => {
                    let (path, content) = (place.on_disk(&self.root), self.content_of(was));
                    let content = File::open(&content).during("read", &content)?;
                    if let Some((folder, mode)) = path.parent().filter(|folder| !folder.exists()).zip(was.folder_mode) {
                        // The rest of its files must still be written.
                        fs::create_dir_all(folder)
                            .and_then(|()| disk::set_mode(folder, mode | 0o700))
                            .during("create", folder)?;
                    }
                    put_back(permit, &path, content, was.is_link, was.mode).during("write", &path)?;
                }
                Item::File { place, was: None, .. } => disk::remove_all(&place.on_disk(&self.root))?,
                item => self.put_back_in_git(permit, &step.loss, item)?,
            }
        }
        let left: HashSet<_> =
            plan.steps.iter().filter(|step| !is_chosen(&step.item)).map(|step| step.item.to_string()).collect();
        let left: HashSet<_> = left.into_iter().chain(plan.left_alone.iter().map(|(what, _)| what.clone())).collect();
        let done: HashSet<_> = steps.iter().map(|step| (&step.loss, step.item.to_string())).collect();
        for loss in self.catalog.losses.iter_mut().filter(|loss| plan.ids.contains(&loss.id)) {
            let id = loss.id.clone();
            loss.items.retain(|item| left.contains(&item.to_string()) && !done.contains(&(&id, item.to_string())));
            // Another version has come back in its place.
            loss.is_quiet |= loss.items.iter().all(|item| done.iter().any(|(_, what)| *what == item.to_string()));
        }
        self.commit().map(|()| take_back)
    }

    /// Checks that the preview still holds, and gives the item that takes the step back.
    fn hold_what_stands(&self, step: &Step) -> Result<Option<Item>> {
        let (stale, existed) = (|| Error::Stale(step.item.to_string()), step.kind != StepKind::Create);
        Ok(Some(match step.item.clone() {
            Item::Folder { .. } => return Ok(None),
            Item::File { place, was, .. } => {
                let path = place.on_disk(&self.root);
                let now = disk::standing(&path).during("find", &path)?;
                if now.as_ref().map(Stamp::of) != step.seen || !self.is_plain_way_to(&place) {
                    return Err(stale());
                } else if was.is_some_and(|was| !self.is_intact(&was)) {
                    return Err(Error::Damaged(place.to_string()));
                }
                let was = now.map(|now| self.take(&path, &now)).transpose().during("copy", &path)?;
                Item::File { place, was, is_overwritten: true }
            }
            Item::Repository { .. } if self.dot_git().exists() != existed => return Err(stale()),
            Item::Repository { .. } => Item::Repository { existed },
            Item::Ref { name, object, commits, .. } => Item::Ref { name, object, commits, existed },
            Item::Stash { object, message, .. } => Item::Stash { object, message, existed },
        }))
    }
}

fn kind_of(is_there: bool, should_be: bool) -> StepKind {
    match (is_there, should_be) {
        (false, _) => StepKind::Create,
        (true, true) => StepKind::Replace,
        (true, false) => StepKind::Remove,
    }
}

/// Says whether the step is needed, and enters it in `tips`. No branch is ever moved: one whose name is taken gets another.
fn plan_tip(step: &mut Step, tips: &mut Tips) -> bool {
    match &mut step.item {
        Item::Ref { name, object, existed: false, .. } => {
            step.kind = StepKind::Remove;
            tips.refs.get(name) == Some(object)
        }
        Item::Ref { name, object, .. } => {
            let wanted = name.clone();
            for number in 1.. {
                if tips.refs.get(name).is_none_or(|now| now == object) {
                    break;
                }
                *name = if number == 1 { format!("{wanted}-rescued") } else { format!("{wanted}-rescued-{number}") };
            }
            tips.refs.insert(name.clone(), object.clone()).is_none()
        }
        Item::Stash { object, existed, .. } => {
            let is_there = tips.stashes.iter().any(|stash| stash.0 == *object);
            step.kind = kind_of(is_there, *existed);
            is_there != *existed
        }
        _ => false,
    }
}

/// Writes a file or a link with the folders above it. The file is private until it is complete.
pub fn put_back(_: &Permit, path: &Path, mut content: impl Read, is_link: bool, mode: u32) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut staged = belay_system::temporary_beside(path)?;
    if is_link {
        let (mut target, staged) = (Vec::new(), staged.into_temp_path());
        content.read_to_end(&mut target)?;
        fs::remove_file(&staged)?;
        disk::make_link(&target.to_path_lossy(), &staged)?;
        return belay_system::rename(&staged, path);
    }
    io::copy(&mut content, staged.as_file_mut())?;
    disk::set_mode(staged.path(), mode)?;
    belay_system::replace_with(staged, path)
}
