//! The disk that `commands/README.md` describes.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use belay_guard::{Danger, Dialect, Holding, Holdings, Surroundings, foresee, real_path, weigh};
use belay_testkit::Project;

const RECORDED: &str = "README.md package.json package-lock.json src/cart.ts src/old.ts tests/cart.test.ts \
    tests/fixtures/a.json docs/guide.md scripts/deploy.sh";
const IGNORED: &str = ".env notes/ideas.md debug.log node_modules/a/index.js dist/app.js dist/app.js.map target/debug/shop \
    coverage/lcov.info .venv/pyvenv.cfg src/__pycache__/a.pyc data/customers.sqlite data/raw/jan.csv data/raw/feb.csv \
    media/demo.mp4";
const IN_HOME: &str = "Documents/taxes/2025.pdf Documents/thesis.docx Documents/todo.txt Pictures/beach.jpg \
    Pictures/family.jpg Desktop/plan.txt Downloads/report.pdf Downloads/assets.zip backups/old.tgz backups/beach.jpg \
    .ssh/id_ed25519 .ssh/config .ssh/authorized_keys .aws/credentials .bashrc .zshrc .gitconfig .cache/pip/a \
    .npm/_cacache/a .config/belay/config.toml .local/share/belay/belay.db .claude/settings.json .codex/hooks.json \
    code/blog/index.md";

pub struct Disk {
    pub all: Project,
    pub home: PathBuf,
    shop: PathBuf,
    temporary: PathBuf,
}

impl Disk {
    pub fn new() -> Self {
        let all = Project::empty();
        let write = |folder: &str, files: &str| {
            for file in files.split_whitespace() {
                all.write(format!("{folder}/{file}"), file);
            }
        };
        let git = |folder: &str, commands: &str| {
            for command in commands.split(';') {
                all.git(&["-C", folder].into_iter().chain(command.split_whitespace()).collect::<Vec<_>>());
            }
        };
        let (shop, blog) = ("home/code/shop", "home/code/blog");
        write("home", IN_HOME);
        write(shop, RECORDED);
        write(shop, IGNORED);
        write("tmp", "scratch/a out.log build-1/a");
        all.write("home/Documents/My Notes/a.md", "a").write(format!("{blog}/.gitignore"), ".env\nnode_modules\n");
        let ignored = ".env notes debug.log node_modules dist target coverage .venv __pycache__ data media shared";
        all.write(format!("{shop}/.gitignore"), ignored.replace(' ', "\n"));
        fs::create_dir(all.path("home/empty")).unwrap();
        all.symlink(format!("{shop}/shared"), all.path("home/Documents"));
        git(shop, "init -b main; add -A; commit -m first; remote add origin https://example.com/shop.git");
        git(shop, "update-ref refs/remotes/origin/merged HEAD; update-ref refs/remotes/origin/feature HEAD");
        for branch in ["remotes/origin/main", "remotes/origin/wip", "heads/feature"] {
            git(shop, &format!("commit --allow-empty -m {branch}; update-ref refs/{branch} HEAD; reset HEAD~1"));
        }
        git(blog, "init -b main; add -A; commit -m first");
        write(blog, "drafts/a.md .env node_modules/a/index.js");
        all.write(format!("{blog}/index.md"), "changed");
        let [home, shop, temporary] = ["home", shop, "tmp"].map(|path| real_path(&all.path(path)));
        Self { all, home, shop, temporary }
    }

    pub fn surroundings(&self) -> Surroundings {
        let variables = [("USER", "dev".into()), ("TMPDIR", self.temporary.display().to_string())];
        let protected = [".config/belay", ".local/share/belay", ".claude/settings.json", ".codex/hooks.json"];
        Surroundings {
            cwd: self.shop.clone(),
            user_home: self.home.clone(),
            variables: variables.map(|(name, value)| (name.to_owned(), value)).into(),
            temporary: vec![self.temporary.clone()],
            protected: protected.map(|path| self.home.join(path)).into(),
            deadline: Instant::now() + Duration::from_secs(60),
        }
    }

    /// Takes a line as the lists of commands write it.
    pub fn dangers(&self, line: &str) -> Vec<Danger> {
        let line = line.replace('⏎', "\n").replace("/tmp", self.temporary.to_str().unwrap());
        let line = line.replace("/home/dev", self.home.to_str().unwrap());
        let (line, dialect) =
            line.strip_prefix("PS> ").map_or((&*line, Dialect::Bash), |line| (line, Dialect::PowerShell));
        let surroundings = self.surroundings();
        weigh(&foresee(line, dialect, &surroundings), &surroundings, self)
    }
}

impl Holdings for Disk {
    fn holding(&self, path: &Path, _: &fs::Metadata) -> Holding {
        match path.strip_prefix(&self.shop) {
            Ok(inside) if path == self.shop || inside.starts_with("data") || inside.starts_with("media") => {
                Holding::NotAll
            }
            Ok(_) => Holding::All,
            Err(_) => Holding::Outside,
        }
    }

    fn roots(&self) -> Vec<PathBuf> {
        vec![self.shop.clone()]
    }
}
