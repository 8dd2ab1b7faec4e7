//! One branch's attention, as a layer.

use super::{Field, Notation};
use crate::attention::Attention;
use crate::look::Look;
use crate::prediction::Prediction;
use crate::words;

pub(super) fn percentiles(prediction: &Prediction, look: Look) -> Field {
    let (attention, title) = subject(prediction, look, "percentile in this slide");
    let ends = match attention.shares() {
        Some(_) => ["Least attended", "Most attended"],
        None => ["Lowest", "Highest"],
    };
    let rank = "Rank, not a finding: every slide has a brightest tenth.";
    let caveat = [Some(rank.to_owned()), brightest_tenth(prediction, attention, look)];
    Field {
        notation: Notation::Percentile,
        range: [0.0, 100.0],
        ends: Some(ends.map(String::from)),
        caveat: Some(Vec::from_iter(caveat.into_iter().flatten()).join(" ")),
        ..Field::new(title, "Percentile", attention.percentiles.clone())
    }
}

pub(super) fn shares(prediction: &Prediction, look: Look) -> Option<Field> {
    let (attention, title) = subject(prediction, look, "share of the total");
    Some(Field {
        notation: Notation::Share,
        range: [0.0, attention.top_share()?],
        caveat: Some("Where the model looked, for whichever class. Not a probability.".to_owned()),
        ..Field::new(title, "Share", attention.shares()?.to_vec())
    })
}

pub(super) fn scores(prediction: &Prediction, look: Look) -> Field {
    let (attention, title) = subject(prediction, look, "raw");
    let caveat = attention
        .shares()
        .map(|_| "Scores before softmax. Only their differences matter to the model.".to_owned());
    Field { caveat, ..Field::new(title, prediction.score_title(), attention.scores.clone()) }
}

/// The branch that `look` asks for, and the title of one of its forms.
fn subject<'a>(prediction: &'a Prediction, look: Look, form: &str) -> (&'a Attention, String) {
    let branch = look.branch_of(prediction);
    let attention = &prediction.branches[branch];
    let subject = if attention.shares().is_some() { "Attention" } else { prediction.score_title() };
    let title = match prediction.branches.len() {
        1 => format!("{subject}, {form}"),
        _ => format!("{subject} ({}), {form}", prediction.branch_title(branch)),
    };
    (attention, title)
}

/// What the model makes of the patches that the percentile map paints brightest.
fn brightest_tenth(prediction: &Prediction, attention: &Attention, look: Look) -> Option<String> {
    let (verdict, probability) =
        prediction.verdict().filter(|_| prediction.top_class().is_some())?;
    let top = &attention.ranking[..attention.ranking.len().div_ceil(10)];
    let share = words::share(top.iter().map(|&patch| attention.share(patch)).sum::<Option<_>>()?);

    let class = look.class_of(prediction);
    let leaning =
        prediction.evidence(class).zip(prediction.rival(class)).map(|(evidence, rival)| {
            let is_for = top.iter().map(|&patch| evidence[patch]).sum::<f32>() >= 0.0;
            format!(
                " and speaks for {}",
                prediction.target_title(if is_for { class } else { rival })
            )
        });
    let leaning = leaning.unwrap_or_default();
    Some(format!(
        "Here it has {share} of the attention{leaning}; the slide is called {verdict} ({probability})."
    ))
}
