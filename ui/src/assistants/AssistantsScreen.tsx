import { ON_EACH_VIEW, useCall, useCallAction } from "../api/queries";
import { call } from "../api/tauri";
import type { ClientInfo, Grant, RepoStatus } from "../api/types";
import { Page, Section } from "../app/Page";
import { facts } from "../format/amounts";
import { countdown, dayAndClock } from "../format/time";
import { Button } from "../parts/controls";
import { Confirm, Opener } from "../parts/Dialog";
import { Badge } from "../parts/figures";
import { Notice, Problem } from "../parts/Notice";
import { useNow } from "../parts/state";
import { MODES, TOOLS } from "./AccessFields";
import { AccessDialog, NewClientDialog } from "./ClientDialogs";
import { ConnectList } from "./ConnectList";
import { PastConversations } from "./PastConversations";

export function AssistantsScreen({ repos }: { repos: RepoStatus[] }) {
  const { data, error } = useCall("clients", {}, ON_EACH_VIEW);
  const grants = useCall("grants", {}, ON_EACH_VIEW).data?.grants ?? [];
  const names = repos.filter((repo) => !repo.worktree_of).map((repo) => repo.name);
  return (
    <Page title="Assistants">
      <Section
        title="Clients"
        about="Each has a token of its own. No token can approve a request or change a setting."
        controls={<Opener label="New token…">{(close) => <NewClientDialog repos={names} onClose={close} />}</Opener>}
      >
        <Problem error={error} />
        <ul className="box" aria-label="Clients">
          {data?.clients.map((client) => (
            <Client
              key={client.name}
              client={client}
              repos={names}
              grants={grants.filter((grant) => grant.client === client.name)}
            />
          ))}
          {data?.clients.length === 0 && (
            <li className="muted">None yet. Connect an assistant below, or make a token for any other MCP client.</li>
          )}
        </ul>
      </Section>
      <Section
        title="Connect"
        about="Belay adds one entry to the assistant's settings, and keeps a backup. With hooks, it also remembers each conversation's goal, edits and test results."
      >
        <ConnectList />
      </Section>
      <PastConversations />
    </Page>
  );
}

const MODE_TONES = { click: "plain", chat: "warn", "read-only": "plain" } as const;

function Client({ client, repos, grants }: { client: ClientInfo; repos: string[]; grants: Grant[] }) {
  const { name, last_call } = client;
  return (
    <li className="stack" aria-label={name}>
      <div className="row">
        <div className="grow">
          <p className="row">
            <strong className="clip">{name}</strong>
            <Badge tone={MODE_TONES[client.mode]}>{MODES[client.mode]}</Badge>
          </p>
          <p className="small muted">
            {facts(
              client.repos ? client.repos.join(", ") || "No repository" : "Every repository",
              TOOLS[client.tools].toLowerCase(),
              last_call ? `last call ${dayAndClock(last_call)}` : "no call yet",
            )}
          </p>
        </div>
        <Opener label="Change…">{(close) => <AccessDialog client={client} repos={repos} onClose={close} />}</Opener>
        <Opener label="Revoke…">
          {(close) => (
            <Confirm
              title={`Revoke ${name}`}
              verb="Revoke"
              perform={() => call("remove_client", { name })}
              onClose={close}
            >
              <p>Its token stops working at once. Its sessions stay in history.</p>
            </Confirm>
          )}
        </Opener>
      </div>
      {client.waiting && (
        <Notice tone="warn" action={<a href="#approvals">Review</a>}>
          {client.waiting}
        </Notice>
      )}
      {grants.map((grant) => (
        <GrantNotice key={grant.id} grant={grant} />
      ))}
    </li>
  );
}

function GrantNotice({ grant: { id, repo, scope, expires, suspended } }: { grant: Grant }) {
  const left = Date.parse(expires) - useNow(1000);
  const revoke = useCallAction("revoke_grant");
  if (left <= 0) return null;
  const what = scope.kind === "edits" ? "edit files" : `run “${scope.command}”`;
  const terms = suspended ? "Suspended, because a file was edited under a grant." : `Ends in ${countdown(left)}.`;
  return (
    <>
      <Notice tone="warn" live={false} action={<Button onClick={() => revoke.mutate({ id })}>End now</Button>}>
        {`May ${what} in ${repo} without asking. ${terms}`}
      </Notice>
      <Problem error={revoke.error} />
    </>
  );
}
