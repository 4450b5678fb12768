//! Looking up in an assistant's transcript what its hook left out.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use serde_json::Value;

/// What a hook asks about is among the last lines, but one line may hold a command's whole output. So the end of the
/// file is read, and then a longer end. A transcript can be hundreds of megabytes, and the assistant waits.
const TAIL_BYTES: [u64; 2] = [64 * 1024, 8 * 1024 * 1024];

/// What `pick` makes of the last line that it takes, of those that hold `clue`, in a file of JSON lines.
pub(crate) fn find_last<T>(path: &Value, clue: &str, pick: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let path = path.as_str()?;
    TAIL_BYTES.into_iter().find_map(|bytes| {
        let tail = tail(path, bytes).ok()?;
        let text = String::from_utf8_lossy(&tail);
        let lines = text.lines().rev().filter(|line| line.contains(clue));
        lines.filter_map(|line| serde_json::from_str(line).ok()).find_map(|line| pick(&line))
    })
}

fn tail(path: &str, bytes: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
    let mut tail = Vec::new();
    file.take(bytes).read_to_end(&mut tail)?;
    Ok(tail)
}
