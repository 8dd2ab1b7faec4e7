//! Parsers for options that take some numbers and not others.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::builder::RangedU64ValueParser;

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

pub fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

pub fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..1e6).contains(value))
        .ok_or("it must be a number that is not negative")
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=0.95).contains(value))
        .ok_or("it must be a number from 0 to 0.95")
}
