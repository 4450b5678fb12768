//! The commands in these tests are only shown to the guard. None is run.
#![cfg(unix)]

mod disk;
mod properties;

use belay_guard::{Danger, Dialect, LostFiles, foresee, weigh};
use disk::Disk;

/// The commands that are judged otherwise than labelled.
fn misjudged<'a>(disk: &Disk, commands: &'a str, is_loss: bool) -> Vec<(&'a str, Vec<Danger>)> {
    commands
        .lines()
        .map(|line| (line, disk.dangers(line)))
        .filter(|(_, dangers)| dangers.is_empty() == is_loss)
        .collect()
}

#[test]
fn ordinary_commands_pass_and_destructive_ones_are_asked_about() {
    let disk = Disk::new();
    let before = belay_testkit::files_under(disk.all.root());
    let nagged = misjudged(&disk, include_str!("../commands/ordinary.txt"), false);
    let missed = misjudged(&disk, include_str!("../commands/destructive.txt"), true);
    assert_eq!((nagged, missed), (vec![], vec![]));
    assert!(before == belay_testkit::files_under(disk.all.root()), "the guard changed the disk");
}

#[test]
#[ignore = "a score, which counts only while the guard is not tuned on these commands"]
fn score_on_the_commands_set_aside() {
    let disk = Disk::new();
    let (ordinary, destructive) =
        (include_str!("../commands/ordinary-set-aside.txt"), include_str!("../commands/destructive-set-aside.txt"));
    let (nagged, missed) = (misjudged(&disk, ordinary, false), misjudged(&disk, destructive, true));
    let (ordinary, destructive) = (ordinary.lines().count(), destructive.lines().count());
    println!("asked about {} of {ordinary} ordinary commands: {nagged:#?}", nagged.len());
    println!("missed {} of {destructive} destructive commands: {missed:#?}", missed.len());
    assert!(nagged.len() * 100 <= ordinary && missed.len() * 20 <= destructive);
}

#[test]
fn each_lost_file_is_counted_once() {
    let disk = Disk::new();
    let dangers = disk.dangers("rm -rf dist ~/Pictures/beach.jpg ~/Pictures; : > ~/Pictures/family.jpg");
    let [Danger::Deletes(LostFiles { count: 2, bytes: 37, folder, is_partial: false, .. })] = &dangers[..] else {
        panic!("{dangers:?}");
    };
    assert_eq!(*folder, disk.home.join("Pictures"));
}

#[test]
fn what_is_moved_is_followed() {
    let disk = Disk::new();
    assert_eq!(disk.dangers("mv ~/.zshrc ~/.zshrc.old && echo > ~/.zshrc"), []);
    assert_eq!(disk.dangers("mv ~/Desktop /tmp/scratch/ && rm -rf /tmp/scratch"), disk.dangers("rm -r ~/Desktop"));
}

#[test]
fn a_remote_on_this_disk_is_read_as_it_is_now() {
    let disk = Disk::new();
    disk.all.git(&["clone", "--bare", "home/code/shop", "remote.git"]);
    let push = |spec| disk.dangers(&format!("git push -f ../../../remote.git {spec}"));
    assert_eq!(push("feature:main"), []);
    assert!(matches!(&push("main:feature")[..], [Danger::Harm(harm)] if harm.starts_with("Takes 1 commit off")));
}

#[test]
fn without_time_to_look_only_a_destroying_command_is_asked_about() {
    let disk = Disk::new();
    let mut late = disk.surroundings();
    late.deadline -= std::time::Duration::from_secs(61);
    let dangers = |line| weigh(&foresee(line, Dialect::Bash, &late), &late, &disk);
    assert_eq!(dangers("npm test > out.log"), []);
    assert_eq!(dangers("rm -r ~/Pictures"), [Danger::Unclear("this command".into())]);
}
