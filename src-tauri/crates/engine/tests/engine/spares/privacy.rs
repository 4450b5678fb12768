use std::{fs, path::PathBuf};

use belay_engine::api::*;
use belay_testkit::files_holding;
use serde_json::json;

use super::{KEY, mode, shop, shop_project};
use crate::world::{REPO, World, assert_has};

fn copies(world: &World, text: &str) -> Vec<PathBuf> {
    let home = world.engine.home().data_dir();
    files_holding(home, text).into_iter().map(|path| home.join(path)).collect()
}

#[test]
fn a_spare_lies_in_one_private_file_and_in_no_answer() {
    let mut world = shop();
    let told = world.assistant_runs("echo none > .env; rm -r notes");
    let plan = world.rescue_plan(&[]);
    let mut answers = vec![told, json!([plan.preview, world.earlier(), world.owner(GetStatus {})]).to_string()];
    world.owner(ApplyPlan { plan: plan.plan, leave_out: Vec::new() });
    answers.push(json!(world.owner(GetAudit::default())).to_string());
    answers.extend([
        world.recall("stripe"),
        world.text("list_repos", json!({})),
        world.history(&["log", "--all", "-p"]),
    ]);
    assert!(answers.iter().all(|answer| !answer.contains("sk_live") && !answer.contains("on friday")), "{answers:?}");
    world.restart(|_| {});
    let [copy] = &copies(&world, "sk_live")[..] else { panic!("one copy") };
    assert!(copy.starts_with(world.engine.home().spares()));
    assert_eq!([mode(copy), mode(world.engine.home().spares())], [0o600, 0o700]);
}

#[test]
fn exclude_purge_and_removal_cover_spares() {
    let world = shop();
    world.assistant_runs("rm notes/plan.md");
    world.configure("[history]\nexclude = [\"notes/\"]");
    assert_eq!(world.earlier(), []);
    assert!(copies(&world, "on friday").is_empty() && copies(&world, "echo hi").is_empty());

    world.assistant_runs("echo STRIPE_KEY=second > .env");
    world.owner(Purge { repo: REPO.into(), path: ".env".into() });
    world.assistant_runs("echo STRIPE_KEY=third > .env");
    assert!(
        world.earlier().is_empty()
            && !copies(&world, "STRIPE_KEY").iter().any(|it| it.starts_with(world.engine.home().spares()))
    );

    world.project.write("site.pem", "certificate");
    world.losses();
    world.shell("rm site.pem");
    assert_eq!(world.lost(), ["site.pem"]);
    world.owner(RemoveRepo { repo: REPO.into(), delete_history: false });
    assert_eq!(copies(&world, "certificate").len(), 1);
    world.owner(RemoveRepo { repo: REPO.into(), delete_history: true });
    assert!(fs::read_dir(world.engine.home().spares()).unwrap().all(|entry| !entry.unwrap().path().is_dir()));
}

#[test]
fn switching_spares_off_keeps_none_but_destroys_no_only_copy() {
    let world = shop();
    world.assistant_runs("rm notes/plan.md");
    world.configure("[history]\nspare_days = 0\nmax_spare_mb = 0");
    assert_eq!(world.lost(), ["notes/plan.md"]);
    assert!(copies(&world, KEY).is_empty() && world.owner(GetStatus {}).spares_notice.is_none());
    assert_eq!(world.status().no_spare[0].reason, "spare_days is 0");
    world.rescue(&[]);
    assert_eq!(world.project.read("notes/plan.md"), "ship on friday\n");
}

#[test]
fn one_command_cannot_switch_spares_off_and_destroy_their_originals() {
    let world = shop();
    world.assistant_runs("printf '[history]\\nspare_days = 0' > ../belay/config.toml; rm -rf .env .git");
    assert_eq!(world.owner(GetSettings {}).config.history.spare_days, 0);
    assert_eq!(world.lost(), ["the git repository (.git) and .env"]);
}

#[test]
fn beside_the_window_turning_spares_down_waits_for_a_click() {
    let world = World::unwatched(shop_project(), Front::Desktop).watching();
    world.configure("[history]\nspare_days = 0\nmax_spare_mb = 1");
    let Settings { config, waiting, .. } = world.owner(GetSettings {});
    assert_eq!((config.history.spare_days, config.history.max_spare_mb, waiting.len()), (7, 200, 2));
    let confirm_token = world.owner(GetPending {}).pending.remove(0).confirm_token;
    world.owner(Approve { confirm_token, ..Approve::default() });
    assert_eq!(world.owner(GetSettings {}).config.history.spare_days, 0);
}

#[test]
fn the_first_start_with_spares_says_that_secrets_are_copied() {
    let mut world = shop();
    world.restart(|_| {});
    assert!(!world.owner(GetStatus {}).spares_are_new);
    // As a home that an earlier version left.
    world.restart(|world| fs::remove_dir_all(world.engine.home().spares()).unwrap());
    let status = world.owner(GetStatus {});
    assert!(status.spares_are_new);
    assert_has(
        &status.spares_notice.unwrap(),
        &["secrets", world.engine.home().spares().to_str().unwrap(), "spare_days = 0"],
    );
}
