//! Times as people say them. What could mean two things is not understood, since a wrong guess would go unnoticed.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

/// Which end of a stretch of time, such as a day or a session, is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// Its start, for `since` and `good`.
    Start,
    End,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unclear {
    NotATime,
    /// The clocks were changed then, so it came twice or never.
    ClockChange,
    /// A time of day that is still to come today, and so may mean yesterday's.
    WhichDay,
}

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub(super) fn parse(text: &str, now: &ZonedDateTime, edge: Edge) -> Result<Timestamp, Unclear> {
    if let Ok(exact) = text.parse() {
        return Ok(exact);
    }
    let (text, zone) = match text.rsplit_once(' ').and_then(|(rest, name)| Some((rest, named_zone(name)?))) {
        Some((rest, zone)) => (rest, zone),
        None => (text, now.time_zone().clone()),
    };
    let now = now.with_time_zone(zone.clone());
    let text = text.to_lowercase().replace(',', " ");
    let words: Vec<_> = text.split_whitespace().filter(|word| !matches!(*word, "at" | "on" | "the" | "and")).collect();
    if let Some(span) = ago(&words) {
        return now.checked_sub(span).map(|time| time.timestamp()).map_err(|_| Unclear::NotATime);
    }
    if let Some(date) = day(&words, now.date()) {
        let whole = date.to_zoned_datetime(zone);
        let bound = whole.and_then(|day| if edge == Edge::Start { Ok(day) } else { day.end_of_day() });
        return bound.map(|time| time.timestamp()).map_err(|_| Unclear::NotATime);
    }
    if clock(&words).is_some_and(|time| time > now.time()) {
        return Err(Unclear::WhichDay);
    }
    let local = day_and_clock(&words, now.date()).ok_or(Unclear::NotATime)?;
    zone.to_ambiguous_timestamp(local).unambiguous().map_err(|_| Unclear::ClockChange)
}

/// Abbreviations such as IST name several zones, so only UTC and full names count.
fn named_zone(name: &str) -> Option<TimeZone> {
    match name.to_lowercase().as_str() {
        "utc" | "gmt" | "z" => Some(TimeZone::UTC),
        _ if name.contains('/') => TimeZone::get(name).ok(),
        _ => None,
    }
}

/// `2 hours ago`, `an hour ago`, `90m`, `last week`, and git's `2.days.ago`.
fn ago(words: &[&str]) -> Option<Span> {
    let dotted: Vec<_>;
    let words = match words {
        [only] if only.ends_with(".ago") => {
            dotted = only.split('.').collect();
            &dotted[..]
        }
        words => words,
    };
    let amount = match words {
        ["last" | "past", unit] => vec!["1", unit],
        ["half", "an", "hour", "ago"] => vec!["30m"],
        ["last" | "past", amount @ ..] | [amount @ .., "ago"] | amount => amount.to_vec(),
    };
    let numbers = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    let digits = |word: &str| match numbers.iter().position(|number| *number == word) {
        Some(at) => (at + 1).to_string(),
        None => if matches!(word, "a" | "an") { "1" } else { word }.to_owned(),
    };
    let amount = amount.into_iter().map(digits).collect::<Vec<_>>().join(" ");
    // The library would read `14:00:00` as fourteen hours, and a sign as a direction.
    let is_plain = amount.starts_with(|first: char| first.is_ascii_digit()) && !amount.contains(':');
    amount.parse::<Span>().ok().filter(|span| is_plain && !span.is_negative())
}

fn day(words: &[&str], today: Date) -> Option<Date> {
    let days_back = |days: i64| today.checked_sub(Span::new().days(days)).ok();
    let since = |name: &str| {
        let wanted = WEEKDAYS.iter().position(|day| name.len() >= 3 && day.starts_with(name))? as i64;
        Some((i64::from(today.weekday().to_monday_zero_offset()) - wanted).rem_euclid(7))
    };
    match words {
        ["today"] => Some(today),
        ["yesterday"] => days_back(1),
        ["last", name] => days_back(since(name).map(|days| if days == 0 { 7 } else { days })?),
        [word] if word.len() == "2026-03-14".len() && word.contains('-') => word.parse().ok(),
        [name] => days_back(since(name)?),
        _ => None,
    }
}

