import { ON_EACH_VIEW, useCall } from "../api/queries";
import type { ToolStats } from "../api/types";
import { bytes, count, number } from "../format/amounts";
import { DAY, day, HOUR, MINUTE, startOfDay, toMoment } from "../format/time";
import { Problem } from "../parts/Notice";
import { useNow } from "../parts/state";
import { Bars } from "./Bars";

const DAYS = 30;

const sum = <T,>(items: T[], of: (item: T) => number) => items.reduce((total, item) => total + of(item), 0);

export function Statistics({ repo }: { repo: string | null }) {
  const { data: stats, error } = useCall("stats", { repo }, ON_EACH_VIEW);
  const until = startOfDay(useNow(MINUTE), 1);
  const interval = { repo, since: toMoment(until - DAYS * DAY), until: toMoment(until), buckets: DAYS };
  const buckets = useCall("activity", interval, ON_EACH_VIEW).data?.buckets ?? [];
  // Across a change of clocks a bar starts an hour off midnight, so it is named for its noon.
  const dayOf = (start: string) => day(Date.parse(start) + 12 * HOUR);
  if (!stats) return <Problem error={error} />;

  const totals = {
    Snapshots: number(sum(stats.repos, (each) => each.snapshots)),
    Sessions: number(sum(stats.repos, (each) => each.sessions)),
    "Calls by assistants": number(sum(stats.tools, (each) => each.calls)),
    "History on disk": bytes(sum(stats.repos, (each) => each.disk_bytes)),
  };
  return (
    <>
      <dl className="totals">
        {Object.entries(totals).map(([name, value]) => (
          <div key={name} className="chart">
            <dt className="small muted">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div className="charts">
        <figure className="chart">
          <Caption title="Saves a day" keys={["Yours", "With assistants"]} />
          <Bars label="Saves a day" buckets={buckets} nameOf={dayOf} />
          <p className="row small muted">
            <span className="grow">{buckets[0] && dayOf(buckets[0].start)}</span> Today
          </p>
        </figure>
        <figure className="chart">
          <Caption title="Tokens, estimated" keys={["Whole files", "Served"]} />
          <TokenBars tools={stats.tools} />
        </figure>
      </div>
    </>
  );
}

function Caption({ title, keys: [plain, accented] }: { title: string; keys: [string, string] }) {
  return (
    <figcaption className="row">
      <strong className="grow">{title}</strong>
      <span className="key small muted">{plain}</span>
      <span className="key accented small muted">{accented}</span>
    </figcaption>
  );
}

const MOST_TOOLS = 5;

function TokenBars({ tools }: { tools: ToolStats[] }) {
  const size = (tool: ToolStats) => Math.max(tool.estimated_tokens_served, tool.estimated_tokens_of_whole_files);
  const shown = [...tools].sort((a, b) => size(b) - size(a)).slice(0, MOST_TOOLS);
  const share = (tokens: number) => ({ width: `${(100 * tokens) / Math.max(1, ...shown.map(size))}%` });
  if (shown.length === 0) {
    return (
      <p className="muted">
        No assistant has called yet. <a href="#assistants">Connect one</a> to see what its answers cost.
      </p>
    );
  }
  return (
    <ul className="token-bars">
      {shown.map(({ tool, calls, estimated_tokens_served: served, estimated_tokens_of_whole_files: whole }) => (
        <li key={tool} title={count(calls, "call")}>
          <code className="clip">{tool}</code>
          <div>
            <div style={share(whole)} />
            <div className="accented" style={share(served)} />
          </div>
          <span className="small muted fixed">
            {number(served)} {whole > 0 && `of ${number(whole)}`}
          </span>
        </li>
      ))}
    </ul>
  );
}
