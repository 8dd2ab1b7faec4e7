//! The names that columns go by.

/// A column with a known meaning.
#[derive(Clone, Copy)]
pub(super) enum Column {
    X,
    Y,
    Score,
    Slide,
    Label,
    Split,
    Case,
}

impl Column {
    /// In order of preference, [normalised](normalise) and parted by spaces.
    fn names(self) -> &'static str {
        match self {
            Self::X => "x x_px x_um coord_x coords_x x_coord tile_x patch_x loc_x",
            Self::Y => "y y_px y_um coord_y coords_y y_coord tile_y patch_y loc_y",
            Self::Score => {
                "score scores attention_score attention_scores attention probability prob weight"
            }
            Self::Slide => {
                "slide_id bag_name slide slide_name slideid bag filename file_name file image_id wsi name id image image_name path filepath"
            }
            Self::Label => "label labels slide_label class target diagnosis category",
            Self::Split => "split set subset partition fold_0",
            Self::Case => "case_id patient_id case patient",
        }
    }

    /// The positions of the most preferred name that `header` has.
    pub fn find(self, header: &[String]) -> Vec<usize> {
        let positions =
            |name| (0..header.len()).filter(|&position| header[position] == name).collect();
        self.names()
            .split(' ')
            .map(positions)
            .find(|found: &Vec<_>| !found.is_empty())
            .unwrap_or_default()
    }
}

/// `Slide ID` as `slide_id`, and `X (µm)` as `x_um`.
pub(super) fn normalise(name: &str) -> String {
    let name = name.to_lowercase().replace(['µ', 'μ'], "u");
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("_")
}
