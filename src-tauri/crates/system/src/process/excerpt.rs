use std::collections::VecDeque;

/// The start and the end of a stream of any length, in bounded memory.
///
/// The end gets the larger share: that is where test runners and compilers sum up.
#[derive(Clone, Debug)]
pub struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    keep: usize,
    left_out: u64,
}

impl Excerpt {
    pub fn new(keep: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), keep, left_out: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let head_size = self.keep / 3;
        let (head, rest) = bytes.split_at(bytes.len().min(head_size - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(self.keep - head_size);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    /// How many bytes between the start and the end were dropped.
    pub fn left_out(&self) -> u64 {
        self.left_out
    }

    /// What was kept, with a line that marks the gap if there is one.
    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.left_out > 0 {
            bytes.extend_from_slice(format!("\n[… {} bytes left out …]\n", self.left_out).as_bytes());
        }
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
