import { X } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useId, useLayoutEffect, useRef, useState } from "react";
import { useAction } from "../api/queries";
import { Button, IconButton } from "./controls";
import { Problem } from "./Notice";
import { Plain } from "./Plain";

type DialogProps = { title: string; wide?: boolean; onClose: () => void; children: ReactNode };

export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input:not([type])")?.focus();
    // Closing it, and not only removing it, gives the focus back to where it was.
    return () => dialog?.close();
  }, []);
  function cancel(event: SyntheticEvent) {
    // Escape closes only the topmost of two.
    event.stopPropagation();
    onClose();
  }
  return (
    <dialog ref={ref} className={wide ? "wide" : undefined} aria-labelledby={heading} onCancel={cancel}>
      <header className="row">
        <h2 id={heading} className="grow clip">
          <Plain>{title}</Plain>
        </h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

type OpenerProps = { label: ReactNode; className?: string; children: (close: () => void) => ReactNode };

/** A button, and the dialog that it opens. */
export function Opener({ label, className, children }: OpenerProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button className={className} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {open && children(() => setOpen(false))}
    </>
  );
}

type ConfirmProps = Omit<DialogProps, "wide"> & { verb: string; ready?: boolean; perform: () => Promise<unknown> };

/** Asks before something that cannot be taken back. */
export function Confirm({ title, verb, ready = true, perform, onClose, children }: ConfirmProps) {
  const action = useAction(perform);
  return (
    <Dialog title={title} onClose={onClose}>
      <div className="stack padded">
        {children}
        <Problem error={action.error} />
        <div className="row end">
          <Button onClick={onClose}>Cancel</Button>
          <Button
            className="danger"
            disabled={!ready || action.isPending}
            onClick={() => action.mutate(undefined, { onSuccess: onClose })}
          >
            {verb}
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
