//! Which lines are checks, and what names them.

use belay_shell::{CheckKind::*, checks, checks_in, git_commands};

fn keys(line: &str) -> Vec<String> {
    checks(line).into_iter().map(|check| check.key).collect()
}

#[test]
fn a_check_has_one_key_however_it_is_dressed() {
    let spellings: &[(&str, &[&str])] = &[
        (
            "npm test",
            &[
                "npm test 2>&1 | tail -5",
                "cd /abs/project && npm test",
                "time npm test",
                "time (npm test)",
                "timeout -k 5 60 npm test",
                "bash -lc 'npm test'",
                "/bin/zsh -c \"cd /p && npm test | tail\"",
                "CI=1 npm test",
                "env -u X CI=1 npm t",
                "npm run test",
                "npm run --silent test",
                "npm test --",
                "npm \\\n  test",
                "npm test\r\n",
                "npm test > out.log 2>&1; tail out.log",
                "out=$(npm test)",
                "if npm test; then echo ok; fi",
                "! npm test",
                "(cd web) && npm test",
                "cd web && cd .. && npm test",
                "cd \"$(git rev-parse --show-toplevel)\" && npm test",
                "cat > a.txt <<'EOF'\npytest\nEOF\nnpm test",
                "ls | sort | head\nnpm test 2>&1 | tail",
                "npm test # all",
                "$env:CI=1; npm.cmd test 2>&1 | Select-Object -Last 5",
                "powershell -NoProfile -Command \"npm test\"",
                "cd C:\\code\\shop; npm test",
                "npm test; if ($LASTEXITCODE -ne 0) { exit 1 }",
            ],
        ),
        (
            "pytest a.py",
            &[
                "python3 -m pytest a.py -q",
                "uv run --with x pytest -x a.py --tb=short",
                ".venv/bin/pytest 'a.py'",
                "source .venv/bin/activate && pytest --tb line a.py",
                "pytest 2>&1 a.py",
                "coverage run -m pytest a.py",
            ],
        ),
        (
            "cd web && npm test",
            &["cd web/ && npm test", "cd ./web; npm test", "(cd web && npm test)", "cd /p && cd web && npm t"],
        ),
        ("vitest", &["npx vitest run", "pnpm vitest --run", "npx -y vitest@4 run --reporter=dot"]),
        ("cargo test", &["cargo t -q", "cargo test -- --nocapture", "RUST_BACKTRACE=1 cargo test --color never"]),
        ("gradlew test", &["./gradlew test --console=plain", ".\\gradlew.bat test", "& \".\\gradlew.bat\" test"]),
        ("./scripts/test", &["scripts/test", "bash scripts/test", "sh ./scripts/test"]),
        ("python -m unittest", &["python3.12 -m unittest -v"]),
        ("pytest -k 'a or b'", &["pytest -k \"a or b\""]),
        ("pytest 'ab$c d'", &["pytest \"a\"'b'$c\\ d"]),
        ("TEST=cart make test", &["CI=1 TEST=cart make test"]),
    ];
    for (key, lines) in spellings {
        for line in lines.iter().chain([key]) {
            assert_eq!(keys(line), [*key], "{line}");
        }
    }
}

#[test]
fn the_projects_root_tells_its_folders_apart() {
    let key = |line| checks_in(Some("/p/shop"), line).remove(0).key;
    assert_eq!(key("cd /p/shop/ && npm test"), "npm test");
    assert_eq!(key("cd /p/shop/web && npm test"), "cd web && npm test");
    assert_eq!(key("cd /p/shop2 && npm test"), "cd /p/shop2 && npm test");
}

#[test]
fn other_commands_are_no_checks() {
    let lines = [
        "",
        "ls",
        "git status",
        "cat test.log",
        "echo npm test",
        "echo 'a; pytest'",
        "# pytest",
        "npm install",
        "npm install jest",
        "pip install pytest",
        "pytest --version",
        "pytest --collect-only",
        "tsc -v",
        "which pytest",
        "command -v pytest",
        "test -f x",
        "/usr/bin/test -f x",
        "[ -d build ]",
        "git commit -m 'npm test'",
        "grep -r pytest .",
        "cargo run",
        "cargo fmt",
        "cargo nextest list",
        "go mod tidy",
        "make clean",
        "make clean-build",
        "make -n test",
        "npm run dev",
        "docker build .",
        "mkdir build",
        "python build_index.py",
        "python make_test_data.py",
        "./latest.sh",
        "python -c 'import pytest'",
        "node -e 'require(\"./a.test.js\")'",
        "mvn dependency:tree",
        "gradle tasks",
        "node --check a.test.js",
        "bash -n test.sh",
        "cat <<EOF\nnpm test\nEOF",
    ];
    for line in lines {
        assert_eq!(keys(line), [""; 0], "{line}");
    }
}

#[test]
fn checks_come_in_order_with_their_kinds() {
    let kinds = |line| checks(line).into_iter().map(|check| check.kind).collect::<Vec<_>>();
    assert_eq!(kinds("cargo fmt --check && cargo +nightly build; cargo test | tail"), [Lint, Build, Test]);
    let tests = "make check; node test.js; python manage.py test; pnpm --filter web test:unit; mvn -q verify; \
        ./gradlew :app:testDebugUnitTest; node --test; dotnet test; ./run_tests.sh; make -C lib -j4 test; bun test";
    assert_eq!(kinds(tests), [Test; 11]);
    assert_eq!(
        kinds("make -j 4; npx tsc; mvn package; cargo test --no-run; gcc a.c; npm run build; ./build.sh"),
        [Build; 7]
    );
    assert_eq!(kinds("yarn lint; npm run format:check; go vet ./...; ruff check; python -m mypy ."), [Lint; 5]);
}

#[test]
fn git_commands_are_found_behind_wrappers_and_options() {
    let commands = |line| git_commands(line).iter().map(|words| words.join(",")).collect::<Vec<_>>();
    assert_eq!(commands("git -C x -c k=v --no-pager reset --hard"), ["reset,--hard"]);
    assert_eq!(commands("sudo sh -c 'git stash && /usr/bin/git switch -c \"a b\"' 2>&1"), ["stash", "switch,-c,a b"]);
    assert_eq!(
        commands("git checkout $(git merge-base a b) || true"),
        ["merge-base,a,b", "checkout,$(git merge-base a b)"]
    );
    assert_eq!(commands("ls | xargs -n 1 git restore; for b in a; do git merge $b; done"), ["restore", "merge,$b"]);
    assert_eq!(commands("git commit -m \"$(cat <<'EOF'\ngit reset, it's \"said\"\nEOF\n)\" && git push").len(), 2);
    assert_eq!(commands("echo git reset --hard; git --version; grep 'git stash' notes"), [""; 0]);
}
