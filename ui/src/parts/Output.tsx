import type { ComponentProps } from "react";
import { Scroll } from "./controls";
import { Plain } from "./Plain";

/** What a program printed or a file held, in a box that scrolls. */
export function Output({ children, ...rest }: ComponentProps<typeof Scroll> & { children: string }) {
  return (
    <Scroll className="output" {...rest}>
      <pre>
        <Plain>{children.replaceAll("\r\n", "\n")}</Plain>
      </pre>
    </Scroll>
  );
}
