//! Putting Belay into assistants' settings, and taking it out again.

mod machine;

pub use machine::Machine;
