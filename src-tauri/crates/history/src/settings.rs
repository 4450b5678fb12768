use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Snapshot once writes have been quiet this long.
    pub settle: Duration,
    /// Or after this long, if they never go quiet.
    pub max_wait: Duration,
    /// The main line moves this long after it last did.
    pub group: Duration,
    /// Between scans, where the file system sends no events.
    pub poll: Duration,
    /// The main line moves at once when more lines than this have changed.
    pub group_lines: u64,
    pub max_file_bytes: u64,
    pub min_free_bytes: u64,
    pub exclude: Vec<String>,
    pub include: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            settle: Duration::from_millis(250),
            max_wait: Duration::from_secs(5),
            group: Duration::from_secs(30),
            poll: Duration::from_secs(5),
            group_lines: 100,
            max_file_bytes: 10 << 20,
            min_free_bytes: 500 << 20,
            exclude: Vec::new(),
            include: Vec::new(),
        }
    }
}
