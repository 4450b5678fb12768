import { useState } from "react";
import { useCallAction } from "../api/queries";
import type { Access, ClientInfo, NewClient } from "../api/types";
import { Button, CopyButton, Form, TextBox } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { Problem } from "../parts/Notice";
import { AccessFields } from "./AccessFields";

type Props = { repos: string[]; onClose: () => void };

export function NewClientDialog({ repos, onClose }: Props) {
  const [name, setName] = useState("");
  const [access, setAccess] = useState<Access>({ mode: "click", tools: "all", repos: null });
  const add = useCallAction("add_client");
  return (
    <Dialog title="A token for a client" onClose={onClose}>
      {add.data ? (
        <Credentials client={add.data} onClose={onClose} />
      ) : (
        <Form className="stack padded" onSubmit={() => add.mutate({ name: name.trim(), access })}>
          <TextBox label="The client's name" value={name} onChange={setName} />
          <AccessFields access={access} repos={repos} onChange={setAccess} />
          <Problem error={add.error} />
          <Submit label="Make token" disabled={!name.trim() || add.isPending} onCancel={onClose} />
        </Form>
      )}
    </Dialog>
  );
}

function Credentials({ client: { url, token }, onClose }: { client: NewClient; onClose: () => void }) {
  const entry = { type: "http", url, headers: { Authorization: `Bearer ${token}` } };
  const values = { Address: url, Token: token, Settings: JSON.stringify({ mcpServers: { belay: entry } }, null, 2) };
  return (
    <div className="stack padded scroll">
      <p>Copy the token now. Belay keeps only its hash, and cannot show it again.</p>
      {Object.entries(values).map(([label, value]) => (
        <section key={label} aria-label={label}>
          <div className="row">
            <h3 className="grow">{label}</h3>
            <CopyButton text={value} label={`Copy the ${label.toLowerCase()}`} />
          </div>
          <pre className="command small">{value}</pre>
        </section>
      ))}
      <div className="row end">
        <Button className="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </div>
  );
}

export function AccessDialog({ client, repos, onClose }: Props & { client: ClientInfo }) {
  const [access, setAccess] = useState<Access>({ mode: client.mode, tools: client.tools, repos: client.repos });
  const update = useCallAction("update_client");
  return (
    <Dialog title={`What ${client.name} may do`} onClose={onClose}>
      <Form
        className="stack padded scroll"
        onSubmit={() => update.mutate({ name: client.name, access }, { onSuccess: onClose })}
      >
        <AccessFields access={access} repos={repos} onChange={setAccess} />
        <Problem error={update.error} />
        <Submit label="Save" disabled={update.isPending} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}

function Submit({ label, disabled, onCancel }: { label: string; disabled: boolean; onCancel: () => void }) {
  return (
    <div className="row end">
      <Button onClick={onCancel}>Cancel</Button>
      <button type="submit" className="primary" disabled={disabled}>
        {label}
      </button>
    </div>
  );
}
