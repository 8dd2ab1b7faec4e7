//! A number for each patch, with all that is needed to read it rightly.

use crate::attention::Attention;
use crate::metrics::mean_and_deviation;
use crate::words;

/// A number for each patch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    /// What is shown.
    pub title: String,
    /// What to call one value.
    pub name: String,
    /// In the bag's order. All are finite.
    pub values: Vec<f32>,
    /// The lowest and the highest of them.
    pub extremes: [f32; 2],
    /// How a value is written.
    pub notation: Notation,
    /// The values at the two ends of the colours, unless others are chosen.
    pub range: [f32; 2],
    /// The value that leans neither way, if values have a side.
    pub neutral: Option<f32>,
    /// What low values and high values mean.
    pub ends: Option<[String; 2]>,
    /// What must be kept in mind to read it rightly.
    pub caveat: Option<String>,
}

/// How values are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    /// To four digits.
    #[default]
    Plain,
    /// From 0 to 100.
    Percentile,
    /// As a percentage, however small.
    Share,
    /// As a percentage that claims no certainty.
    Probability,
}

impl Notation {
    /// Writes a value.
    pub fn spell(self, value: f32) -> String {
        match self {
            Self::Plain => words::value(value),
            Self::Percentile => words::percentile(value),
            Self::Share => words::share(value),
            Self::Probability => words::probability(value),
        }
    }
}

impl Field {
    /// Plain values, whose colours run from the lowest to the highest.
    pub fn new(title: impl Into<String>, name: impl Into<String>, values: Vec<f32>) -> Self {
        let widen = |[low, high]: [f32; 2], &value: &f32| {
            [if value < low { value } else { low }, if value > high { value } else { high }]
        };
        let extremes = values.iter().fold([f32::MAX, f32::MIN], widen);
        Self {
            title: title.into(),
            name: name.into(),
            values,
            extremes,
            range: extremes,
            ..Self::default()
        }
    }

    /// The attention of the patches that have been scored, while others are still to come.
    pub fn so_far(attention: Attention) -> Self {
        Self {
            notation: Notation::Percentile,
            range: [0.0, 100.0],
            ends: Some(["Least attended", "Most attended"].map(String::from)),
            ..Self::new(
                "Attention, percentile among the patches so far",
                "Percentile",
                attention.percentiles,
            )
        }
    }

    /// How like one patch each of the others is.
    pub fn similarity(patch: usize, cosines: Vec<f32>) -> Self {
        Self {
            ends: Some(["Least alike", "Most alike"].map(String::from)),
            caveat: Some(
                "Alike in the numbers that describe them, which need not be alike to the eye."
                    .to_owned(),
            ),
            ..Self::new(format!("Cosine similarity to patch {patch}"), "Similarity", cosines)
        }
    }

    /// The mean and the standard deviation, patch by patch, of one layer of several models.
    pub fn mean_and_spread(fields: &[&Self]) -> Option<[Self; 2]> {
        let (first, count) = (*fields.first()?, fields.len());
        // Evidence against different rivals is not one layer.
        fields.iter().all(|field| field.title == first.title).then_some(())?;
        let of_patch =
            |patch: usize| mean_and_deviation(fields.iter().map(move |field| field.values[patch]));
        let (means, deviations) = (0..first.values.len()).map(of_patch).collect::<Option<_>>()?;

        let ranges = fields.iter().map(|field| field.range);
        let mean = Self {
            range: ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?,
            neutral: first.neutral,
            ends: first.ends.clone(),
            notation: first.notation,
            ..Self::new(format!("{}: mean of {count} models", first.title), &first.name, means)
        };
        let spread =
            Self::new(format!("Spread over {count} models"), "Standard deviation", deviations);
        let ends = Some(["They agree", "They differ"].map(String::from));
        Some([
            mean,
            Self { range: [0.0, spread.range[1]], notation: first.notation, ends, ..spread },
        ])
    }

    /// The ends of the colours, given those that were chosen. They stay in order, and equally far
    /// from a neutral value, so that one depth of colour means one strength on both sides.
    pub fn range_given(&self, low: Option<f32>, high: Option<f32>) -> [f32; 2] {
        let chosen = [low, high].map(|end| end.filter(|end| end.is_finite()));
        let [low, high] = [0, 1].map(|end| chosen[end].unwrap_or(self.range[end]));
        let Some(neutral) = self.neutral else { return [low.min(high), high] };
        let reach = chosen.into_iter().flatten().map(|end| (end - neutral).abs()).reduce(f32::max);
        reach
            .filter(|&reach| reach > 0.0)
            .map_or(self.range, |reach| [neutral - reach, neutral + reach])
    }

    /// How many values fall in each of `bins` equal parts of a range. Its ends take those beyond.
    pub fn histogram(&self, [low, high]: [f32; 2], bins: usize) -> Vec<usize> {
        let (mut counts, per_unit) = (vec![0; bins], bins as f32 / (high - low));
        for value in &self.values {
            counts[(((value - low) * per_unit) as usize).min(bins - 1)] += 1;
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(values: &[f32]) -> Field {
        Field::new("t", "n", values.to_vec())
    }

    #[test]
    fn the_spread_is_the_sample_deviation() {
        let fields = [[1.0, 5.0], [3.0, 5.0], [8.0, 5.0]].map(|values| field(&values));
        let [mean, spread] = Field::mean_and_spread(&fields.each_ref()).unwrap();
        assert_eq!((mean.values, spread.values), (vec![4.0, 5.0], vec![13_f32.sqrt(), 0.0]));
        assert_eq!(Field::mean_and_spread(&[&fields[0]]), None);
        let other = Field::new("against another", "n", vec![0.0; 2]);
        assert_eq!(Field::mean_and_spread(&[&fields[0], &other]), None);
    }

    #[test]
    fn a_histogram_counts_both_ends() {
        assert_eq!(field(&[0.0, 0.9, 1.0, 3.9, 4.0]).histogram([0.0, 4.0], 4), [2, 1, 0, 2]);
        assert_eq!(field(&[2.0, 2.0]).histogram([2.0, 2.0], 2), [2, 0]);
    }

    #[test]
    fn a_chosen_range_stays_in_order_and_even_about_the_neutral_value() {
        let signed = Field { neutral: Some(0.0), ..field(&[-2.0, 3.0]) };
        assert_eq!(signed.range_given(Some(1.0), Some(f32::NAN)).to_vec(), [-1.0, 1.0]);
        assert_eq!(signed.range_given(Some(0.0), None).to_vec(), [-2.0, 3.0]);
        assert_eq!(field(&[0.0, 9.0]).range_given(Some(7.0), Some(4.0)).to_vec(), [4.0, 4.0]);
    }
}
