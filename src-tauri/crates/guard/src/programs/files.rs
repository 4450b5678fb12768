//! Programs that delete, move, copy and write files.

use std::path::Path;

use belay_shell::wrappers::is_among;

use super::Arguments;
use crate::{
    disk::{self, Matching, matches},
    rehearsal::{Rehearsal, UNKNOWN},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Copy,
    Move,
    /// A move that leaves, or backs up, whatever is in its way.
    CarefulMove,
    Link,
}

impl Rehearsal<'_> {
    pub(super) fn change_files(&mut self, program: &str, words: &[String]) {
        let of = |valued| Arguments::of(words, valued);
        match program {
            "rm" | "unlink" | "rimraf" => {
                let arguments = of("");
                let with_folders = program == "rimraf" || arguments.has("-r -R --recursive");
                for word in arguments.operands {
                    if self.has_time() {
                        self.delete(program, word, with_folders);
                    }
                }
            }
            "shred" | "truncate" => {
                for word in of("-n -s -r --size").operands {
                    if self.path(word).is_some() { self.overwrite(word) } else { self.unclear(program, Some(word)) }
                }
            }
            "mv" | "cp" | "install" | "ln" => self.copy_or_move(program, &of("-t --target-directory -m -o -g -S")),
            "rsync" => self.rsync(&of("-e --exclude --include --filter -f")),
            "mkdir" => of("-m").operands.iter().for_each(|word| self.make_folder(word)),
            "tee" if of("").has("-a --append") => of("").operands.iter().for_each(|word| self.alter(word)),
            "tee" => of("").operands.iter().for_each(|word| self.overwrite(word)),
            "dd" => words.iter().filter_map(|word| word.strip_prefix("of=")).for_each(|word| self.overwrite(word)),
            "curl" | "sort" => {
                of("-o --output -H -X -d -u -k -t").values("-o --output").for_each(|word| self.overwrite(word))
            }
            "wget" => of("-O --output-document").values("-O --output-document").for_each(|word| self.overwrite(word)),
            "tar" => self.tar(words),
            "sed" | "perl" => self.edit_in_place(words),
            "chmod" | "chown" | "sqlite3" => of("").operands.iter().for_each(|word| self.alter(word)),
            _ if program.starts_with("mkfs") || is_among(program, "wipefs blkdiscard mkswap") => {
                of("-t -L -b").operands.iter().for_each(|word| self.overwrite(word))
            }
            _ => {}
        }
    }

    fn copy_or_move(&mut self, program: &str, arguments: &Arguments<'_>) {
        let is_careful = arguments.has("-n --no-clobber -b --backup -i --interactive");
        let transfer = match program {
            "mv" if is_careful => Transfer::CarefulMove,
            "mv" => Transfer::Move,
            "ln" if arguments.has("-f --force") && !is_careful => Transfer::Link,
            "cp" | "install" if !is_careful => Transfer::Copy,
            _ => return,
        };
        let (target, sources) = match (arguments.value("-t --target-directory"), arguments.operands.split_last()) {
            (Some(folder), _) => (folder, &arguments.operands[..]),
            (None, Some((last, sources))) => (*last, sources),
            (None, None) => return,
        };
        let goes_inside = self.is_folder(target) && !arguments.has("-T --no-target-directory");
        for source in sources {
            self.transfer(transfer, source, target, goes_inside);
        }
    }

    pub fn transfer(&mut self, transfer: Transfer, source: &str, target: &str, goes_inside: bool) {
        let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let target = &if goes_inside { format!("{target}/{name}") } else { target.into() };
        if !self.has_time() || (self.path(source).is_some() && self.path(source) == self.path(target)) {
            return;
        }
        let is_folder = self.is_folder(source);
        match (transfer, self.path(source)) {
            (Transfer::Move, _) if target == "/dev/null" => self.delete("mv", source, false),
            (Transfer::Move, _) if !is_folder => {
                self.replace(target);
                self.note_move(source, target);
            }
            (Transfer::Move | Transfer::CarefulMove, _) => self.note_move(source, target),
            (Transfer::Link, _) => self.replace(target),
            (Transfer::Copy, Some(folder)) if is_folder => self.copy_folder(&folder, target, |_| false),
            (Transfer::Copy, Some(file)) => self.copy_file(&file, target),
            (Transfer::Copy, None) => self.overwrite(target),
        }
    }

    /// Nothing is lost where the two are the same. Files too large to compare are taken to be so by size and time.
    fn copy_file(&mut self, file: &Path, target: &str) {
        const LARGEST_COMPARED: u64 = 1024 * 1024;
        let is_same = |other: &Path| {
            let (a, b) = (file.metadata().ok()?, other.metadata().ok()?);
            Some(match a.is_file() && b.is_file() && a.len() == b.len() {
                true if a.len() > LARGEST_COMPARED => a.modified().ok()? == b.modified().ok()?,
                true => std::fs::read(file).ok()? == std::fs::read(other).ok()?,
                false => false,
            })
        };
        if self.path(target).and_then(|other| is_same(&other)) != Some(true) {
            self.overwrite(target);
        }
    }

    fn copy_folder(&mut self, folder: &Path, target: &str, is_excluded: impl Fn(&str) -> bool) {
        let Some(existing) = self.path(target).filter(|path| path.is_dir()) else { return self.make_folder(target) };
        disk::walk(folder, self.surroundings.deadline, |path, kind| {
            let collides = !is_excluded(path) && existing.join(path).exists();
            if collides && !kind.is_dir() {
                self.copy_file(&folder.join(path), &format!("{target}/{path}"));
            }
            collides
        });
    }

    fn rsync(&mut self, arguments: &Arguments<'_>) {
        let Some((target, sources)) = arguments.operands.split_last() else { return };
        let is_remote =
            |word: &str| word.split('/').next().is_some_and(|start| start.find(':').is_some_and(|at| at > 1));
        if target.is_empty() || arguments.has("-n --dry-run -b --backup") {
            return;
        }
        let deletes = arguments.has("--delete --del --delete-before --delete-during --delete-after --delete-excluded");
        let is_excluded = |path: &str| {
            let fits = |pattern: &str| {
                [path, path.rsplit('/').next().unwrap_or(path)].iter().any(|it| matches(pattern, it, Matching::Exact))
            };
            arguments.values("--exclude").any(|pattern| fits(pattern.trim_matches('/')))
        };
        for source in sources.iter().filter(|_| !is_remote(target)) {
            let name = source.rsplit(['/', ':']).next().unwrap_or_default();
            let inside = format!("{target}/{name}");
            match (self.path(source).filter(|_| !is_remote(source)), self.path(&inside)) {
                (Some(file), _) if file.is_file() => {
                    self.transfer(Transfer::Copy, source, target, self.is_folder(target))
                }
                (Some(folder), Some(existing)) => {
                    if !arguments.has("--ignore-existing") {
                        self.copy_folder(&folder, &inside, is_excluded);
                    }
                    self.is_cut_short |= deletes
                        && !disk::walk(&existing, self.surroundings.deadline, |path, _| {
                            let stays = folder.join(path).symlink_metadata().is_ok();
                            if !stays && !is_excluded(path) {
                                self.delete("rsync", &format!("{inside}/{path}"), true);
                            }
                            stays && !is_excluded(path)
                        });
                }
                _ if deletes => self.unclear("rsync", Some(&format!("{inside}/{UNKNOWN}"))),
                _ => {}
            }
        }
    }

    fn tar(&mut self, words: &[String]) {
        let mut words = words.to_vec();
        // Its first word is options, with or without a dash.
        words.first_mut().filter(|first| !first.starts_with('-')).into_iter().for_each(|first| first.insert(0, '-'));
        let arguments = Arguments::of(&words, "-f --file -C");
        arguments.values("-f --file").filter(|_| arguments.has("-c --create")).for_each(|word| self.overwrite(word));
    }

    /// `sed -i` and `perl -pi`. With an ending for a backup, as in `-i.bak`, nothing is lost.
    fn edit_in_place(&mut self, words: &[String]) {
        let ending = |word: &String| match word.strip_prefix("--in-place") {
            Some(ending) => Some(ending.len()),
            None => {
                Some(word.strip_prefix('-')?.trim_start_matches(['p', 'n', 'E', 'r', '0']).strip_prefix('i')?.len())
            }
        };
        let Some(ending) = words.iter().find_map(ending) else { return };
        // The script is among these, and names no file.
        for word in words.iter().filter(|word| !word.starts_with('-')) {
            if ending == 0 { self.replace(word) } else { self.alter(word) }
        }
    }
}
