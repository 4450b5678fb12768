import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { Bars } from "../activity/Bars";
import { useCall } from "../api/queries";
import { DAY, dayAndClock, HOUR, MINUTE, toMoment } from "../format/time";
import { Button } from "../parts/controls";
import { useNow } from "../parts/state";

const BUCKETS = 48;

const RANGES = [
  { name: "24 h", step: HOUR / 2 },
  { name: "8 d", step: 4 * HOUR },
  { name: "48 d", step: DAY },
  { name: "1 y", step: 8 * DAY },
] as const;

export function ActivityChart({ repo, onJump }: { repo: string; onJump: (until: string | undefined) => void }) {
  const [turns, setTurns] = useState(0);
  const { name, step } = RANGES[turns % RANGES.length] ?? RANGES[0];
  // The last bar reaches a little ahead, so that a save is never later than the chart's end.
  const until = Math.ceil((useNow(MINUTE) + MINUTE) / step) * step;
  const since = until - BUCKETS * step;
  const request = { repo, since: toMoment(since), until: toMoment(until), buckets: BUCKETS };
  const buckets = useCall("activity", request, { placeholderData: keepPreviousData }).data?.buckets ?? [];
  return (
    <div className="row activity-chart">
      <Bars
        label="Jump to a time"
        buckets={buckets}
        nameOf={dayAndClock}
        onChoose={(index) => onJump(buckets[index + 1]?.start)}
      />
      <Button className="range" title="Change how far back the chart goes" onClick={() => setTurns(turns + 1)}>
        <span className="for-readers">The chart covers</span> {name}
      </Button>
    </div>
  );
}
