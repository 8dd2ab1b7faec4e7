//! Time, for which the standard library has no source in a browser.

use std::time::Duration;

use futures::channel::oneshot;
use futures::future::select;
use gloo::render::request_animation_frame;
use gloo::timers::callback::Timeout;
use gloo::utils::window;

/// The time since the page began to load.
pub fn now() -> Duration {
    let millis = window().performance().map_or(0.0, |clock| clock.now());
    Duration::from_secs_f64(millis / 1000.0)
}

/// Waits for the next frame, or for a moment in a hidden tab, which has no frames.
pub async fn next_frame() {
    let ((drawn, frame), (waited, moment)) = (oneshot::channel(), oneshot::channel());
    let _frame = request_animation_frame(move |_| drawn.send(()).unwrap_or_default());
    let _moment = Timeout::new(250, move || waited.send(()).unwrap_or_default());
    select(frame, moment).await;
}
