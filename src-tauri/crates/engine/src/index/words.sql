-- The words of a session or a commit by its number, in a table for each place. As columns of one table, the few goals
-- that have a word could be found only by reading past all the code that has it.
CREATE VIRTUAL TABLE recall_goal USING fts5(words, content = '', contentless_delete = 1, tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE recall_said USING fts5(words, content = '', contentless_delete = 1, tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE recall_files USING fts5(words, content = '', contentless_delete = 1, tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE recall_work USING fts5(words, content = '', contentless_delete = 1, tokenize = 'porter unicode61');

-- How many different words it has in each place.
CREATE TABLE recall_sizes (
    number INTEGER NOT NULL,
    place INTEGER NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (number, place)
) STRICT, WITHOUT ROWID;
