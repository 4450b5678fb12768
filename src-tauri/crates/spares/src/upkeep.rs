//! Letting go of spares: by age, for room, and on the person's word.

use std::collections::{HashMap, HashSet};

use crate::{
    Error, Item, Loss, Place, Result, Rules, Spares,
    catalog::{Catalog, room_for},
    disk,
};

/// How many earlier versions of one file are kept, besides those whose loss was told.
const VERSIONS: usize = 3;
/// Each holds a mirror of `.git` in thousands of hard links.
const MOST_QUIET_IN_GIT: usize = 10;

impl Spares {
    /// A loss that was told keeps the life that it was given, so that no setting can destroy the only copy.
    pub fn switch_off(&mut self, now: i64) -> Result<()> {
        let catalog = &mut self.catalog;
        catalog.losses.retain(|loss| !is_expendable(loss) && loss.expires > now);
        catalog.live.clear();
        (catalog.tips, catalog.device, catalog.identity, self.mirror) = Default::default();
        self.lacks.clear();
        self.commit()
    }

    /// Applies the settings and the time of day, without looking at the project.
    pub fn tend(&mut self, rules: &Rules, now: i64) -> Result<()> {
        self.forget_barred(rules);
        if rules.life.is_zero() { self.switch_off(now) } else { self.tidy(rules, now) }
    }

    /// Makes losses quiet. They are kept for as long as before.
    pub fn dismiss(&mut self, ids: &[String]) -> Result<()> {
        for id in ids {
            let loss = self.catalog.losses.iter_mut().find(|loss| loss.id == *id);
            loss.ok_or_else(|| Error::NoSuchLoss(id.clone()))?.is_quiet = true;
        }
        self.commit()
    }

    pub(crate) fn tidy(&mut self, rules: &Rules, now: i64) -> Result<()> {
        let losses = &mut self.catalog.losses;
        losses.retain(|loss| loss.expires > now);
        let (mut versions, mut in_git) = (HashMap::<Place, usize>::new(), 0);
        for loss in losses.iter_mut().rev().filter(|loss| is_expendable(loss)) {
            in_git += usize::from(loss.items.iter().any(Item::needs_git));
            loss.items
                .iter()
                .filter_map(Item::place)
                .for_each(|place| *versions.entry(place.clone()).or_default() += 1);
            loss.items
                .retain(|item| item.place().map_or(in_git <= MOST_QUIET_IN_GIT, |place| versions[place] <= VERSIONS));
        }
        while let Some(oldest) = self.catalog.losses.iter().position(is_expendable)
            && room_for(self.catalog.spares()) > rules.most_bytes
        {
            self.catalog.losses.remove(oldest);
        }
        self.commit()
    }

    /// What someone has put back by other means is lost no longer.
    pub(crate) fn forget_what_is_back(&mut self) {
        let Catalog { losses, live, tips, .. } = &mut self.catalog;
        let is_back = |item: &Item| match (item, &*tips) {
            (Item::File { place, was: Some(was), .. }, _) => {
                live.get(place).is_some_and(|now| now.spare.digest == was.digest)
            }
            (Item::Ref { name, object, .. }, Some(tips)) => tips.refs.get(name) == Some(object),
            (Item::Stash { object, .. }, Some(tips)) => tips.stashes.iter().any(|stash| stash.0 == *object),
            _ => false,
        };
        losses.iter_mut().filter(|loss| !loss.is_quiet).for_each(|loss| loss.items.retain(|item| !is_back(item)));
    }

    pub(crate) fn forget_barred(&mut self, rules: &Rules) {
        self.forget(&|place| (rules.is_barred)(&place.for_patterns(), false));
    }

    /// Deletes every spare of a path in the project, and of all under it. Says whether there was one.
    pub fn purge(&mut self, path: &[u8]) -> Result<bool> {
        let is_under = |place: &Place| {
            place.as_bytes().strip_prefix(path).is_some_and(|rest| rest.first().is_none_or(|it| *it == b'/'))
        };
        let before = self.catalog.spares().count();
        self.forget(&is_under);
        self.commit().map(|()| self.catalog.spares().count() < before)
    }

    fn forget(&mut self, is_meant: &dyn Fn(&Place) -> bool) {
        self.catalog.live.retain(|place, _| !is_meant(place));
        for loss in &mut self.catalog.losses {
            loss.items.retain(|item| !item.place().is_some_and(is_meant));
        }
    }

    /// Stores the catalog if it has changed, and then deletes what it no longer names.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.catalog.losses.retain(|loss| !loss.items.is_empty());
        if self.catalog == self.saved {
            return Ok(());
        }
        self.catalog.save(&self.folder)?;
        self.saved = self.catalog.clone();
        let digests = self.catalog.spares().map(|spare| spare.digest.to_string());
        let with_git = self.catalog.losses.iter().filter(|loss| loss.items.iter().any(Item::needs_git));
        let named: HashSet<_> = digests.chain(with_git.map(|loss| loss.id.clone())).collect();
        for entry in disk::entries(&self.contents()).chain(disk::entries(&self.lost_mirrors())) {
            if !entry.file_name().to_str().is_some_and(|name| named.contains(name)) {
                disk::remove_all(&entry.path())?;
            }
        }
        if self.catalog.tips.is_none() { disk::remove_all(&self.mirror_dir()) } else { Ok(()) }
    }
}

fn is_expendable(loss: &Loss) -> bool {
    !loss.is_pinned
}
