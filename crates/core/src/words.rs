//! Numbers as the page, the terminal and the error messages spell them.

use std::time::Duration;

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().collect();
    String::from_utf8_lossy(&groups.join(&b',')).into_owned()
}

/// A count with its noun: `1 patch`, `1,200 patches`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    let noun = if count == 1 { one } else { many };
    format!("{} {noun}", grouped(count as u64))
}

/// `1 patch`, `1,200 patches`.
pub fn patches(count: usize) -> String {
    counted(count, "patch", "patches")
}

/// The first few of many names: `a, b, c, d and 3 more`.
pub fn first_few(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(4).map(|name| name.as_ref().to_owned()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more as u64)),
    }
}

/// A score or an output of any size, to four significant digits.
pub fn value(value: f32) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-4..1e7 => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

/// A probability as a percentage, never rounded up to a certainty.
pub fn probability(value: f32) -> String {
    match value {
        ..0.0005 => "<0.1%".to_owned(),
        0.9995.. => ">99.9%".to_owned(),
        _ => format!("{:.1}%", 100.0 * value),
    }
}

/// A share as a percentage, with two significant digits however small it is.
pub fn share(value: f32) -> String {
    let percent = 100.0 * value;
    match percent {
        ..=0.0 => "0%".to_owned(),
        ..1e-4 => "<0.0001%".to_owned(),
        _ => {
            let decimals = (1.0 - percent.log10().floor()).max(1.0) as usize;
            format!("{percent:.decimals$}%")
        }
    }
}

/// A percentile to one decimal, rounded down so that only the top patch has 100.
pub fn percentile(value: f32) -> String {
    format!("{:.1}", (value * 10.0).floor() / 10.0)
}

/// A class on its own: a bare number gets "Class" before it.
pub fn class(name: &str) -> String {
    if name.parse::<u32>().is_ok() { format!("Class {name}") } else { name.to_owned() }
}

/// A position or a length, to at most two decimals.
pub fn length(value: f64) -> String {
    ((value * 100.0).round() / 100.0).to_string()
}

/// `42 ms`, `3.1 s`.
pub fn duration(time: Duration) -> String {
    match time.as_millis() {
        millis @ ..1000 => format!("{} ms", millis.max(1)),
        _ => format!("{:.1} s", time.as_secs_f64()),
    }
}

/// A time to wait, roughly: `40 s`, `3 min`, `1 h 20 min`.
pub fn wait(time: Duration) -> String {
    match (time.as_secs(), (time.as_secs() + 30) / 60) {
        (seconds @ ..90, _) => format!("{} s", seconds.max(1)),
        (_, minutes @ ..60) => format!("{minutes} min"),
        (_, minutes) => format!("{} h {} min", minutes / 60, minutes % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_and_agree_with_their_noun() {
        let spelled = [0, 1, 999, 1000, 1_234_567].map(patches);
        let expected =
            ["0 patches", "1 patch", "999 patches", "1,000 patches", "1,234,567 patches"];
        assert_eq!(spelled, expected);
    }

    #[test]
    fn probabilities_never_claim_certainty() {
        let spelled = [0.0, 0.0004, 0.7111, 0.9996, 1.0].map(probability);
        assert_eq!(spelled, ["<0.1%", "<0.1%", "71.1%", ">99.9%", ">99.9%"]);
    }

    #[test]
    fn waits_are_rounded_to_their_size() {
        let spelled = [0, 89, 150, 3590, 4800].map(|seconds| wait(Duration::from_secs(seconds)));
        assert_eq!(spelled, ["1 s", "89 s", "3 min", "1 h 0 min", "1 h 20 min"]);
    }

    #[test]
    fn values_keep_four_digits() {
        let spelled = [-2.669_8, 0.012_346, 12_345.6, 3.2e-9, 0.0].map(value);
        assert_eq!(spelled, ["-2.670", "0.01235", "12346", "3.200e-9", "0"]);
    }

    #[test]
    fn small_shares_keep_their_digits() {
        let spelled = [0.853, 0.012, 0.000_052, 1e-9, 0.0].map(share);
        assert_eq!(spelled, ["85.3%", "1.2%", "0.0052%", "<0.0001%", "0%"]);
    }
}
