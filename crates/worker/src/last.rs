//! What a worker keeps from one request to the next.

/// The value that was last asked for.
pub struct Last<K, V>(pub Option<(K, V)>);

impl<K: PartialEq, V> Last<K, V> {
    /// The value for `key`. One for another key is dropped before this one is made.
    pub async fn get<E>(
        &mut self,
        key: K,
        make: impl AsyncFnOnce(&K) -> Result<V, E>,
    ) -> Result<&mut V, E> {
        let value = match self.take(&key) {
            Some(value) => value,
            None => make(&key).await?,
        };
        Ok(&mut self.0.insert((key, value)).1)
    }

    pub fn take(&mut self, key: &K) -> Option<V> {
        self.0.take().filter(|(own, _)| own == key).map(|(_, value)| value)
    }
}
