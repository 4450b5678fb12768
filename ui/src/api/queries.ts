// Answers are cached until an event says that they have changed. Nothing polls.
import { QueryClient, type QueryKey, type UseQueryOptions, useMutation, useQuery } from "@tanstack/react-query";
import {
  type AnswerOf,
  type CallName,
  call,
  onEngineEvents,
  onStartAtLoginChange,
  type RequestOf,
  shell,
} from "./tauri";
import type { Event } from "./types";

export const queries = new QueryClient({
  defaultOptions: {
    // "always": the engine is there even when the network is not.
    queries: { staleTime: Number.POSITIVE_INFINITY, gcTime: 30_000, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

type Options<N extends CallName> = Omit<UseQueryOptions<AnswerOf<N>>, "queryKey" | "queryFn">;

export function callQuery<N extends CallName>(name: N, request: RequestOf<N>) {
  return { queryKey: [name, request] as QueryKey, queryFn: () => call(name, request) };
}

export function useCall<N extends CallName>(name: N, request: RequestOf<N>, options?: Options<N>) {
  return useQuery({ ...callQuery(name, request), ...options });
}

/** For answers that no event covers: they are asked for again whenever they come into view. */
export const ON_EACH_VIEW = { staleTime: 0, refetchOnWindowFocus: false } as const;

export const useStartsAtLogin = () => useQuery({ queryKey: ["starts_at_login"], queryFn: shell.startsAtLogin });

/** The history's size on disk. Measuring it at every save would hold up the new row, so only a view or an action does. */
export function useDiskBytes(repo: string, enabled: boolean) {
  const queryFn = async () => (await call("stats", { repo })).repos.find(({ name }) => name === repo) ?? null;
  return useQuery({ queryKey: ["disk_bytes", repo], queryFn, enabled, ...ON_EACH_VIEW }).data?.disk_bytes;
}

/** What an action of the person's can change with no event to say so. */
const CHANGED_BY_ACTIONS: (CallName | "disk_bytes")[] = [
  "status",
  "stats",
  "disk_bytes",
  "assistants",
  "clients",
  "grants",
  "settings",
  "pending",
];

/** Something that the person does. It counts as running until the screen shows its effect. */
export function useAction<Input = void, Result = unknown>(perform: (input: Input) => Promise<Result>) {
  return useMutation({
    mutationFn: perform,
    onSettled: () => Promise.all(CHANGED_BY_ACTIONS.map((name) => refresh([name]))),
  });
}

export function useCallAction<N extends CallName>(name: N) {
  return useAction((request: RequestOf<N>) => call(name, request));
}

function changedBy(event: Event): QueryKey[] {
  switch (event.kind) {
    case "status":
    case "loss":
    case "recording_failed":
      return [["status"]];
    case "timeline": {
      const names = ["timeline", "sessions", "activity", "search", "last_pass", "running_diff"];
      const ofRepo = names.map((name) => [name, { repo: event.repo }]);
      // They are asked for in this order, and the new row is what the person waits for.
      return [...ofRepo, ["status"], ["stats"], ["activity", { repo: null }]];
    }
    case "request":
    case "requests":
      return [["pending"]];
    case "clients":
      return [["clients"], ["grants"], ["assistants"], ["stats"]];
    case "audit":
      return [["audit"]];
    case "settings":
      return [["settings"], ["status"]];
  }
}

/** An answer on its way may predate the change. It is not cancelled, lest steady events starve it, but followed. */
async function refresh(queryKey: QueryKey) {
  const wasOnItsWay = queries.isFetching({ queryKey }) > 0;
  await queries.invalidateQueries({ queryKey }, { cancelRefetch: false });
  if (wasOnItsWay) await queries.invalidateQueries({ queryKey }, { cancelRefetch: false });
}

export function followEvents() {
  return Promise.all([
    onEngineEvents((events) => {
      const keys = new Map(events.flatMap(changedBy).map((key) => [JSON.stringify(key), key]));
      keys.forEach(refresh);
    }),
    onStartAtLoginChange(() => refresh(["starts_at_login"])),
  ]);
}
