import { QueryClientProvider } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { followEvents, queries } from "./api/queries";
import { Crash } from "./parts/Crash";
import { ignoreStrayClicks } from "./parts/strayClicks";

/** Listens before it asks anything, so that no change falls between an answer and the first event. */
export async function mount(page: ReactNode, prepare?: () => Promise<unknown>) {
  await followEvents();
  await prepare?.();
  ignoreStrayClicks();
  createRoot(document.getElementById("root") as HTMLElement).render(
    <QueryClientProvider client={queries}>
      <Crash>{page}</Crash>
    </QueryClientProvider>,
  );
}
