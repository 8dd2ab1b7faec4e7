//! Does several things at once, where there are threads.

/// The results of `work` on each item, or the first error. Items are made one after another, each
/// only when a thread is free for it, while the others work.
pub(crate) fn map_in_order<I: Send, T: Send, E: Send>(
    items: impl Iterator<Item = Result<I, E>> + Send,
    work: impl Fn(I) -> T + Send + Sync,
) -> Result<Vec<T>, E> {
    cfg_select! {
        feature = "threads" => {
            use rayon::prelude::*;

            let mut error = None;
            let items = items.map_while(|item| item.map_err(|cause| error = Some(cause)).ok()).fuse();
            let numbered = items.enumerate().par_bridge().map(|(index, item)| (index, work(item)));
            let mut results: Vec<_> = numbered.collect();
            results.sort_by_key(|&(index, _)| index);
            error.map_or_else(|| Ok(results.into_iter().map(|(_, result)| result).collect()), Err)
        }
        _ => items.map(|item| item.map(&work)).collect(),
    }
}

/// The results of both.
#[cfg(feature = "train")]
pub(crate) async fn side_by_side<A: Send, B: Send>(
    first: impl AsyncFnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    cfg_select! {
        feature = "threads" => async { rayon::join(|| pollster::block_on(first()), second) }.await,
        _ => (first().await, second()),
    }
}
