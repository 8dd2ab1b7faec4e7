//! Scores that some other program has given to a slide's patches.

use milscope_core::attention::Attention;
use milscope_core::file::{FileRef, Role};

use crate::{Contents, Error, Patches, Result, limits};

/// Reads the scores of each branch, and says which patches they are for.
///
/// CLAM's block maps hold attention before softmax. Other scores could be anything, so no
/// shares of attention are derived from them.
pub fn read_scores(file: &FileRef, contents: &Contents) -> Result<(Patches, Vec<Attention>)> {
    let role = Role::Scores;
    let (_, array) = contents.main_part(role)?;
    let [rows, branches @ 1..=limits::SCORE_COLUMNS] = array.dimensions()? else {
        return Err(Error::NotRows(array.shape().to_vec()));
    };
    let patches = Patches::of(contents, rows)?;
    let values = patches.read(array, role, branches)?;
    Error::unless_finite(&values, role, branches)?;

    let is_block_map =
        contents.arrays.contains_key("attention_scores") && file.name().contains("blockmap");
    let interpret = if is_block_map { Attention::new } else { Attention::without_shares };
    let column =
        |branch| values[branch..].iter().step_by(branches).map(|&value| value as f32).collect();
    Ok((patches, (0..branches).map(column).map(interpret).collect()))
}
