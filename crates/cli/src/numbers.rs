//! Parsers for options that take some numbers and not others.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

pub fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (1e-6..1e9).contains(number)).ok_or("give a number above 0")
}

pub fn within<T: FromStr + PartialOrd + Display + Clone>(
    range: RangeInclusive<T>,
) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        let value = text.parse().ok().filter(|value| range.contains(value));
        value.ok_or_else(|| format!("it must be from {} to {}", range.start(), range.end()))
    }
}
