//! The path sandbox, approval tokens, journalled writes and the command runner.
