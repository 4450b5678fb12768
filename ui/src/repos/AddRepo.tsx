import { type ReactNode, useState } from "react";
import { useAction } from "../api/queries";
import { call, shell } from "../api/tauri";
import { go, repoRoute } from "../app/route";
import { Button, Check, Form, TextBox } from "../parts/controls";
import { Dialog, Opener } from "../parts/Dialog";
import { Problem } from "../parts/Notice";

/** `onAdded` gets the repository's name, or nothing for a folder of projects. */
export function AddRepoForm({ onAdded }: { onAdded?: (name?: string) => void }) {
  const [path, setPath] = useState("");
  const [name, setName] = useState("");
  const [ofProjects, setOfProjects] = useState(false);
  const add = useAction(async () => {
    if (ofProjects) return call("add_project_root", { path: path.trim() }).then(() => undefined);
    return (await call("add_repo", { path: path.trim(), name: name.trim() || null })).name;
  });
  const submit = () =>
    add.mutate(undefined, {
      onSuccess(added) {
        setPath("");
        setName("");
        onAdded?.(added);
      },
    });
  return (
    <Form className="stack" onSubmit={submit}>
      <div className="row">
        <TextBox className="grow" label="The folder's full path" value={path} onChange={setPath} />
        <Button onClick={async () => setPath((await shell.pickFolder("Choose a folder to record")) ?? path)}>
          Choose…
        </Button>
      </div>
      {path && !ofProjects && <TextBox label="Name (the folder's, if empty)" value={name} onChange={setName} />}
      <Problem error={add.error} />
      <div className="row">
        <div className="grow">
          <Check checked={ofProjects} onChange={setOfProjects}>
            It holds several projects: record every git repository in it, new ones too
          </Check>
        </div>
        <button type="submit" className="primary" disabled={!path.trim() || add.isPending}>
          Add
        </button>
      </div>
    </Form>
  );
}

export function AddRepoButton({ label, className }: { label: ReactNode; className: string }) {
  return (
    <Opener label={label} className={className}>
      {(close) => (
        <Dialog title="Add a repository" onClose={close}>
          <div className="stack padded">
            <p className="muted">Belay keeps its history elsewhere, and writes nothing into the folder.</p>
            <AddRepoForm
              onAdded={(name) => {
                close();
                if (name) go(repoRoute(name));
              }}
            />
          </div>
        </Dialog>
      )}
    </Opener>
  );
}
