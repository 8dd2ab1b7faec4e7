//! The names of patch encoders, which each tool spells in its own way.

use crate::file::FileRef;

/// Words that say who made or ran an encoder, not which it is.
const INCIDENTAL: [&str; 9] =
    ["stamp", "marugoto", "extract", "mahmood", "mahmoodlab", "xiyuewang", "timm", "tv", "in1k"];

/// Whether two names can only be of the same encoder, such as `uni_v1` and `MahmoodLab/UNI`.
pub fn same(a: &str, b: &str) -> bool {
    essence(a) == essence(b)
}

fn essence(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or_default().to_lowercase();
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_hash = |word: &str| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let words = (name.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !INCIDENTAL.contains(word) && !is_hash(word))
        // STAMP 1 puts its own version and date first.
        .skip_while(|word| is_number(word));
    let mut words: Vec<_> = words.collect();
    if words.last() == Some(&"v1") {
        words.pop();
    }
    let plain = words.iter().map(|&word| match word {
        "small" | "base" | "large" | "giant" => &word[..1],

        _ => word.strip_prefix('v').filter(|rest| is_number(rest)).unwrap_or(word),
    });
    match plain.collect::<String>() {
        essence if essence.is_empty() => name,
        essence if essence == "uni2h" => "uni2".to_owned(),
        essence => essence,
    }
}

/// The encoder that a bag's folder is named for, in torchmil's or TRIDENT's layout.
pub fn of_folder(bag: &FileRef) -> Option<&str> {
    let mut folders = bag.folder().rsplit('/');
    let (encoder, above) = (folders.next()?.strip_prefix("features_")?, folders.next()?);
    (above == "features" || above.starts_with("patches_") || above.ends_with("px_overlap"))
        .then_some(encoder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_encoder_match_and_its_relatives_do_not() {
        let encoders: [&[&str]; 10] = [
            &["dinov2s", "facebook/dinov2-small"],
            &["DINOv2-base"],
            &["UNI", "uni_v1", "MahmoodLab/UNI", "mahmood-uni-1a2b3c4d"],
            &["uni_v2", "UNI2-h", "uni2"],
            &["conch_v1", "CONCH"],
            &["conch_v15", "conch1_5", "CONCH v1.5"],
            &["ctranspath", "STAMP-extract-001_01-10-2023_xiyuewang-ctranspath-7c998680"],
            &["resnet50", "ResNet-50", "timm/resnet50.tv_in1k"],
            &["resnet50_bt"],
            &["timm/resnet50.a1_in1k"],
        ];
        let named =
            || (0..).zip(encoders).flat_map(|(id, names)| names.iter().map(move |name| (id, name)));
        for ((a, first), (b, second)) in named().flat_map(|a| named().map(move |b| (a, b))) {
            assert_eq!(same(first, second), a == b, "{first} and {second}");
        }
    }

    #[test]
    fn only_the_tools_own_folders_name_an_encoder() {
        let paths = [
            "d/features/features_UNI/a.npy",
            "20x_256px_0px_overlap/features_uni_v2/a.pt",
            "d/features_test/a.npy",
        ];
        let files = paths.map(|path| FileRef::new(0, path));
        assert_eq!(files.each_ref().map(of_folder), [Some("UNI"), Some("uni_v2"), None]);
    }
}
