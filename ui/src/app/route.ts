// The route lives in the address's fragment, where the tray can set it too.
import { useSyncExternalStore } from "react";

function subscribe(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

/** Such as `#settings` or `#repo/web`; empty at first. */
export const useRoute = () => useSyncExternalStore(subscribe, () => location.hash);

export const repoRoute = (name: string) => `#repo/${encodeURIComponent(name)}`;

export function go(route: string) {
  location.hash = route;
}

/** The loss that a route such as `#repo/web/1f3a9c20` opens. */
export const lossInRoute = (route: string, repo: string) =>
  route.startsWith(`${repoRoute(repo)}/`) ? route.slice(repoRoute(repo).length + 1) : undefined;