/// `yesterday 14:00`, `3pm on Monday`, `2026-03-14T09:26`, or a time of day alone, which is today's.
fn day_and_clock(words: &[&str], today: Date) -> Option<DateTime> {
    if let [word] = words
        && let Some((date, time)) = word.split_once('t').filter(|(date, _)| date.contains('-'))
    {
        return Some(day(&[date], today)?.to_datetime(clock(&[time])?));
    }
    (0..=words.len()).find_map(|at| {
        let (first, second) = words.split_at(at);
        let read = |date: &[&str], time| {
            Some(if date.is_empty() { today } else { day(date, today)? }.to_datetime(clock(time)?))
        };
        read(first, second).or_else(|| read(second, first))
    })
}

fn clock(words: &[&str]) -> Option<Time> {
    if !matches!(words, [_] | [_, "am" | "pm"]) {
        return None;
    }
    let text = words.concat();
    match text.as_str() {
        "noon" => Some(Time::constant(12, 0, 0, 0)),
        _ => ["%H:%M", "%H:%M:%S%.f", "%I%p", "%I:%M%p"].iter().find_map(|form| Time::strptime(form, &text).ok()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Wednesday, three days after the clocks went forward, two hours ahead of UTC.
    fn read(text: &str, edge: Edge) -> Result<String, Unclear> {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = "2026-04-01T10:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(zone);
        parse(text, &now, edge).map(|time| time.strftime("%m-%d %H:%M:%S").to_string())
    }

    #[test]
    fn times_are_local_unless_they_say_otherwise() {
        for (text, utc) in [
            ("2 hours ago", "04-01 08:00:00"),
            ("An hour and 5 minutes ago", "04-01 08:55:00"),
            ("two days ago", "03-30 10:00:00"),
            ("2.days.ago", "03-30 10:00:00"),
            ("90m", "04-01 08:30:00"),
            ("last week", "03-25 11:00:00"),
            ("yesterday 14:00", "03-31 12:00:00"),
            ("yesterday at 2:30 pm", "03-31 12:30:00"),
            ("3pm on Monday", "03-30 13:00:00"),
            ("last wednesday noon", "03-25 11:00:00"),
            ("9:05", "04-01 07:05:00"),
            ("09:05:07", "04-01 07:05:07"),
            ("yesterday 14:00 UTC", "03-31 14:00:00"),
            ("2026-03-14 09:26", "03-14 08:26:00"),
            ("2026-03-14T09:26:05", "03-14 08:26:05"),
            ("2026-03-14T09:26:05-05:00", "03-14 14:26:05"),
        ] {
            assert_eq!(read(text, Edge::End).as_deref(), Ok(utc), "{text}");
        }
    }

    #[test]
    fn a_day_means_its_start_or_its_end() {
        assert_eq!(read("yesterday", Edge::Start).unwrap(), "03-30 22:00:00");
        assert_eq!(read("2026-03-31", Edge::End).unwrap(), "03-31 21:59:59");
    }

    #[test]
    fn what_is_unclear_is_not_guessed() {
        let unclear = ["", "5", "a while ago", "this morning", "03/04/2026", "yesterday 3", "25:00", "9:00 IST", "-2h"];
        for text in unclear.into_iter().chain(["2026-02-30", "99999 years ago", "2 hours ago ago", "in 2 hours"]) {
            assert_eq!(read(text, Edge::End), Err(Unclear::NotATime), "{text}");
        }
        assert_eq!(read("2026-03-29 02:30", Edge::End), Err(Unclear::ClockChange));
        assert_eq!(read("14:00", Edge::End), Err(Unclear::WhichDay));
    }
}
