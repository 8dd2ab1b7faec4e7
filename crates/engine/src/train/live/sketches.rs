//! Synthetic slides as files in memory. Most settings leave most slides as they were.

use milscope_core::messages::Progress;
use milscope_formats::Bytes;
use milscope_phantom::{File, Member, table};

type Held = (String, Bytes);

#[derive(Default)]
pub(super) struct Sketches {
    members: Vec<Member>,
    /// Those of each member.
    files: Vec<[Held; 4]>,
}

impl Sketches {
    /// Those of other `members`, of which only the ones that are not here are drawn.
    pub fn redrawn(&self, members: Vec<Member>, mut progress: impl FnMut(Progress)) -> Self {
        let files = members.iter().enumerate().map(|(done, member)| {
            if let Some(same) = self.members.iter().position(|own| own == member) {
                return self.files[same].clone();
            }
            progress(Progress { done, total: members.len() });
            member.files().map(hold)
        });
        Self { files: files.collect(), members }
    }

    /// All the files of their cohort.
    pub fn files(&self) -> impl Iterator<Item = Held> {
        self.files.iter().flatten().cloned().chain([hold(table(&self.members))])
    }
}

fn hold((path, bytes): File) -> Held {
    (path, Bytes::new(bytes))
}
