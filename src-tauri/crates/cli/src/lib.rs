//! The belay command.
