import { ShieldCheck } from "lucide-react";
import type { Request } from "../api/types";
import { facts } from "../format/amounts";
import { clock } from "../format/time";
import { Button } from "../parts/controls";
import { Badge } from "../parts/figures";
import { Empty, Problem } from "../parts/Notice";
import { Plain } from "../parts/Plain";
import { useQueue } from "./queue";
import { RequestCard } from "./RequestCard";
import { standingOf } from "./states";

export function ApprovalsScreen() {
  const { requests, error, shown, show, moveOn } = useQueue();
  const groups: [string, Request[] | undefined][] = [
    ["Waiting", requests?.pending],
    ["Approved", requests?.running],
    ["Earlier", requests?.recent],
  ];
  return (
    <div className="columns">
      <section className="list-column" aria-label="Requests">
        <header className="column-head">
          <h1>Approvals</h1>
          <p className="muted">An assistant's writes and commands wait here for your click.</p>
          <Problem error={error} />
        </header>
        <div className="scroll grow">
          {groups.map(
            ([title, members]) =>
              !!members?.length && (
                <section key={title} aria-label={title}>
                  <h2 className="group-title">{title}</h2>
                  {members.map((request) => (
                    <Button
                      key={request.confirm_token}
                      className="list-item"
                      aria-current={request === shown}
                      onClick={() => show(request.confirm_token)}
                    >
                      <span className="row">
                        <span className="grow clip">
                          <Plain oneLine>{request.summary}</Plain>
                        </span>
                        <Badge tone={standingOf(request).tone}>{standingOf(request).label}</Badge>
                      </span>
                      <span className="small muted clip">
                        {facts(clock(request.created), request.client, request.repo)}
                      </span>
                    </Button>
                  ))}
                </section>
              ),
          )}
        </div>
      </section>
      <div className="detail-column">
        {shown ? (
          <RequestCard key={shown.confirm_token} request={shown} onDecided={moveOn} />
        ) : (
          <Empty icon={ShieldCheck} title="Nothing is waiting">
            When a <a href="#assistants">connected assistant</a> wants to change a project, you will see exactly what it
            would do, here and in a small prompt.
          </Empty>
        )}
      </div>
    </div>
  );
}
