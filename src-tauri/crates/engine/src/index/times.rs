//! Which snapshot a time of day means, when the clock has not always been right.
//!
//! A snapshot's `time` always rises, so after the clock was set back it is later than what the clock said. Such a
//! snapshot has that reading in `clock`. Either it is wrong, or those before it are.

use std::ops::Range;

use super::{Index, Place};
use crate::{Result, api::Moment, db::Queries};

impl Index<'_> {
    /// The last snapshot taken by this time of day; none if history starts later.
    pub fn place_at(&self, time: Moment) -> Result<Option<Place>> {
        let (by_order, now) = (self.place_by_order(time)?, self.indexes.clock.now());
        let is_doubled = "SELECT 1 FROM snapshots INDEXED BY set_back WHERE clock <= ?1 AND time > ?1 LIMIT 1";
        let seq = if time >= now {
            self.snapshot_count()? as i64
        } else if self.db()?.value::<i64>(is_doubled, [time])?.is_some() {
            self.readings()?.count_by(time) as i64
        } else {
            return Ok(by_order);
        };
        (seq > 0).then(|| self.place(seq)).transpose()
    }

    /// Whether a wrong clock may have led [`Self::place_at`] to the wrong snapshot.
    pub fn is_in_doubt(&self, time: Moment) -> Result<bool> {
        let now = self.indexes.clock.now();
        let was_wrong = "SELECT EXISTS (SELECT 1 FROM snapshots WHERE clock IS NOT NULL)
                             OR EXISTS (SELECT 1 FROM snapshots WHERE time > ?)";
        let was_wrong = self.listed()?.value(was_wrong, [now.0 + SLACK_MS])? == Some(true);
        Ok(was_wrong && time < now && self.readings()?.is_in_doubt(time))
    }

    fn readings(&self) -> Result<Readings> {
        let all = self.listed()?.column("SELECT coalesce(clock, time) FROM snapshots ORDER BY seq", [])?;
        Ok(Readings::judge(all, self.indexes.clock.now()))
    }
}

const SLACK_MS: i64 = belay_history::Snapshot::MOST_AHEAD.as_millis() as i64;

/// What the clock said at each snapshot, and which of that to believe.
struct Readings {
    all: Vec<Moment>,
    /// Positions in `all`, whose readings rise.
    believed: Vec<usize>,
    /// Times that the clock showed twice, where either may have been right.
    unclear: Vec<Range<Moment>>,
}

impl Readings {
    /// Where the clock went back, it is taken to have been put right. The exception is where it later jumped forward
    /// far enough to hold all that it dated meanwhile, and no such jump came before.
    fn judge(all: Vec<Moment>, now: Moment) -> Self {
        let (mut believed, mut unclear, mut at) = (Vec::<usize>::new(), Vec::new(), 0);
        while let Some(&after) = all.get(at) {
            if let Some(before) = believed.last().map(|last| all[*last]).filter(|it| it.0 > after.0 + SLACK_MS) {
                let earlier = believed.partition_point(|other| all[*other] <= after);
                let may_have_been_ahead =
                    earlier > 0 && before.since(all[believed[earlier]]) <= after.since(all[believed[earlier - 1]]);
                let end = at + all[at..].iter().take_while(|reading| **reading < before).count();
                let next = all.get(end).copied().unwrap_or(now);
                let may_have_been_behind = next >= before && all[end - 1].since(after) <= next.since(before);
                if may_have_been_behind && !may_have_been_ahead {
                    at = end;
                    continue;
                }
                unclear.extend(may_have_been_behind.then_some(after..before));
                believed.truncate(earlier);
            }
            believed.push(at);
            at += 1;
        }
        // The clock may have been put right since the last snapshot.
        believed.retain(|at| all[*at].0 <= now.0 + SLACK_MS);
        Self { all, believed, unclear }
    }

    /// How many snapshots had been taken by this time.
    fn count_by(&self, time: Moment) -> usize {
        self.believed.iter().rfind(|at| self.all[**at] <= time).map_or(0, |at| at + 1)
    }

    /// The snapshot after the one found may be earlier than `time` too, if its own date is not to be believed.
    fn is_in_doubt(&self, time: Moment) -> bool {
        let next = self.count_by(time);
        (next < self.all.len() && self.believed.binary_search(&next).is_err())
            || self.unclear.iter().any(|range| range.contains(&time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 24 * 60;

    /// All in minutes. Gives the number of snapshots by then, and whether that is in doubt.
    fn ask(readings: &[i64], now: i64, time: i64) -> (usize, bool) {
        let moment = |minutes: &i64| Moment(minutes * 60_000);
        let readings = Readings::judge(readings.iter().map(moment).collect(), moment(&now));
        (readings.count_by(moment(&time)), readings.is_in_doubt(moment(&time)))
    }

    #[test]
    fn a_clock_that_was_ahead_is_passed_over_also_once_its_time_has_come() {
        let readings = [0, DAY + 5, DAY + 8, 10, 60];
        assert_eq!([7, 12, 61].map(|time| ask(&readings, 70, time)), [(1, true), (4, false), (5, false)]);
        assert_eq!([12, DAY + 6].map(|time| ask(&readings, 3 * DAY, time).0), [4, 5]);
        assert_eq!(ask(&[DAY, 10, 20], 30, 15), (2, false), "from the very first snapshot");
        assert_eq!(ask(&[0, DAY], 30, 15), (1, true), "with no snapshot since");
    }

    #[test]
    fn a_clock_that_was_behind_hides_no_earlier_snapshot() {
        let readings = [0, 5, -9000 * DAY, 20];
        assert_eq!([2, 7, 25].map(|time| ask(&readings, 30, time)), [(1, false), (2, true), (4, false)]);
        assert_eq!(ask(&readings[..3], 30, 2), (1, false), "with no snapshot since");
        assert_eq!(ask(&[-DAY - 60, -DAY + 60, 0, 5, -DAY + 10, 20], 30, 2), (3, false));
    }

    #[test]
    fn where_either_clock_may_have_been_right_that_is_said() {
        assert_eq!(ask(&[-2 * DAY, 0, 5, -DAY + 10, 20], 30, 2), (4, true));
    }
}
