import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useCall } from "../api/queries";
import { call } from "../api/tauri";
import type { AuditRow } from "../api/types";
import { Section } from "../app/Page";
import { facts } from "../format/amounts";
import { clock, day } from "../format/time";
import { Button, Choice } from "../parts/controls";
import { Badge, type Tone } from "../parts/figures";
import { Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";

const PAGE = 50;

const EVENTS: Record<string, Tone> = {
  requested: "plain",
  approved: "busy",
  granted: "warn",
  revoked: "plain",
  denied: "bad",
  refused: "bad",
  expired: "plain",
  stale: "warn",
  done: "good",
  failed: "bad",
  interrupted: "bad",
};

/** A command that is done may have failed, and a hook may have changed a commit. The detail says which. */
const RUN_PROGRAMS = ["run_command", "git_commit", "own_command"];

const toneOf = ({ event, tool }: AuditRow): Tone =>
  event === "done" && RUN_PROGRAMS.includes(tool) ? "plain" : (EVENTS[event] ?? "plain");

export function AuditLog({ repo }: { repo: string | null }) {
  const [chosen, setChosen] = useState({ client: "", tool: "", event: "" });
  const filters = { repo, client: chosen.client || null, tool: chosen.tool || null, event: chosen.event || null };
  const log = useInfiniteQuery({
    queryKey: ["audit", filters],
    queryFn: ({ pageParam: before }) => call("audit", { ...filters, before, limit: PAGE }),
    initialPageParam: null as number | null,
    getNextPageParam: ({ audit }) => (audit.length === PAGE ? audit.at(-1)?.id : undefined),
    placeholderData: keepPreviousData,
  });
  const rows = log.data?.pages.flatMap((page) => page.audit) ?? [];
  const clients = useCall("clients", {}).data?.clients.map((client) => client.name) ?? [];
  const tools = useCall("stats", { repo }).data?.tools.map((each) => each.tool) ?? [];

  const filter = (key: keyof typeof chosen, known: string[]) => {
    const values = new Set([chosen[key], ...known, ...rows.map((row) => row[key])].filter(Boolean).sort());
    return (
      <Choice
        label={`Filter by ${key}`}
        value={chosen[key]}
        options={[["", `Any ${key}`], ...[...values].map((value) => [value, value] as const)]}
        onChange={(value) => setChosen({ ...chosen, [key]: value })}
      />
    );
  };
  return (
    <Section
      title="Audit log"
      about="Every request, decision, refusal and result."
      controls={
        <div className="row">
          {filter("client", clients)}
          {filter("tool", tools)}
          {filter("event", Object.keys(EVENTS))}
        </div>
      }
    >
      <Problem error={log.error} />
      <div className="box">
        {rows.length > 0 ? (
          <table className="audit">
            <thead>
              <tr>
                <th>When</th>
                <th>Event</th>
                <th>What</th>
                <th>Who and where</th>
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <tr key={row.id}>
                  <td className="muted fixed">
                    {day(row.time)} {clock(row.time)}
                  </td>
                  <td>
                    <Badge tone={toneOf(row)}>{row.event}</Badge>
                  </td>
                  <td>
                    <Plain oneLine>{row.summary || row.tool}</Plain>
                    <p className="small muted" title={row.detail}>
                      <Plain>{row.detail}</Plain>
                    </p>
                  </td>
                  <td className="muted">{facts(row.client, row.repo)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        ) : (
          <p className="padded muted">
            {Object.values(filters).some(Boolean)
              ? "Nothing matches. Try fewer filters."
              : "Nothing yet. Ask a connected assistant to change a file, and its request will be logged here."}
          </p>
        )}
      </div>
      {log.hasNextPage && <Button onClick={() => log.fetchNextPage()}>Show older</Button>}
    </Section>
  );
}
