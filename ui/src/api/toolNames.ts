// Generated from the engine's tools. To update: UPDATE_GENERATED=1 cargo test -p belay-engine

/** The names of tools and arguments, but for those that are ordinary words too. */
export const TOOLS_AND_ARGUMENTS = [
  "confirm_token",
  "delete_path",
  "edit_files",
  "end_line",
  "end_session",
  "find_breaking_change",
  "git_command",
  "git_commit",
  "list_files",
  "list_repos",
  "max_tokens",
  "move_path",
  "new_text",
  "old_text",
  "read_file",
  "replace_all",
  "run_command",
  "search_files",
  "search_history",
  "start_line",
  "start_session",
  "undo_session",
  "what_changed",
  "write_file",
];
