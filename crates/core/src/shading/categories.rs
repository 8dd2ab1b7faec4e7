//! Layers that sort patches into kinds: the ground truth, and the errors against it.

use crate::colour::{self, Rgb};
use crate::prediction::Prediction;
use crate::truth::Truth;
use crate::words;

/// A kind for each patch.
#[derive(Clone, Debug, PartialEq)]
pub struct Categories {
    /// What is shown.
    pub title: String,
    /// For each patch, an index into `kinds`. Where patches overlap, the highest is seen.
    pub members: Vec<u8>,
    /// Each kind's colour and meaning.
    pub kinds: Vec<(Rgb, String)>,
    /// What must be kept in mind to read it rightly.
    pub caveat: Option<String>,
}

pub(super) fn truth(truth: &Truth) -> Categories {
    let labelled = (0..=highest(truth)).map(|label| (colour::label(label.into()), Some(label)));
    let kinds = [(colour::UNLABELLED, None)].into_iter().chain(labelled);
    Categories {
        title: "Ground truth".to_owned(),
        members: truth.labels.iter().map(|label| label.map_or(0, |label| label + 1)).collect(),
        kinds: kinds.map(|(colour, label)| (colour, truth.title(label))).collect(),
        caveat: (truth.annotated.as_ref())
            .map(|_| "A patch takes the annotation that covers more than half of it.".to_owned()),
    }
}

pub(super) fn errors(prediction: &Prediction) -> Option<Categories> {
    let (truth, figures) = (prediction.truth.as_ref()?, prediction.patch_figures()?);
    let (meanings, is_binary) = (meanings(prediction), figures.len() == 2);
    let kind = |(patch, label): (usize, &Option<u8>)| {
        let called =
            (0..figures.len()).max_by(|&a, &b| figures[a][patch].total_cmp(&figures[b][patch]));
        let actual = label.and_then(|label| meanings[usize::from(label)]);
        actual.zip(called).map_or(0, |(actual, called)| {
            1 + 2 * u8::from(actual != called) + u8::from(is_binary && called == 1)
        })
    };

    let [first, second] = [0, 1].map(|class| format!(" called {}", prediction.target_title(class)));
    let called = if is_binary { [first, second] } else { [" called".to_owned(), String::new()] };
    let names = ["Rightly", "Wrongly"]
        .into_iter()
        .flat_map(|how| called.clone().map(|what| how.to_owned() + &what));
    let pairs = (0..).zip(&meanings).filter_map(|(label, &class)| {
        Some(format!("{} as {}", truth.title(Some(label)), prediction.target_title(class?)))
    });
    let unknown = (colour::UNLABELLED, "Not compared".to_owned());
    Some(Categories {
        title: "Errors of each patch's own prediction".to_owned(),
        members: truth.labels.iter().enumerate().map(kind).collect(),
        kinds: [unknown].into_iter().chain(colour::OUTCOMES.into_iter().zip(names)).collect(),
        caveat: Some(format!("Taking {}.", words::first_few(pairs))),
    })
}

/// The class of the model that each label from 0 stands for.
pub(super) fn meanings(prediction: &Prediction) -> Vec<Option<usize>> {
    let (Some(truth), Some(model), Some(_)) =
        (&prediction.truth, prediction.model(), prediction.top_class())
    else {
        return Vec::new();
    };
    (0..=highest(truth)).map(|label| truth.class(label, &model.classes)).collect()
}

fn highest(truth: &Truth) -> u8 {
    truth.labels.iter().flatten().copied().max().unwrap_or(0)
}
