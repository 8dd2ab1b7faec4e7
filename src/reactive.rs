//! Ways of depending on signals that suit large values and slow work.

use std::sync::Arc;

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::abortable;
use leptos::prelude::*;

use crate::clock::share_frame;

/// A memo of something too large to compare: it has changed if it is another allocation.
pub fn shared<T: ?Sized + Send + Sync + 'static>(
    compute: impl Fn() -> Option<Arc<T>> + Send + Sync + 'static,
) -> Memo<Option<Arc<T>>> {
    Memo::new_with_compare(
        move |_| compute(),
        |old, new| {
            let address =
                |value: Option<&Option<Arc<T>>>| Some(Arc::as_ptr(value?.as_ref()?).addr());
            old.is_none() || address(old) != address(new)
        },
    )
}

/// Like [`shared`], but computed anew only in a frame that has time for it. Until then it stays as
/// it was.
pub fn paced<I: 'static, T: Send + Sync + 'static>(
    input: impl Fn() -> I + 'static,
    compute: impl Fn(I) -> Option<Arc<T>> + 'static,
) -> Memo<Option<Arc<T>>> {
    let (sender, mut inputs) = mpsc::unbounded();
    // It runs at once, so that what is shown is laid out once, with the first value.
    StoredValue::new_local(RenderEffect::new(move |_| drop(sender.unbounded_send(input()))));
    let output = RwSignal::new(untrack(|| inputs.try_recv().ok().and_then(&compute)));
    take_up(inputs, async move |input| {
        share_frame().await;
        output.set(compute(input));
    });
    shared(move || output.get())
}

/// Does `work` on `input` whenever that changes, until the current component goes.
///
/// Work that has begun is finished, and then only the latest input is taken up. So a result keeps
/// coming during a drag, however slow the work is.
pub fn follow<T: 'static>(input: impl Fn() -> T + 'static, work: impl AsyncFn(T) + 'static) {
    let (sender, inputs) = mpsc::unbounded();
    Effect::new(move || drop(sender.unbounded_send(input())));
    take_up(inputs, work);
}

/// Starts `work` as soon as it is time for it.
pub fn once(is_time: impl Fn() -> bool + 'static, work: impl Future<Output = ()> + 'static) {
    let mut work = Some(work);
    Effect::new(move || {
        work.take_if(|_| is_time()).into_iter().for_each(leptos::task::spawn_local);
    });
}

fn take_up<T: 'static>(mut inputs: mpsc::UnboundedReceiver<T>, work: impl AsyncFn(T) + 'static) {
    let (task, handle) = abortable(async move {
        while let Some(oldest) = inputs.next().await {
            let latest = std::iter::from_fn(|| inputs.try_recv().ok()).last();
            work(latest.unwrap_or(oldest)).await;
        }
    });
    leptos::task::spawn_local(async { task.await.unwrap_or_default() });
    on_cleanup(move || handle.abort());
}
