import type { Config } from "../api/types";

/** Such as `history.settle_ms`. */
export type Key = { [Table in keyof Config]: `${Table}.${keyof Config[Table] & string}` }[keyof Config];

export type Field = { group: string; label: string; about: string; unit?: string };

const RECORDING = "Recording";
const DISK = "Disk limits";
const ASSISTANTS = "What assistants may do";
const SERVER = "Server";

/** Every key of config.toml, in the order shown. The type makes a key that is missing here an error. */
export const FIELDS: Record<Key, Field> = {
  "projects.project_roots": {
    group: RECORDING,
    label: "Folders of projects",
    about: "Every git repository under these is recorded, new ones too. One full path a line.",
  },
  "history.exclude": {
    group: RECORDING,
    label: "Never record",
    about: "Patterns as in .gitignore, one a line. Assistants cannot read these either.",
  },
  "history.include": {
    group: RECORDING,
    label: "Always record",
    about: "Patterns to record although git ignores them, or they are named like secrets.",
  },
  "history.backup_to": {
    group: RECORDING,
    label: "Back up every hour to",
    about: "The full path of a folder on another disk. The second copy there is kept fresh while it is plugged in.",
  },
  "history.settle_ms": {
    group: RECORDING,
    label: "Settling time",
    about: "A snapshot is taken once writes have been quiet this long.",
    unit: "ms",
  },
  "history.max_wait_seconds": {
    group: RECORDING,
    label: "Longest wait",
    about: "If writes never go quiet, a snapshot is taken after this long.",
    unit: "s",
  },
  "history.group_seconds": {
    group: RECORDING,
    label: "Group saves for",
    about: "The main line moves this long after it last did; 0 moves it at every save.",
    unit: "s",
  },
  "history.group_lines": {
    group: RECORDING,
    label: "End a group past",
    about: "The main line moves at once when more lines than this have changed.",
    unit: "lines",
  },
  "history.poll_seconds": {
    group: RECORDING,
    label: "Polling interval",
    about: "For folders that send no events, such as network drives.",
    unit: "s",
  },
  "projects.allowed_commands": {
    group: ASSISTANTS,
    label: "Allowed commands",
    about: "Only these can even be asked for. One a line; a line may be a prefix, such as npm test.",
  },
  "projects.confirmation_ttl_seconds": {
    group: ASSISTANTS,
    label: "Requests expire after",
    about: "How long you have to approve.",
    unit: "s",
  },
  "projects.command_timeout_seconds": {
    group: ASSISTANTS,
    label: "Command timeout",
    about: "A command and its children are ended after this long.",
    unit: "s",
  },
  "projects.max_file_bytes": {
    group: ASSISTANTS,
    label: "Largest file read whole",
    about: "A larger one must be read by ranges of lines.",
    unit: "bytes",
  },
  "history.session_expiry_seconds": {
    group: ASSISTANTS,
    label: "Sessions end after",
    about: "Without activity.",
    unit: "s",
  },
  "memory.store_prompts": {
    group: ASSISTANTS,
    label: "Keep prompts",
    about: "A prompt that a hook reports becomes its session's goal.",
  },
  "memory.hints": {
    group: ASSISTANTS,
    label: "Give hints",
    about: "Tell an assistant when it repeats a failed attempt, or meets a failure that was mended before.",
  },
  "history.max_file_mb": {
    group: DISK,
    label: "Largest file recorded",
    about: "Larger files are left out, and listed.",
    unit: "MB",
  },
  "history.max_history_mb": {
    group: DISK,
    label: "History per repository",
    about: "Past this, old saves are thinned. Checkpoints and recent saves of text stay.",
    unit: "MB",
  },
  "history.max_total_mb": {
    group: DISK,
    label: "All history together",
    about: "The same, for all repositories.",
    unit: "MB",
  },
  "history.min_free_mb": {
    group: DISK,
    label: "Keep free",
    about: "With less free disk, recording stops and says so.",
    unit: "MB",
  },
  "history.spare_days": {
    group: DISK,
    label: "Keep spares for",
    about:
      "Copies of ignored files, secrets and git's data outlive their originals by this long. With 0, none is made.",
    unit: "days",
  },
  "history.max_spare_mb": {
    group: DISK,
    label: "Spares of one repository",
    about: "Secrets and small files come first.",
    unit: "MB",
  },
  "server.port": {
    group: SERVER,
    label: "Port",
    about: "On 127.0.0.1 only. A new port applies when Belay next starts.",
  },
  "server.approval_wait_seconds": {
    group: SERVER,
    label: "Longest a call waits",
    about: "For your click. Many clients give up at 60 s.",
    unit: "s",
  },
};
