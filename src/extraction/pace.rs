//! How far a long job on patches has got, in words.

use std::time::Duration;

use milscope_core::prediction::EngineKind;
use milscope_core::words;

use crate::clock::now;

/// When the first batch since the last start was finished, and how many patches were then done.
#[derive(Clone, Copy, Default)]
pub struct Pace(Option<(Duration, usize)>);

impl Pace {
    /// To be told after each batch.
    pub fn note(&mut self, done: usize) {
        self.0.get_or_insert((now(), done));
    }

    /// With the time left at the pace so far, once there is one.
    pub fn describe(self, counts: (usize, usize), engine: EngineKind) -> String {
        self.describe_in(counts, ["patch", "patches"], engine)
    }

    /// Likewise, for things of another name.
    pub fn describe_in(
        self,
        (done, all): (usize, usize),
        [one, many]: [&str; 2],
        engine: EngineKind,
    ) -> String {
        let left = self.0.and_then(|(start, before)| {
            let elapsed = now().saturating_sub(start);
            (done > before && elapsed.as_secs() >= 1)
                .then(|| elapsed.mul_f64((all - done) as f64 / (done - before) as f64))
        });
        let parts = [
            Some(format!("{} of {}", words::grouped(done as u64), words::counted(all, one, many))),
            left.map(|time| format!("{} left", words::wait(time))),
            (engine == EngineKind::WebGpu).then(|| "with WebGPU".to_owned()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" · ")
    }
}
