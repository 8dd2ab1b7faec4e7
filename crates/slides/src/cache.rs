//! The tiles that were used last.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use image::RgbImage;
use lru::LruCache;

use crate::Result;

/// Decoded tiles are kept up to this many bytes: a row of them across a slide of 100,000 pixels.
const CACHE_BYTES: usize = 80 << 20;

/// A level, and a column and a row of it.
type Key = (usize, [u32; 2]);

/// Some tiles, and the sum of their sizes.
pub(crate) struct Cache(Mutex<(LruCache<Key, Arc<RgbImage>>, usize)>);

impl Cache {
    pub fn new() -> Self {
        Self(Mutex::new((LruCache::unbounded(), 0)))
    }

    /// A tile, which is decoded if need be, while other threads go on. The newest stays, however
    /// large it is.
    pub fn get(
        &self,
        key: Key,
        decode: impl FnOnce() -> Result<Option<RgbImage>>,
    ) -> Result<Option<Arc<RgbImage>>> {
        if let Some(tile) = self.lock().0.get(&key) {
            return Ok(Some(Arc::clone(tile)));
        }
        let Some(tile) = decode()?.map(Arc::new) else { return Ok(None) };
        let (tiles, bytes) = &mut *self.lock();
        *bytes += tile.len();
        *bytes -= tiles.put(key, Arc::clone(&tile)).map_or(0, |old| old.len());
        while *bytes > CACHE_BYTES && tiles.len() > 1 {
            *bytes -= tiles.pop_lru().map_or(0, |(_, old)| old.len());
        }
        Ok(Some(tile))
    }

    fn lock(&self) -> MutexGuard<'_, (LruCache<Key, Arc<RgbImage>>, usize)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
