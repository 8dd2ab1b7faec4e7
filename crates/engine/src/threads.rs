//! Works on several chunks at once, where there are threads.

/// The results of `work` on each item, or the first error. Items are made one after another, each
/// only when a thread is free for it, while the others work.
pub(crate) fn map_in_order<I: Send, T: Send, E: Send>(
    items: impl Iterator<Item = I> + Send,
    work: impl Fn(I) -> Result<T, E> + Send + Sync,
) -> Result<Vec<T>, E> {
    cfg_select! {
        feature = "threads" => {
            use rayon::prelude::*;

            let numbered = items.enumerate().par_bridge().map(|(index, item)| (index, work(item)));
            let mut results: Vec<_> = numbered.collect();
            results.sort_by_key(|&(index, _)| index);
            results.into_iter().map(|(_, result)| result).collect()
        }
        _ => items.map(work).collect(),
    }
}
