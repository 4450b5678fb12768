-- `since`, `until`, `heard` and a claim's `time` are times of snapshots, which outlast every rewrite of their ids.
-- A change lies in an interval if its snapshot is later than `since`, and no later than `until`.

-- One prompt, and the work that answered it.
CREATE TABLE turns (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    repo INTEGER NOT NULL,
    prompt TEXT,
    closing_words TEXT,
    started INTEGER NOT NULL,
    ended INTEGER,
    start_snapshot TEXT NOT NULL,
    end_snapshot TEXT,
    since INTEGER NOT NULL,
    -- The newest snapshot that one of its hooks has seen.
    heard INTEGER NOT NULL,
    -- Rises whenever a late hook may have changed whose its changes are.
    revision INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (session, number)
) STRICT;
CREATE INDEX turns_by_end ON turns (repo, heard);
CREATE INDEX running_turns ON turns (repo, session) WHERE ended IS NULL;

-- A stretch in which an assistant may have changed any file: `command`, `unended`, `unclear` or `unwatched`.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    repo INTEGER NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER,
    kind TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    -- Until a command's end is heard: a hash of the id of its call, and the snapshot that it began on.
    call INTEGER,
    snapshot TEXT
) STRICT;
CREATE INDEX steps_by_start ON steps (repo, since);
CREATE INDEX long_steps ON steps (repo, until, since) WHERE until - since > 600000;
CREATE INDEX steps_by_session ON steps (session, turn);
CREATE INDEX unfinished_steps ON steps (session, call) WHERE call IS NOT NULL;

-- A change to one file that a step reported: `edit` or `sweep`.
CREATE TABLE claims (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repo INTEGER NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER,
    kind TEXT NOT NULL,
    time INTEGER NOT NULL,
    path BLOB NOT NULL,
    -- If only some of its lines are the step's: a hash of each, in four bytes.
    lines BLOB
) STRICT;
CREATE INDEX claims_by_time ON claims (repo, time);
CREATE INDEX claims_by_session ON claims (session);

-- The project's branch when the session was last heard of. A switch that changes no file leaves no snapshot.
ALTER TABLE sessions ADD COLUMN branch TEXT;

ALTER TABLE commands ADD COLUMN turn INTEGER;
-- `test`, `build`, `lint` or `none`. NULL until the result has been judged by more than the exit code.
ALTER TABLE commands ADD COLUMN kind TEXT;
ALTER TABLE commands ADD COLUMN check_key TEXT;
-- The line of the whole output that stated the failure.
ALTER TABLE commands ADD COLUMN failure TEXT;
CREATE INDEX commands_to_judge ON commands (id) WHERE kind IS NULL;
CREATE INDEX passed_commands ON commands (repo, id) WHERE result = 'passed';

-- Format 1 kept no steps, so nothing says who made a change during one of its sessions.
INSERT INTO steps (repo, session, kind, since, until)
SELECT repo, number, 'unwatched', started - 1, coalesce(ended, 1 << 62) FROM sessions;
