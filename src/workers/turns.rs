//! First come, first served. The locks of `futures` let a loop take every turn in a row.

use std::cell::Cell;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, OptionFuture, Shared};

/// A queue of tasks that must not overlap.
#[derive(Default)]
pub struct Turns {
    /// Ready once everyone in line is done, or has left it.
    emptied: Cell<Option<Shared<LocalBoxFuture<'static, ()>>>>,
}

impl Turns {
    /// Waits for all who asked earlier. The turn lasts until the returned value is dropped.
    pub async fn take(&self) -> impl Drop + use<> {
        let (turn, over) = oneshot::channel::<()>();
        let earlier = OptionFuture::from(self.emptied.take());
        self.emptied.set(Some(earlier.clone().then(|_| over).map(drop).boxed_local().shared()));
        earlier.await;
        turn
    }
}
