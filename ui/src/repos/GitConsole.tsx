import { useState } from "react";
import { split } from "shlex";
import { useAction } from "../api/queries";
import { call } from "../api/tauri";
import { Section } from "../app/Page";
import { Choice, Form, TextBox } from "../parts/controls";
import { Problem } from "../parts/Notice";
import { Output } from "../parts/Output";

/** More than this belongs in a terminal, with `belay git`. */
const LONGEST_OUTPUT = 100_000;

const SOURCES = [
  ["history", "History"],
  ["project", "Project"],
] as const;

export function GitConsole({ repo }: { repo: string }) {
  const [command, setCommand] = useState("");
  const [source, setSource] = useState<"history" | "project">("history");
  const git = useAction(async () => {
    const { stdout, stderr } = await call("git", { repo, args: split(command), project: source === "project" });
    const bytes = atob(stdout);
    const text = new TextDecoder().decode(
      Uint8Array.from(bytes.slice(0, LONGEST_OUTPUT), (byte) => byte.charCodeAt(0)),
    );
    const cut = bytes.length > LONGEST_OUTPUT ? "\n… cut here; `belay git` gives it all.\n" : "";
    return text + cut + stderr || "Git printed nothing.";
  });
  return (
    <Section title="Ask git" about="Read-only git, on Belay's history or on the project's own repository.">
      <Form className="row" onSubmit={git.mutate}>
        <TextBox
          className="grow"
          label="Git command"
          placeholder="log --oneline -10"
          value={command}
          onChange={setCommand}
        />
        <Choice label="Repository to ask" value={source} options={SOURCES} onChange={setSource} />
        <button type="submit" disabled={!command.trim() || git.isPending}>
          Run
        </button>
      </Form>
      <Problem error={git.error} />
      {git.data && <Output label="Git's output">{git.data}</Output>}
    </Section>
  );
}
