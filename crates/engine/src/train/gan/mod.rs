//! Training DeepLIIF's models: generators against discriminators.
//!
//! A [`Plan`] says what is trained, and a [`Contest`] trains it a batch at a time. A [`Dataset`] has the batches.

mod contest;
mod dataset;
mod losses;
mod plan;
mod pool;
mod rounds;

pub use self::contest::{Contest, Losses, Saved};
pub use self::dataset::{Batch, Dataset, Framing};
pub use self::losses::Mode;
pub use self::plan::{Part, Plan};
pub use self::rounds::Guides;
