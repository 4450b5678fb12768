//! How much room packs and indexes take in long use.

use super::*;

fn text(seed: u64, lines: usize) -> String {
    noise(seed, lines * 24)
        .chunks(24)
        .map(|bytes| bytes.iter().map(|byte| (b'a' + byte % 26) as char).chain(['\n']).collect::<String>())
        .collect()
}

impl World {
    /// Once it has read all there is, and has been compacted.
    fn index_bytes(&self) -> u64 {
        wait_for("the index", || !self.text("search_history", json!({"text": "absent"})).contains("still being built"));
        self.owner(Compact::default());
        let files = fs::read_dir(self.engine.home().indexes()).unwrap().map(|file| file.unwrap().path());
        files.filter(|file| file.extension().is_some_and(|it| it == "db")).map(|it| it.metadata().unwrap().len()).sum()
    }
}

#[test]
fn a_switch_of_branches_is_indexed_once_and_still_found_each_time() {
    let project = Project::with((0..100).map(|n| (format!("src/{n}"), text(n, 20)))).committed();
    project.git(&["switch", "-qc", "other"]);
    (0..100).for_each(|n| _ = project.write(format!("src/{n}"), text(n + 1000, 20)));
    project.write("src/0", "onlyOnTheBranch\n").git(&["commit", "-qam", "Rewrite"]);
    let world = World::on(project);
    let (first, mut sizes) = (world.index_bytes(), Vec::new());
    for branch in ["main", "other", "main", "other", "main"] {
        world.project.git(&["switch", "-q", branch]);
        sizes.push(world.index_bytes());
    }
    assert!(sizes[4] - sizes[0] < (sizes[0] - first) / 3, "{first} {sizes:?}");
    assert_has(&world.text("search_history", json!({"text": "onlyOnTheBranch"})), &["3 places"]);
}

#[test]
fn the_index_counts_towards_the_limit_and_gives_way_before_history_does() {
    let world = World::with(&[("a.txt", "start\n")]);
    let oldest = world.save("a.txt", "longGoneName\n");
    world.save("a.txt", "end\n");
    for round in 0..12 {
        (0..20).for_each(|n| _ = world.project.write(format!("{round}/{n}"), text(round * 100 + n, 130)));
        world.snapshot();
    }
    let (index, store) = (world.index_bytes(), Store::open(world.status().git_dir).unwrap());
    assert!(store.disk_bytes() < 700_000 && store.disk_bytes() + index > 1 << 20, "{} {index}", store.disk_bytes());
    world.configure("[history]\nmax_history_mb = 1");
    let compacted = world.owner(Compact::default()).repos.remove(0);
    assert!(compacted.bytes_after <= 1 << 20 && compacted.notes.is_empty(), "{compacted:?}");
    assert_has(&world.text("search_history", json!({"text": "longGoneName"})), &["vanished", &oldest[..8]]);
}
