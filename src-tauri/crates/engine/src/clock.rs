//! The time of day, as the engine was handed it.

use belay_history::Clock;
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};

use crate::api::Moment;

#[derive(Clone)]
pub struct WallClock {
    source: Clock,
    zone: TimeZone,
}

impl WallClock {
    pub fn new(source: Clock, zone: TimeZone) -> Self {
        Self { source, zone }
    }

    pub fn now(&self) -> Moment {
        self.timestamp().into()
    }

    pub fn timestamp(&self) -> Timestamp {
        (self.source)()
    }

    pub fn in_zone(&self, time: Moment) -> ZonedDateTime {
        time.in_zone(&self.zone)
    }

    /// As people and assistants read it: `2026-03-14 09:26`.
    pub fn local(&self, time: impl Into<Moment>) -> String {
        time.into().local(&self.zone)
    }
}
