//! Time, for which the standard library has no source in a browser.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared, select};
use gloo::render::request_animation_frame;
use gloo::timers::callback::Timeout;
use gloo::utils::window;

/// The part of each frame in which long work may begin a step.
const SLICE: Duration = Duration::from_millis(3);

/// Likewise, in the frame in which a result arrives.
const HURRIED_SLICE: Duration = Duration::from_millis(50);

thread_local! {
    static CURRENT: RefCell<Option<Slice>> = const { RefCell::new(None) };
    /// Everyone who waits for a later slice holds a clone.
    static WAITING: Rc<()> = Rc::default();
}

/// One frame's time for long work.
#[derive(Clone)]
struct Slice {
    deadline: Duration,
    is_hurried: bool,
    frame_over: Shared<LocalBoxFuture<'static, ()>>,
}

impl Slice {
    fn begin() -> Self {
        let start = now();
        let frame_over = async move {
            next_frame().await;
            // Work that an input began is part of the frame that follows at once.
            if now() < start + 4 * SLICE {
                next_frame().await;
            }
            CURRENT.take();
        };
        let frame_over = frame_over.boxed_local().shared();
        leptos::task::spawn_local(frame_over.clone());
        Self { deadline: start + SLICE, is_hurried: false, frame_over }
    }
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
    let _in_line = WAITING.with(Rc::clone);
    loop {
        let slice = with_slice(|slice| slice.clone());
        if now() < slice.deadline {
            return;
        }
        slice.frame_over.await;
    }
}

/// Leaves the rest of this frame to the browser, which has been given much to do, unless it is a
/// [hurried](hurry) one.
pub fn use_up_frame() {
    with_slice(|slice| {
        if !slice.is_hurried {
            slice.deadline = Duration::ZERO;
        }
    });
}

/// Lets this frame be a long one. Someone is waiting for it, and nothing is moving yet.
pub fn hurry() {
    with_slice(|slice| (slice.deadline, slice.is_hurried) = (now() + HURRIED_SLICE, true));
}

fn with_slice<T>(act: impl FnOnce(&mut Slice) -> T) -> T {
    CURRENT.with_borrow_mut(|slice| act(slice.get_or_insert_with(Slice::begin)))
}

/// Waits until no long work is left, or for a few seconds if more keeps coming.
pub async fn settle() {
    const MOST_FRAMES: usize = 300;

    for _ in 0..MOST_FRAMES {
        next_frame().await;
        // The frame is drawn by then, and whatever it has resized has work to do.
        sleep(Duration::ZERO).await;
        if WAITING.with(Rc::strong_count) == 1 {
            break;
        }
    }
}
