use proptest::prelude::*;

use super::*;
use crate::file::Role::{Bag, Coords, PatchLabels};

/// A catalog that numbers the files given to it.
#[derive(Default)]
struct Desk {
    catalog: Catalog,
    files: usize,
}

impl Desk {
    fn drop(&mut self, files: &[(&str, Role)]) -> Added {
        let entries = files.iter().map(|&(path, role)| {
            self.files += 1;
            Entry { file: FileRef::new(self.files, path), role }
        });
        let entries = entries.collect();
        self.catalog.add(Recognised { entries, ..Recognised::default() })
    }

    fn drop_labels(&mut self, labels: &[(&str, &str)]) -> Added {
        let labelled = |label: &str| Facts { label: Some(label.to_owned()), ..Facts::default() };
        let rows = labels.iter().map(|&(name, label)| (name.to_owned(), labelled(label))).collect();
        let tables = vec![SlideTable { file: FileRef::new(0, "labels.csv"), rows }];
        self.catalog.add(Recognised { tables, ..Recognised::default() })
    }

    fn labels(&self) -> Vec<Option<&str>> {
        self.catalog.slides().map(|slide| slide.facts.label.as_deref()).collect()
    }

    /// Each slide's files, the bag first.
    fn slides(&self) -> Vec<Vec<&str>> {
        let slides = self.catalog.slides();
        slides.map(|slide| slide.files().map(|file| &*file.path).collect()).collect()
    }
}

#[test]
fn a_new_bag_does_not_inherit_the_coords_of_its_namesake() {
    let mut desk = Desk::default();
    desk.drop(&[("s.npy", Bag), ("s_coords.npy", Coords)]);
    desk.drop(&[("s.npy", Bag)]);
    assert_eq!(desk.slides(), [vec!["s.npy", "s_coords.npy"], vec!["s.npy"]]);
}

#[test]
fn a_late_companion_goes_to_the_newest_slide_of_its_name() {
    let mut desk = Desk::default();
    desk.drop(&[("s.npy", Bag)]);
    desk.drop(&[("s.npy", Bag), ("t.npy", Bag)]);
    let added = desk.drop(&[("S_coords.npy", Coords)]);
    assert_eq!(added.slides.iter().map(SlideFiles::id).collect::<Vec<_>>(), [2]);
}

#[test]
fn namesakes_in_other_folders_keep_to_their_own_files() {
    let mut desk = Desk::default();
    desk.drop(&[("a/s.npy", Bag), ("b/s.npy", Bag), ("b/coords/s.npy", Coords)]);
    assert_eq!(desk.slides(), [vec!["a/s.npy"], vec!["b/s.npy", "b/coords/s.npy"]]);
}

#[test]
fn features_from_two_encoders_share_their_coords() {
    let mut desk = Desk::default();
    desk.drop(&[("d/uni/s.npy", Bag), ("d/resnet/s.npy", Bag), ("d/coords/s.npy", Coords)]);
    let coords: Vec<_> = desk.slides().iter().map(|files| files[1]).collect();
    assert_eq!(coords, ["d/coords/s.npy"; 2]);
}

#[test]
fn anonymous_coords_pair_only_when_there_is_no_choice() {
    let mut desk = Desk::default();
    desk.drop(&[("a.npy", Bag), ("coords.npy", Coords)]);
    assert_eq!(desk.slides(), [["a.npy", "coords.npy"]]);

    let mut desk = Desk::default();
    desk.drop(&[("a.npy", Bag), ("b.npy", Bag), ("coords.npy", Coords)]);
    assert_eq!(desk.slides(), [["a.npy"], ["b.npy"]]);
    assert_eq!(desk.catalog.unpaired().count(), 1);
}

#[test]
fn another_slides_coords_are_left_unpaired() {
    let mut desk = Desk::default();
    desk.drop(&[("a.npy", Bag), ("b_coords.npy", Coords)]);
    assert_eq!(desk.slides(), [["a.npy"]]);
    assert_eq!(desk.catalog.unpaired().next().unwrap().file.path, "b_coords.npy");
}

#[test]
fn equally_good_companions_are_reported_and_neither_is_used() {
    let mut desk = Desk::default();
    let added = desk.drop(&[("a.npy", Bag), ("a_xy.npy", Coords), ("a_coords.npy", Coords)]);
    assert_eq!(desk.slides(), [["a.npy"]]);
    assert_eq!(added.problems[0].file, "a_xy.npy");
    assert!(added.problems[0].message.contains("a_coords.npy"));
}

#[test]
fn a_bag_that_clam_wrote_twice_is_one_slide() {
    let mut desk = Desk::default();
    desk.drop(&[("f/pt_files/a.pt", Bag), ("f/pt_files/b.pt", Bag), ("f/h5_files/a.h5", Bag)]);
    assert_eq!(desk.slides(), [["f/pt_files/b.pt"], ["f/h5_files/a.h5"]]);
}

#[test]
fn a_table_waits_for_its_slides_and_finds_them_under_their_images_names() {
    let mut desk = Desk::default();
    desk.drop_labels(&[("C:\\scans\\E\u{301}.1.SVS", "tumour"), ("b.2", "normal")]);
    assert_eq!(desk.catalog.unpaired().count(), 1);
    desk.drop(&[("\u{e9}.1.h5", Bag), ("b.2.h5", Bag), ("b.h5", Bag)]);
    assert_eq!(desk.labels(), [Some("tumour"), Some("normal"), None]);
    assert_eq!(desk.catalog.unpaired().count(), 0);
}

#[test]
fn a_later_table_overrules_but_one_that_contradicts_itself_is_reported() {
    let mut desk = Desk::default();
    desk.drop(&[("a.h5", Bag), ("b.h5", Bag)]);
    desk.drop_labels(&[("a", "0"), ("b", "0")]);
    let added = desk.drop_labels(&[("a", "1"), ("a", "1"), ("b", "0"), ("b", "1"), ("b", "0")]);
    assert_eq!(desk.labels(), [Some("1"), None]);
    assert!(added.problems[0].message.starts_with("Different labels are given for b,"));
}

proptest! {
    #[test]
    fn order_and_batching_do_not_matter(
        files in Just(vec![
            ("a.1.npy", Bag),
            ("a.1_coords.npy", Coords),
            ("a.1_patch_labels.npy", PatchLabels),
            ("d/features/a.2.npy", Bag),
            ("d/coords/a.2.npy", Coords),
            ("lone.npy", Bag),
        ]).prop_shuffle(),
        batch in 1_usize..7,
    ) {
        let mut desk = Desk::default();
        for files in files.chunks(batch) {
            desk.drop(files);
        }
        let mut slides = desk.slides();
        for files in &mut slides {
            files[1..].sort_unstable();
        }
        slides.sort();
        prop_assert_eq!(slides, [
            vec!["a.1.npy", "a.1_coords.npy", "a.1_patch_labels.npy"],
            vec!["d/features/a.2.npy", "d/coords/a.2.npy"],
            vec!["lone.npy"],
        ]);
    }
}
