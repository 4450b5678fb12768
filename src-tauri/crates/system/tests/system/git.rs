use std::time::Duration;

use belay_system::{Environment, GitFailure, GitJob, SystemGit};
use belay_testkit::Project;

const LIMIT: Duration = Duration::from_secs(120);

fn job(project: &Project, variables: &[(&str, &str)], limit: Duration) -> GitJob {
    let given = variables.iter().map(|(name, value)| (name.into(), value.into()));
    let environment: Environment = std::env::vars_os().chain(project.git_env()).chain(given).collect();
    SystemGit::find(&environment).unwrap().job(project.root(), limit)
}

#[test]
fn variables_that_aim_git_elsewhere_are_dropped() {
    let (project, other) = (Project::with([("ours", "")]).committed(), Project::with([("theirs", "")]).committed());
    let (git_dir, index) = (other.path(".git"), other.path(".git/index"));
    let variables = [("GIT_DIR", git_dir.to_str().unwrap()), ("GIT_INDEX_FILE", index.to_str().unwrap())];
    assert_eq!(job(&project, &variables, LIMIT).line(&["ls-files"]).unwrap(), "ours");
}

#[test]
fn the_users_settings_apply_to_a_project_unless_overridden_and_never_to_a_history() {
    let project = Project::with([("a", "")]).committed();
    let variables = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "some.key"), ("GIT_CONFIG_VALUE_0", "theirs")];
    let (job, question) = (job(&project, &variables, LIMIT).may_say_no(), ["config", "some.key"]);
    assert_eq!(job.line(&question).unwrap(), "theirs");
    assert_eq!(job.clone().config([("some.key", "ours")]).line(&question).unwrap(), "ours");
    assert_eq!(job.own_repository(&project.path(".git")).line(&question).unwrap(), "");
}

#[test]
fn a_silent_failure_and_a_cut_answer_are_errors() {
    let project = Project::with([("a-long-name", "")]).committed();
    let job = job(&project, &[], LIMIT);
    assert!(matches!(job.line(&["config", "no.such"]), Err(GitFailure::Failed { .. })));
    assert!(matches!(job.most_bytes(4).line(&["ls-files"]), Err(GitFailure::TooMuchOutput)));
}

#[cfg(unix)]
#[test]
fn a_git_that_hangs_is_ended_at_its_limit() {
    let project = Project::with([("a", "")]).committed();
    project.pipe("never-written");
    let hung = job(&project, &[], Duration::from_millis(50)).runs_no_programs().line(&["hash-object", "never-written"]);
    assert!(matches!(hung, Err(GitFailure::TimedOut { .. })), "{hung:?}");
}
