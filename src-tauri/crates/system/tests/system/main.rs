#![expect(clippy::disallowed_methods, reason = "these tests run git in folders of their own")]

mod durable;
mod git;
