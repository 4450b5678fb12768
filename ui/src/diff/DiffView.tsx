import "./diff.css";
import { useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDownToLine, ChevronDown, ChevronRight } from "lucide-react";
import { type ComponentProps, type ReactNode, useCallback, useMemo, useRef } from "react";
import type { FileDiff, Hunk } from "../api/types";
import { count } from "../format/amounts";
import { Button, IconButton, Scroll } from "../parts/controls";
import { untilDrawn } from "../parts/drawn";
import { Badge, Counts } from "../parts/figures";
import { Path, Plain } from "../parts/Plain";
import { useSet } from "../parts/state";
import { type AskWhy, CodeLine } from "./CodeLine";
import { ImagePair, type Sides } from "./ImagePair";
import { type Row, rowsOf } from "./rows";

type Props = {
  files: FileDiff[];
  sideBySide?: boolean;
  /** Images are shown only with this. */
  sides?: Sides;
  /** For a preview: says how much lies below for as long as its end is out of sight, and cuts no path short. */
  guardEnd?: boolean;
  /** Scrolls with the files, above them. */
  lead?: ReactNode;
  fileControls?: (file: FileDiff) => ReactNode;
  /** Shown above each hunk of a file that has several. */
  hunkControls?: (file: FileDiff, hunk: Hunk) => ReactNode;
  /** With this, a line's number is a button. */
  onWhy?: AskWhy;
  unwritten?: ComponentProps<typeof CodeLine>["unwritten"];
  onLoadDeferred?: (file: FileDiff) => void;
};

const HEIGHTS = { file: 34, image: 260, deferred: 44, note: 30, gap: 22, line: 20, pair: 20 };

const TONES = { added: "good", deleted: "bad", renamed: "busy" } as const;

/** Lines are drawn plain first, since loading the grammars takes longer than that. */
const loadSyntax = () => untilDrawn().then(() => import("./syntax"));

export function DiffView({ files, sideBySide = false, sides, guardEnd, lead, ...controls }: Props) {
  const { fileControls, hunkControls, onWhy, unwritten, onLoadDeferred } = controls;
  const [folded, setFolded] = useSet<string>();
  const images = sides !== undefined;
  const headed = hunkControls !== undefined;
  const rows = useMemo(
    () => rowsOf(files, { sideBySide, images, folded, headed }),
    [files, sideBySide, images, folded, headed],
  );
  const colour = useQuery({ queryKey: ["syntax"], queryFn: loadSyntax, enabled: files.length > 0 }).data?.colour;

  const scroller = useRef<HTMLElement>(null);
  // The first item is the lead, and the last marks the end.
  const virtual = useVirtualizer({
    count: rows.length + 2,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => HEIGHTS[rows[index - 1]?.kind ?? "line"],
    getItemKey: useCallback((index: number) => rows[index - 1]?.key ?? (index ? "end" : "lead"), [rows]),
    overscan: 12,
    useAnimationFrameWithResizeObserver: true,
  });

  function draw(row: Row) {
    const { file } = row;
    const shared = { file, colour, onWhy, unwritten };
    switch (row.kind) {
      case "file": {
        const isFolded = folded.has(file.path);
        return (
          <div className="diff-file row">
            {!guardEnd && (
              <IconButton
                icon={isFolded ? ChevronRight : ChevronDown}
                label={`${isFolded ? "Unfold" : "Fold"} ${file.path}`}
                onClick={() => setFolded(file.path, !isFolded)}
              />
            )}
            {file.old_path && <Path>{`${file.old_path} →`}</Path>}
            <Path>{file.path}</Path>
            {file.change !== "modified" && <Badge tone={TONES[file.change]}>{file.change}</Badge>}
            <span className="grow" />
            <Counts added={file.added} removed={file.removed} />
            {fileControls?.(file)}
          </div>
        );
      }
      case "note":
        return (
          <p className="diff-note">
            <Plain>{row.text}</Plain>
          </p>
        );
      case "gap":
        return (
          <p className="diff-gap row">
            <span className="grow">{row.text}</span>
            {hunkControls?.(file, row.hunk)}
          </p>
        );
      case "deferred":
        return (
          <p className="diff-note">
            {onLoadDeferred ? (
              <Button onClick={() => onLoadDeferred(file)}>Show changes</Button>
            ) : (
              "Its lines are not shown: there are too many changes."
            )}
          </p>
        );
      case "image":
        return sides && <ImagePair sides={sides} file={file} />;
      case "line":
        return <CodeLine line={row.line} {...shared} />;
      case "pair":
        return (
          <div className="code-pair">
            {row.left ? <CodeLine line={row.left} side="old" {...shared} /> : <div />}
            {row.right ? <CodeLine line={row.right} side="new" {...shared} /> : <div />}
          </div>
        );
    }
  }

  const below = rows.length - (virtual.range?.endIndex ?? rows.length);
  const hidesEnd = (virtual.range?.endIndex ?? Number.POSITIVE_INFINITY) <= rows.length;
  return (
    <div className={guardEnd ? "diff guarded" : "diff"}>
      <Scroll ref={scroller} label="Changes">
        <div className="virtual" style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ key, index, start }) => {
            const row = rows[index - 1];
            return (
              <div key={key} ref={virtual.measureElement} data-index={index} style={{ top: start }}>
                {row ? draw(row) : index === 0 ? lead : <div className="diff-end" />}
              </div>
            );
          })}
        </div>
      </Scroll>
      {guardEnd && hidesEnd && (
        <Button className="more-below" onClick={() => virtual.scrollToIndex(rows.length + 1)}>
          <ArrowDownToLine /> {below > 0 ? count(below, "more line") : "More"} below
        </Button>
      )}
    </div>
  );
}
