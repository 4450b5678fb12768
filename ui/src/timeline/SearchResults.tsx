import { keepPreviousData } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useCall } from "../api/queries";
import type { Sighting } from "../api/types";
import { facts } from "../format/amounts";
import { dayAndClock } from "../format/time";
import { Button } from "../parts/controls";
import { Badge } from "../parts/figures";
import { Empty, Notice, Problem } from "../parts/Notice";
import { Path, Plain } from "../parts/Plain";
import { useSettled } from "../parts/state";
import { authorOf, SessionBadge } from "./labels";
import type { Selection } from "./selection";

const TYPING_PAUSE_MS = 150;

type Props = {
  repo: string;
  text: string;
  path?: string;
  selection?: Selection;
  onSelect: (selection: Selection) => void;
  onShowHistory: (path: string) => void;
};

export function lifetime({ appeared, vanished }: Sighting): string {
  return facts(`Appeared ${dayAndClock(appeared.time)}`, vanished && `gone ${dayAndClock(vanished.time)}`);
}

const keyOf = ({ path, appeared }: Sighting) => `found:${path}:${appeared.id}`;

/** The sighting that stands for this one today: itself, or the same lines where they have come back. */
function latestOf(sighting: Sighting, among: Sighting[]): Sighting | undefined {
  const isBack = ({ path, vanished, excerpt }: Sighting) =>
    !vanished && path === sighting.path && excerpt.join("\n") === sighting.excerpt.join("\n");
  return among.find(isBack) ?? among.find((other) => keyOf(other) === keyOf(sighting));
}

export function SearchResults({ repo, text: typed, path, selection, onSelect, onShowHistory }: Props) {
  const text = useSettled(typed, TYPING_PAUSE_MS);
  const { data, error } = useCall("search", { repo, text, path }, { placeholderData: keepPreviousData, gcTime: 0 });
  const open = selection?.kind === "sighting" ? selection.sighting : undefined;
  const latest = open && data && latestOf(open, data.code);
  useEffect(() => {
    if (latest && latest !== open) onSelect({ kind: "sighting", key: keyOf(latest), sighting: latest });
  }, [latest, open, onSelect]);
  if (!data)
    return <div className="padded">{error ? <Problem error={error} /> : <p className="muted">Searching…</p>}</div>;

  const result = (chosen: Selection & { key: string }, title: ReactNode, under: ReactNode) => (
    <Button
      key={chosen.key}
      className="list-item"
      aria-current={chosen.key === selection?.key}
      onClick={() => onSelect(chosen)}
    >
      <span className="row">{title}</span>
      {under}
    </Button>
  );
  const line = (words: string, className = "grow clip") => (
    <span className={className}>
      <Plain oneLine>{words}</Plain>
    </span>
  );
  const aside = (words: string) => line(words, "small muted clip");
  const code = data.code.filter((sighting) => latestOf(sighting, data.code) === sighting);
  const isGone = ({ path }: Sighting) => code.every((other) => other.path !== path || other.vanished);
  const groups: Record<string, ReactNode[]> = {
    Sessions: data.sessions.map((session) =>
      result(
        { kind: "session", key: `found:${session.id}`, session },
        <>
          {line(session.goal)} <SessionBadge session={session} />
        </>,
        aside(facts(session.client, dayAndClock(session.started))),
      ),
    ),
    Code: code.map((sighting) =>
      result(
        { kind: "sighting", key: keyOf(sighting), sighting },
        <>
          <Path>{sighting.path}</Path> {isGone(sighting) && <Badge tone="warn">gone</Badge>}
        </>,
        <>
          <code className="small clip">
            <Plain>
              {(sighting.excerpt.find((row) => row.toLowerCase().includes(text.toLowerCase())) ?? "").trim()}
            </Plain>
          </code>
          {aside(lifetime(sighting))}
        </>,
      ),
    ),
    Files: data.paths.map((match) => (
      <Button key={match.path} className="list-item" onClick={() => onShowHistory(match.path)}>
        <span className="row">
          <Path>{match.path}</Path> {match.deleted && <Badge tone="bad">deleted</Badge>}
        </span>
      </Button>
    )),
    Messages: data.messages.map((entry) =>
      result(
        { kind: "entry", key: `found:${entry.id}`, entry },
        line(entry.subject),
        aside(facts(authorOf(entry), dayAndClock(entry.time))),
      ),
    ),
  };
  const found = Object.entries(groups).filter(([, results]) => results.length > 0);
  return (
    <section className="scroll grow search-results" aria-label="Search results">
      {data.note && <Notice>{data.note}</Notice>}
      {found.map(([title, results]) => (
        <section key={title} aria-label={title}>
          <h2 className="group-title">{title}</h2>
          {results}
        </section>
      ))}
      {found.length === 0 && (
        <Empty icon={SearchX} title="Nothing in history matches">
          Try fewer words, or part of a name.
        </Empty>
      )}
    </section>
  );
}
