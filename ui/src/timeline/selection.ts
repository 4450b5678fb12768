import type { Entry, SessionInfo, Sighting, TurnInfo } from "../api/types";

/** What the right-hand column shows. It holds values, so that it outlives the regrouping of the timeline's rows. */
export type Selection =
  | { kind: "entry"; key?: string; entry: Entry }
  | { kind: "session"; key?: string; session: SessionInfo }
  | { kind: "turn"; key: string; session: SessionInfo; turn: TurnInfo }
  | { kind: "sighting"; key: string; sighting: Sighting }
  | { kind: "comparison"; key?: undefined; older: Entry; newer: Entry; toNow?: boolean }
  | { kind: "about"; key?: undefined };

export type Filters = { path?: string; author?: string; session?: string; until?: string };
