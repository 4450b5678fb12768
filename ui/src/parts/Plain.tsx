import { createElement, Fragment } from "react";
import { revealUnseen } from "./unseen";

/** Text that Belay did not write. It is never markup, and nothing in it is invisible. */
export function Plain({ children, oneLine }: { children: string; oneLine?: boolean }) {
  const pieces = revealUnseen(children, oneLine);
  return createElement(
    Fragment,
    null,
    ...pieces.map(({ text, unseen }) => (unseen ? createElement("span", { className: "unseen" }, text) : text)),
  );
}

/** When there is no room, the folders give way before the file's name does. */
export function Path({ children: path }: { children: string }) {
  const name = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\"), 0);
  return (
    <code className="path" title={path}>
      <span className="clip">
        <Plain oneLine>{path.slice(0, name)}</Plain>
      </span>
      <span className="clip">
        <Plain oneLine>{path.slice(name)}</Plain>
      </span>
    </code>
  );
}
