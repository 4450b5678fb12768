import { useCallAction } from "../api/queries";
import { Section } from "../app/Page";
import { Button } from "../parts/controls";
import { Notice, Problem } from "../parts/Notice";

/** Reads the assistants' own transcripts, and only on a click. */
export function PastConversations() {
  const { mutate, isPending, data, error } = useCallAction("import_conversations");
  return (
    <Section title="Past conversations">
      <ul className="box" aria-label="Past conversations">
        <li className="stack">
          <div className="row">
            <p className="grow muted">
              Remember what Claude Code, Codex and Gemini CLI did in your repositories before they were connected. It is
              read from their own transcripts, with keys and passwords masked, and never twice.
            </p>
            <Button disabled={isPending} onClick={() => mutate({})}>
              {isPending ? "Importing…" : "Import conversations"}
            </Button>
          </div>
          <Problem error={error} />
          {data?.entries.map(({ name, result, detail }) => (
            <Notice key={name + detail} tone={result === "failed" ? "warn" : "info"}>
              {`${name} · ${detail}`}
            </Notice>
          ))}
          {data?.entries.length === 0 && <Notice>No past conversation is about a watched folder.</Notice>}
        </li>
      </ul>
    </Section>
  );
}
