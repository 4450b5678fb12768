import { ArrowDownToLine } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import type { CommandPreview } from "../api/types";
import { count } from "../format/amounts";
import { Button, Scroll } from "../parts/controls";
import { Notices } from "../parts/Notice";
import { Plain } from "../parts/Plain";

/** A longer command would push the warnings out of sight, so they come first. */
const SHORT = /^(.{0,100}\n){0,2}.{0,200}$/;

type Props = { commands: CommandPreview[]; warnings: string[]; children?: ReactNode };

/** Commands as they were typed. As with a diff, a button says how much lies below while the end is out of sight. */
export function CommandsView({ commands, warnings, children }: Props) {
  const [scroller, content] = [useRef<HTMLElement>(null), useRef<HTMLDivElement>(null)];
  const [below, setBelow] = useState<string>();
  function measure() {
    const edge = (scroller.current?.getBoundingClientRect().bottom ?? 0) + 1;
    const hidden = (selector: string) =>
      [...(content.current?.querySelectorAll(selector) ?? [])].filter((it) => it.getBoundingClientRect().bottom > edge);
    const lines = hidden(".command-line").length;
    setBelow(lines > 0 ? count(lines, "more line") : hidden("p").length > 0 ? "More" : undefined);
  }
  const onResize = useEffectEvent(measure);
  useEffect(() => {
    const observer = new ResizeObserver(() => onResize());
    for (const box of [scroller, content]) observer.observe(box.current as HTMLElement);
    return () => observer.disconnect();
  }, [scroller, content]);

  const notices = <Notices tone="warn" texts={warnings} />;
  const isShort = commands.every(({ command }) => SHORT.test(command));
  return (
    <div className="diff guarded">
      <Scroll ref={scroller} label="Commands" onScroll={measure}>
        <div ref={content} className="stack preview-lead">
          {children}
          {!isShort && notices}
          {commands.map(commandView)}
          {isShort && notices}
        </div>
      </Scroll>
      {below && (
        <Button className="more-below" onClick={() => scroller.current?.scrollTo(0, scroller.current.scrollHeight)}>
          <ArrowDownToLine /> {below} below
        </Button>
      )}
    </div>
  );
}

/** A line for an assistant's own shell names no program. */
function commandView({ command, program, cwd }: CommandPreview, place: number) {
  return (
    <div key={place} className="command">
      <pre>
        {command.match(/[^\n]*\n|[^\n]+/g)?.map((line, number) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line has no other name than its number
          <span key={number} className="command-line">
            <Plain>{line}</Plain>
          </span>
        ))}
      </pre>
      <p className="small muted">
        Runs <Plain oneLine>{program}</Plain> in <Plain oneLine>{cwd}</Plain>
      </p>
    </div>
  );
}
