import { keepPreviousData } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Bars } from "../activity/Bars";
import { useCall } from "../api/queries";
import { count, facts } from "../format/amounts";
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

type Props = { repo: string; onJump: (until: string | undefined) => void; children: ReactNode };

export function ActivityChart({ repo, onJump, children }: Props) {
  const [turns, setTurns] = useState(0);
  const { name, step } = RANGES[turns % RANGES.length] ?? RANGES[0];
  // The last bar reaches a little ahead, so that a save is never later than the chart's end.
  const until = Math.ceil((useNow(MINUTE) + MINUTE) / step) * step;
  const since = until - BUCKETS * step;
  const request = { repo, since: toMoment(since), until: toMoment(until), buckets: BUCKETS };
  const buckets = useCall("activity", request, { placeholderData: keepPreviousData }).data?.buckets ?? [];
  function nameOf(start: string) {
    const { passed, failed } = buckets.find((bucket) => bucket.start === start) ?? {};
    return facts(dayAndClock(start), !!passed && count(passed, "pass", "passes"), !!failed && count(failed, "failure"));
  }
  return (
    <div className="row activity-chart">
      <div className="grow">
        <Bars
          label="Jump to a time"
          buckets={buckets}
          nameOf={nameOf}
          onChoose={(index) => onJump(buckets[index + 1]?.start)}
        />
        <div className="run-marks">
          {buckets.map(({ start, passed, failed }) => (
            <div key={start}>
              {passed > 0 && <span className="passed" />}
              {failed > 0 && <span className="failed" />}
            </div>
          ))}
        </div>
      </div>
      {children}
      <Button className="range" title="Change how far back the chart goes" onClick={() => setTurns(turns + 1)}>
        <span className="for-readers">The chart covers</span> {name}
      </Button>
    </div>
  );
}
