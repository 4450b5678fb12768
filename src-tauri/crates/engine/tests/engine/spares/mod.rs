//! Disasters, done for real by a shell in a temporary project, and what comes back.

mod files;
mod git;
mod leftovers;
mod privacy;
mod tools;

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use belay_engine::api::{HookMoment::*, *};
use belay_testkit::Project;

use crate::world::{REPO, World};

const KEY: &str = "STRIPE_KEY=sk_live_4eC39HqLyjWD\n";

/// A committed project with a secret, ignored notes, build output and dependencies.
fn shop_project() -> Project {
    let ignored = ".env\nnotes/\ndist/\nnode_modules/\n*.o\n*.cmd\n*.local\n";
    let project = Project::with([(".gitignore", ignored), ("src/pay.js", "charge(30)\n")]).committed();
    project.write(".env", KEY).chmod(".env", 0o600).write("notes/plan.md", "ship on friday\n");
    project.write("notes/run.sh", "echo hi\n").chmod("notes/run.sh", 0o750);
    project.write("dist/app.js", "built").write("node_modules/left/index.js", "pad").write("src/pay.o", "object");
    project.write("src/.pay.o.cmd", "gcc");
    project
}

fn shop() -> World {
    World::on(shop_project())
}

fn mode(path: impl AsRef<Path>) -> u32 {
    fs::symlink_metadata(path).unwrap().permissions().mode() & 0o7777
}

impl World {
    /// The person's own command, of which no hook tells.
    fn shell(&self, line: &str) {
        let mut command = Command::new("sh");
        command.args(["-ec", line]).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let output = command.envs(self.project.git_env()).current_dir(self.project.root()).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Gives what the model is told.
    fn hears(&self, moment: HookMoment) -> String {
        let folders = vec![self.project.root().into()];
        let event = HookEvent { assistant: "claude-code".into(), conversation: "one".into(), folders, moment };
        self.owner(event).briefing.unwrap_or_default()
    }

    fn assistant_runs(&self, line: &str) -> String {
        self.hears(BeforeCommand { command: line.into() });
        self.shell(line);
        self.hears(AfterCommand { command: line.into(), exit_code: Some(0), failed: false, output: String::new() })
    }

    fn losses(&self) -> Vec<LossInfo> {
        self.owner(GetLosses::default()).losses
    }

    fn lost(&self) -> Vec<String> {
        self.losses().into_iter().map(|loss| loss.what).collect()
    }

    fn earlier(&self) -> Vec<LossInfo> {
        self.owner(GetLosses { repo: None, earlier: Some(true) }).losses
    }

    fn rescue_plan(&self, ids: &[&str]) -> Plan {
        self.owner(PlanRescue { repo: REPO.into(), ids: ids.iter().map(|id| id.to_string()).collect() })
    }

    /// Gives the id that takes it back.
    fn rescue(&self, ids: &[&str]) -> String {
        let applied = self.owner(ApplyPlan { plan: self.rescue_plan(ids).plan, leave_out: Vec::new() });
        applied.rescue_to_take_back.unwrap_or_default()
    }
}
