
-- Write tools' tokens. `record` is JSON: the call, and the answer that the token gets once it is no longer open.
CREATE TABLE requests (
    token TEXT PRIMARY KEY,
    open INTEGER NOT NULL,
    time INTEGER NOT NULL,
    record TEXT NOT NULL
) STRICT;
