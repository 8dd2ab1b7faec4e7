//! First come, first served. The locks of `futures` let a loop take every turn in a row.

use std::cell::Cell;

use futures::channel::oneshot;

/// A queue of tasks that must not overlap.
#[derive(Default)]
pub struct Turns {
    last_in_line: Cell<Option<oneshot::Receiver<()>>>,
}

impl Turns {
    /// Waits for all who asked earlier. The turn lasts until the returned value is dropped.
    pub async fn take(&self) -> impl Drop {
        let (turn, over) = oneshot::channel();
        if let Some(previous) = self.last_in_line.replace(Some(over)) {
            previous.await.unwrap_or_default();
        }
        turn
    }
}
