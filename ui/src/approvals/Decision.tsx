import { useEffect, useState } from "react";
import { useCallAction } from "../api/queries";
import type { Request } from "../api/types";
import { Button, Choice, Form, TextBox } from "../parts/controls";
import { untilDrawn } from "../parts/drawn";
import { Problem } from "../parts/Notice";

/** Longer than a double click or a repeating key, so that neither can approve what has only just appeared. */
const INACTIVE_MS = 800;

const GRANTS = [
  ["5", "5 minutes"],
  ["15", "15 minutes"],
  ["60", "1 hour"],
] as const;

function useHasBeenSeen(shown: boolean): boolean {
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const wait = () => setTimeout(() => setSeen(true), INACTIVE_MS);
    if (shown) untilDrawn().then(wait);
  }, [shown]);
  return shown && seen;
}

type Props = { request: Request; previewShown: boolean; leftOut: ReadonlySet<string>; onDecided: () => void };

export function Decision({ request, previewShown, leftOut, onDecided }: Props) {
  const { confirm_token, grantable } = request;
  const [reason, setReason] = useState("");
  const [minutes, setMinutes] = useState("");
  const approve = useCallAction("approve");
  const deny = useCallAction("deny");
  const busy = approve.isPending || deny.isPending;
  const active = useHasBeenSeen(previewShown) && !busy;

  const granted = grantable?.kind === "edits" ? "edits" : "this command";
  const approval = { confirm_token, leave_out: [...leftOut], grant_minutes: minutes ? Number(minutes) : null };
  // Deny is the form's own button, so Enter in the reason denies.
  return (
    <Form
      className="stack decision"
      onSubmit={() => deny.mutateAsync({ confirm_token, reason: reason.trim() || null }).then(onDecided, () => {})}
    >
      <Problem error={approve.error ?? deny.error} />
      {request.tool !== "settings" && (
        <TextBox label="Tell the assistant why not (optional)" value={reason} onChange={setReason} />
      )}
      <div className="row wrap end">
        {grantable && (
          <Choice
            label="How long to allow it"
            value={minutes}
            options={[
              ["", "Just this once"],
              ...GRANTS.map(([value, time]) => [value, `Allow ${granted} for ${time}`] as const),
            ]}
            onChange={setMinutes}
          />
        )}
        <div className="row">
          <button type="submit" disabled={busy}>
            Deny
          </button>
          <Button
            className="primary"
            disabled={!active}
            onClick={() => approve.mutateAsync(approval).then(onDecided, () => {})}
          >
            Approve
          </Button>
        </div>
      </div>
    </Form>
  );
}
