import { ClipboardCheck } from "lucide-react";
import { useCall } from "../api/queries";
import { dayAndClock } from "../format/time";
import { Button, IconButton } from "../parts/controls";
import type { Recovery } from "../restore/RestoreDialog";

const LABEL = "Back to last pass…";

type Props = { repo: string; asIcon?: boolean; onRecover: (recovery: Recovery) => void };

/** Offered once Belay has seen the project's tests pass. */
export function BackToLastPass({ repo, asIcon, onRecover }: Props) {
  const run = useCall("last_pass", { repo }).data?.run;
  if (!run) return null;
  const when = `As it was when ${run.command.slice(0, 40)} passed, ${dayAndClock(run.time)}`;
  const open = () => onRecover({ kind: "restore", points: [[run.snapshot, when]], paths: [] });
  if (asIcon) return <IconButton icon={ClipboardCheck} label={LABEL} onClick={open} />;
  return (
    <Button className="link back-to-pass" onClick={open}>
      {LABEL}
    </Button>
  );
}
