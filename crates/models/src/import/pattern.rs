//! Patterns for dotted layer names.
//!
//! A pattern is matched part by part: `2|3` is either, `#` is any number, and a part that ends in
//! `?` may be missing.

/// Whether all of `name` matches `pattern`.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    if pattern.is_empty() {
        return name.is_empty();
    }
    let (part, pattern) = first_part(pattern);
    let (word, rest) = first_part(name);
    let (part, optional) = part.strip_suffix('?').map_or((part, false), |part| (part, true));
    let fits = match part {
        "#" => word.parse::<u32>().is_ok(),
        choices => choices.split('|').any(|choice| choice == word),
    };
    (fits && matches(pattern, rest)) || (optional && matches(pattern, name))
}

/// What ends a prefix: a dot after a module's name, a slash after a container's key.
const BOUNDARIES: [char; 2] = ['.', '/'];

/// The shortest prefix after which `name` matches `pattern`.
pub(super) fn prefix_before<'a>(pattern: &str, name: &'a str) -> Option<&'a str> {
    let starts = name.match_indices(BOUNDARIES).map(|(boundary, _)| boundary + 1);
    let mut splits = std::iter::once(0).chain(starts).map(|start| name.split_at(start));
    splits.find(|(_, rest)| matches(pattern, rest)).map(|(prefix, _)| prefix)
}

/// A prefix without its last module, if it has one.
pub(super) fn parent(prefix: &str) -> Option<&str> {
    Some(prefix.strip_suffix('.')?.trim_end_matches(|c| !BOUNDARIES.contains(&c)))
}

fn first_part(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or((name, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_match_whole_words() {
        let pattern = "net.module?.2|3.#";
        for name in ["net.2.0", "net.module.3.17"] {
            assert!(matches(pattern, name), "{name}");
        }
        for name in ["net.23.0", "net.2", "net.2.x", "net.2.0.1", "subnet.2.0", ""] {
            assert!(!matches(pattern, name), "{name}");
        }
    }

    #[test]
    fn prefixes_end_between_parts() {
        assert_eq!(prefix_before("b?.c", "a.b.c"), Some("a."));
        assert_eq!(prefix_before("c", "c"), Some(""));
        assert_eq!(prefix_before("c", "a.bc"), None);
        assert_eq!(prefix_before("c", "a/c"), Some("a/"));
        assert_eq!(
            ["a/b.c.", "a/b.", "a/", ""].map(parent),
            [Some("a/b."), Some("a/"), None, None]
        );
    }
}
