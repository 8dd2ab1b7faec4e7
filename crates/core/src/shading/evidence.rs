//! What each patch says about the result, as a layer.

use super::{Field, Notation};
use crate::prediction::Prediction;

pub(super) fn evidence(prediction: &Prediction, target: usize) -> Option<Field> {
    let values = prediction.evidence(target)?;
    let name = prediction.target_title(target);
    let (title, ends) = match prediction.rival(target).map(|rival| prediction.target_title(rival)) {
        Some(rival) => (
            format!("Evidence for {name} against {rival}, in log-odds"),
            [format!("For {rival}"), format!("For {name}")],
        ),
        None => (format!("Contribution to {name}"), ["Lowers it", "Raises it"].map(String::from)),
    };
    let reach = usual_reach(&values);
    Some(Field {
        range: [-reach, reach],
        neutral: Some(0.0),
        ends: Some(ends),
caveat: Some("Each patch's exact part in the result: its share of attention times what it says. Pale ones add little.".to_owned()),
        ..Field::new(title, "Evidence", values)
    })
}

pub(super) fn alone(prediction: &Prediction, target: usize) -> Option<Field> {
    let name = prediction.target_title(target);
    let values = prediction.patch_figures()?.swap_remove(target);
    let caveat =
        Some("The model learnt from whole slides, so a patch alone is new to it.".to_owned());
    let field =
        Field { caveat, ..Field::new(format!("{name}, from each patch alone"), name, values) };
    if prediction.top_class().is_none() {
        return Some(field);
    }
    Some(Field {
        title: format!("Probability of {}", field.title),
        notation: Notation::Probability,
        range: [0.0, 1.0],
        neutral: Some(0.5),
        ..field
    })
}

/// The size that 99% of values are within. A few patches can hold nearly all the attention, and
/// would leave every other without colour.
fn usual_reach(values: &[f32]) -> f32 {
    // Sizes are ordered as their bits are.
    let mut sizes = Vec::from_iter(values.iter().map(|value| value.abs().to_bits()));
    let (_, &mut usual, larger) = sizes.select_nth_unstable(values.len() * 99 / 100);
    f32::from_bits(if usual > 0 { usual } else { larger.iter().copied().max().unwrap_or(0) })
}
