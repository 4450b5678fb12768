-- Every snapshot, in the order of last parents.
CREATE TABLE snapshots (
    seq INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    time INTEGER NOT NULL,
    -- What the clock said, if that was earlier.
    clock INTEGER,
    kind TEXT NOT NULL,
    -- How many snapshots lie between its first parent and itself.
    gathers INTEGER NOT NULL,
    main INTEGER NOT NULL DEFAULT 0,
    session TEXT,
    client TEXT,
    -- In lower case, and only where someone wrote it.
    message TEXT
) STRICT;
CREATE INDEX snapshots_by_time ON snapshots (time);
CREATE INDEX set_back ON snapshots (clock, time) WHERE clock IS NOT NULL;
CREATE INDEX main_line ON snapshots (seq) WHERE main;

CREATE TABLE paths (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE) STRICT;

-- A file that a snapshot changed, against the one just before it.
CREATE TABLE changes (id INTEGER PRIMARY KEY, seq INTEGER NOT NULL, path INTEGER NOT NULL) STRICT;
CREATE INDEX changes_by_path ON changes (path, seq);

-- A file that a snapshot moved to `path`, edited or not.
CREATE TABLE renames (
    path INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    came_from INTEGER NOT NULL,
    PRIMARY KEY (path, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX renames_by_source ON renames (came_from, seq);

-- For each change, the trigrams of the lines that it added or removed.
CREATE VIRTUAL TABLE trigrams USING fts5(tokens, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii');

-- Each two versions that have been compared, by a digest, and the change that has their trigrams, if they have any.
CREATE TABLE pairs (digest INTEGER PRIMARY KEY, change INTEGER) STRICT;

-- A change between the same two versions as an earlier one, either way round, as at each switch of branches.
CREATE TABLE repeats (original INTEGER NOT NULL, change INTEGER NOT NULL, PRIMARY KEY (original, change)) STRICT, WITHOUT ROWID;

-- What a session, or one of its turns, did to the files, as Belay saw it.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    -- 0 for the whole session, which alone has words.
    turn INTEGER NOT NULL,
    -- Of the lines that it changed.
    words TEXT NOT NULL DEFAULT '',
    recalled INTEGER NOT NULL DEFAULT 0,
    UNIQUE (session, turn)
) STRICT;
CREATE INDEX attempts_by_kind ON attempts (turn = 0, id);
CREATE INDEX attempts_to_recall ON attempts (id) WHERE NOT recalled AND turn = 0;

CREATE TABLE attempt_files (
    attempt INTEGER NOT NULL,
    path INTEGER NOT NULL,
    certain INTEGER NOT NULL,
    -- The snapshot that took back what the session did to this file.
    taken_back INTEGER,
    PRIMARY KEY (attempt, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX attempts_by_path ON attempt_files (path);

-- A line that a session added (delta > 0) or removed in the file `origin`, where it is now, and what others did to it.
CREATE TABLE attempt_lines (
    path INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    origin INTEGER NOT NULL,
    delta INTEGER NOT NULL,
    later INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (path, hash, attempt)
) STRICT, WITHOUT ROWID;
CREATE INDEX lines_by_attempt ON attempt_lines (attempt, origin);

-- Each turn's words in two rows, those of its prompt and the rest. `recall.rs` says how the rowid names them.
CREATE VIRTUAL TABLE recall_turns USING fts5(words, content = '', contentless_delete = 1, tokenize = 'porter unicode61');

-- The files that an ended turn changed, in JSON, as of one revision of that turn.
CREATE TABLE turn_files (
    session INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    files TEXT NOT NULL,
    PRIMARY KEY (session, turn)
) STRICT;

CREATE TABLE progress (
    -- Changes are read up to this snapshot, and `files` of the one after it.
    seq INTEGER NOT NULL,
    files INTEGER NOT NULL,
    -- The `recall_` tables hold the sessions up to this revision.
    revision INTEGER NOT NULL,
    -- The `attempt` tables hold the snapshots up to this one, and the claims up to this id.
    judged INTEGER NOT NULL,
    claim INTEGER NOT NULL,
    -- The changes up to this id have lost their trigrams, to save room.
    dropped INTEGER NOT NULL
) STRICT;
INSERT INTO progress VALUES (0, 0, 0, 0, 0, 0);
