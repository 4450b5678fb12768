
-- Whose line it is, since a name can pass to another repository. NULL if no watched one had that name.
ALTER TABLE audit ADD COLUMN repo_id INTEGER;
UPDATE audit SET repo_id = (SELECT id FROM repos WHERE name = audit.repo AND NOT removed);
