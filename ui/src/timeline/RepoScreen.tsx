import "./timeline.css";
import { FileDiff } from "lucide-react";
import { useEffect, useState } from "react";
import { useAction } from "../api/queries";
import { call } from "../api/tauri";
import type { Applied, Entry, RepoStatus } from "../api/types";
import { go, lossInRoute, repoRoute, useRoute } from "../app/route";
import { shortId } from "../format/amounts";
import { Button } from "../parts/controls";
import { Empty, Notice, Problem } from "../parts/Notice";
import { RepoDetails } from "../repos/RepoDetails";
import { AppliedToast } from "../restore/AppliedToast";
import { LossNotice } from "../restore/LossNotice";
import { type Recovery, RestoreDialog } from "../restore/RestoreDialog";
import { ActivityChart } from "./ActivityChart";
import { BackToLastPass } from "./BackToLastPass";
import { ComparisonDetail, type DetailProps, EntryDetail, SightingDetail } from "./Detail";
import { FilterBar } from "./FilterBar";
import { ImportedDetail } from "./ImportedDetail";
import { RepoHead } from "./RepoHead";
import { SearchResults } from "./SearchResults";
import type { Filters, Selection } from "./selection";
import { Timeline } from "./Timeline";
import { SessionDetail, TurnDetail } from "./WorkDetail";

function comparisonOf(a: Entry, b: Entry, toNow: boolean): Selection {
  const [older, newer] = Date.parse(a.time) <= Date.parse(b.time) ? [a, b] : [b, a];
  return { kind: "comparison", older, newer, toNow };
}

function focusSearch(event: KeyboardEvent) {
  if (event.key !== "f" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  document.querySelector<HTMLInputElement>("input.search")?.select();
}

export function RepoScreen({ repo }: { repo: RepoStatus }) {
  const [search, setSearch] = useState("");
  const [filters, setFilters] = useState<Filters>({});
  const [selection, setSelection] = useState<Selection>();
  /** One side of a comparison, while the other is being chosen. */
  const [base, setBase] = useState<Entry>();
  const [recovery, setRecovery] = useState<Recovery>();
  const [applied, setApplied] = useState<Applied>();

  useEffect(() => {
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);

  // A notification opens its loss by the route.
  const opened = lossInRoute(useRoute(), repo.name);
  useEffect(() => {
    if (!opened) return;
    setRecovery({ kind: "rescue", ids: [opened] });
    go(repoRoute(repo.name));
  }, [opened, repo.name]);
  const rescue = (ids: string[]) => setRecovery({ kind: "rescue", ids });

  function filter(next: Filters) {
    setFilters(next);
    setSearch("");
    if (!base) setSelection(undefined);
  }

  function compare(one: Entry, other: Entry, toNow = false) {
    setBase(undefined);
    setSelection(comparisonOf(one, other, toNow));
  }
  const compareWithNow = useAction(async (one: Entry) =>
    compare(one, await call("entry", { repo: repo.name, at: "now" }), true),
  );

  const props: DetailProps = { repo: repo.name, path: filters.path, onFilter: filter, onRecover: setRecovery };
  function detail() {
    switch (selection?.kind) {
      case "entry": {
        const { entry } = selection;
        return <EntryDetail key={entry.id + entry.from} {...props} entry={entry} onCompare={() => setBase(entry)} />;
      }
      case "session":
        if (selection.session.imported) return <ImportedDetail session={selection.session} />;
        return (
          <SessionDetail key={selection.session.id} {...props} session={selection.session} onApplied={setApplied} />
        );
      case "turn": {
        const { key, session, turn } = selection;
        return <TurnDetail key={key} {...props} session={session} turn={turn} onApplied={setApplied} />;
      }
      case "sighting":
        return <SightingDetail key={selection.key} {...props} sighting={selection.sighting} />;
      case "comparison":
        return <ComparisonDetail {...props} older={selection.older} newer={selection.newer} toNow={selection.toNow} />;
      case "about":
        return <RepoDetails repo={repo} />;
      default:
        return (
          <Empty icon={FileDiff} title="No snapshot chosen">
            Choose one in the timeline to see what changed.
          </Empty>
        );
    }
  }

  const other = selection?.kind === "entry" && selection.entry.id !== base?.id ? selection.entry : undefined;
  return (
    <div className="columns">
      <section className="list-column" aria-label="History">
        <header className="column-head">
          <RepoHead repo={repo} onAbout={() => setSelection({ kind: "about" })} />
          <ActivityChart repo={repo.name} onJump={(until) => filter({ ...filters, until })}>
            <BackToLastPass {...props} asIcon />
          </ActivityChart>
          <FilterBar repo={repo.name} search={search} filters={filters} onSearch={setSearch} onFilter={filter} />
        </header>
        {search.trim() ? (
          <SearchResults
            repo={repo.name}
            text={search.trim()}
            path={filters.path}
            selection={selection}
            onSelect={setSelection}
            onShowHistory={(path) => filter({ path })}
          />
        ) : (
          <Timeline
            key={JSON.stringify(filters)}
            repo={repo}
            filters={filters}
            selection={selection}
            onSelect={setSelection}
            onRescue={rescue}
          />
        )}
      </section>
      <section className="detail-column" aria-label="Details">
        <LossNotice repo={repo} onRescue={rescue} />
        {base && (
          <div className="banners">
            <Notice
              action={
                <>
                  <Button
                    className="primary"
                    onClick={() => (other ? compare(base, other) : compareWithNow.mutate(base))}
                  >
                    Compare with {other ? "this" : "now"}
                  </Button>
                  <Button onClick={() => setBase(undefined)}>Cancel</Button>
                </>
              }
            >
              {`Choose the snapshot to compare ${shortId(base.id)} with.`}
            </Notice>
            <Problem error={compareWithNow.error} />
          </div>
        )}
        {detail()}
        {applied && (
          <AppliedToast
            key={applied.before + applied.rescue_to_take_back}
            repo={repo.name}
            applied={applied}
            onClose={() => setApplied(undefined)}
          />
        )}
      </section>
      {recovery && (
        <RestoreDialog
          repo={repo.name}
          recovery={recovery}
          onApplied={(result) => {
            setApplied(result);
            setRecovery(undefined);
          }}
          onClose={() => setRecovery(undefined)}
        />
      )}
    </div>
  );
}
