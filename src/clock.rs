//! Time, for which the standard library has no source in a browser.

use std::cell::RefCell;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared, select};
use gloo::render::request_animation_frame;
use gloo::timers::callback::Timeout;
use gloo::utils::window;

/// The part of each frame that all long work together may take.
const SLICE: Duration = Duration::from_millis(5);

thread_local! {
    /// When this frame's long work began, and the end of the frame.
    static CURRENT: RefCell<Option<(Duration, Shared<LocalBoxFuture<'static, ()>>)>> = const { RefCell::new(None) };
}

/// The time since the page began to load.
pub fn now() -> Duration {
    let millis = window().performance().map_or(0.0, |clock| clock.now());
    Duration::from_secs_f64(millis / 1000.0)
}

/// Waits.
pub async fn sleep(time: Duration) {
    let (waited, over) = oneshot::channel();
    let _timer = Timeout::new(time.as_millis() as u32, move || waited.send(()).unwrap_or_default());
    over.await.unwrap_or_default();
}

/// Waits for the next frame, or for a moment in a hidden tab, which has no frames.
pub async fn next_frame() {
    let (drawn, frame) = oneshot::channel();
    let _frame = request_animation_frame(move |_| drawn.send(()).unwrap_or_default());
    select(frame, sleep(Duration::from_millis(250)).boxed_local()).await;
}

/// Returns at once while this frame has time to spare, and otherwise in a frame that has. Long
/// work calls it between its steps.
pub async fn share_frame() {
    let begin = || {
        let end = next_frame().map(|()| drop(CURRENT.take())).boxed_local().shared();
        leptos::task::spawn_local(end.clone());
        (now(), end)
    };
    loop {
        let (start, end) = CURRENT.with_borrow_mut(|slice| slice.get_or_insert_with(begin).clone());
        if now().saturating_sub(start) < SLICE {
            return;
        }
        end.await;
    }
}
