import { useState } from "react";
import { useCallAction } from "../api/queries";
import type { RepoStatus } from "../api/types";
import { Section } from "../app/Page";
import { bytes, count, facts } from "../format/amounts";
import { Button, CopyButton, TextBox } from "../parts/controls";
import { Opener } from "../parts/Dialog";
import { Notices, Problem } from "../parts/Notice";
import { Path, Plain } from "../parts/Plain";
import { Purge, Remove } from "./Deleting";
import { GitConsole } from "./GitConsole";
import { stateOf } from "./state";

/** More rows than this would slow the window, and nobody reads them; the filter finds the rest. */
const MOST_LISTED = 200;

export function RepoDetails({ repo }: { repo: RepoStatus }) {
  const compact = useCallAction("compact");
  const compacted = compact.data?.repos.flatMap(({ bytes_before, bytes_after, notes }) => [
    `Compacted from ${bytes(bytes_before)} to ${bytes(bytes_after)}.`,
    ...notes,
  ]);
  const leftOut = repo.left_out.length
    ? "History does not record these, nor what git ignores. Secrets and files made by hand get spares instead."
    : "Nothing, apart from what git ignores.";
  const [purged, setPurged] = useState<string[]>([]);
  return (
    <div className="scroll grow">
      <div className="page repo-details">
        <Section title={`About ${repo.name}`} about={facts(stateOf(repo), repo.branch)}>
          <Place label="Folder" path={repo.path} />
          <Place label="History" path={repo.git_dir} />
        </Section>
        <LeftOut title="Left out" about={leftOut} paths={repo.left_out} />
        {repo.no_spare.length > 0 && (
          <LeftOut title="No spare" about="Belay could not bring these back, or not in full." paths={repo.no_spare} />
        )}
        <GitConsole repo={repo.name} />
        <Section title="Upkeep">
          <div className="row wrap">
            <Button disabled={compact.isPending} onClick={() => compact.mutate({ repo: repo.name })}>
              {compact.isPending ? "Compacting…" : "Compact"}
            </Button>
            <Opener label="Purge a path…">
              {(close) => <Purge repo={repo.name} onPurged={setPurged} onClose={close} />}
            </Opener>
            <Opener label="Remove…">{(close) => <Remove repo={repo.name} onClose={close} />}</Opener>
          </div>
          <Problem error={compact.error} />
          <Notices texts={[...(compacted ?? []), ...purged]} />
        </Section>
      </div>
    </div>
  );
}

function Place({ label, path }: { label: string; path: string }) {
  return (
    <p className="row place">
      <span className="muted fixed">{label}</span>
      <Path>{path}</Path>
      <CopyButton text={path} label={`Copy the ${label.toLowerCase()}'s path`} />
    </p>
  );
}

function LeftOut({ title, about, paths }: { title: string; about: string; paths: RepoStatus["left_out"] }) {
  const [filter, setFilter] = useState("");
  const matching = paths.filter(({ path, reason }) => `${path} ${reason}`.includes(filter));
  return (
    <Section
      title={title}
      about={about}
      controls={paths.length > MOST_LISTED && <TextBox label="Filter" value={filter} onChange={setFilter} />}
    >
      {matching.length > 0 && (
        <ul className="box">
          {matching.slice(0, MOST_LISTED).map(({ path, reason }) => (
            <li key={path}>
              <Path>{path}</Path>
              <p className="small muted">
                <Plain>{reason}</Plain>
              </p>
            </li>
          ))}
          {matching.length > MOST_LISTED && (
            <li className="muted">and {count(matching.length - MOST_LISTED, "other")}</li>
          )}
        </ul>
      )}
      <p className="muted">
        To change what is recorded, edit the two lists of patterns in <a href="#settings">Settings</a>.
      </p>
    </Section>
  );
}
