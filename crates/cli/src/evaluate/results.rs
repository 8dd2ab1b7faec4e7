//! What `milscope evaluate` prints and writes. Scripts depend on the names in the JSON and the CSV.

use std::io::{self, Write};
use std::path::Path;

use milscope_core::metrics::{Metric, Outcome, Scorecard};
use milscope_core::words;
use milscope_export::tables::as_text;
use milscope_render::chart;
use serde::Serialize;

use crate::atomic;
use crate::terminal::{self, printable};

/// The outcome of an evaluation.
#[derive(Serialize)]
pub struct Results {
    pub split: &'static str,
    pub classes: Vec<String>,
    #[serde(flatten)]
    pub scorecard: Scorecard,
    /// If any slide has patches of both kinds.
    pub attention: Option<AttentionResult>,
    pub models: Vec<ModelResult>,
    pub slides: Vec<SlideResult>,
}

/// How well attention ranks positive patches above negative ones.
#[derive(Serialize)]
pub struct AttentionResult {
    /// The mean over slides.
    pub auc: f64,
    pub slides: usize,
}

/// How one model does by itself.
#[derive(Serialize)]
pub struct ModelResult {
    pub path: String,
    pub auc: Option<f64>,
}

/// How one slide fared.
#[derive(Serialize)]
pub struct SlideResult {
    name: String,
    pub patient: String,
    label: String,
    predicted: String,
    probabilities: Vec<f32>,
    loss: f64,
    pub attention_auc: Option<f64>,
    #[serde(skip)]
    pub outcome: Outcome,
}

impl SlideResult {
    pub fn new(
        name: &str,
        patient: &str,
        outcome: Outcome,
        classes: &[String],
        attention_auc: Option<f64>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            patient: patient.to_owned(),
            label: classes[outcome.truth].clone(),
            predicted: classes[outcome.predicted()].clone(),
            probabilities: outcome.probabilities.clone(),
            loss: outcome.loss(),
            attention_auc,
            outcome,
        }
    }
}

impl Results {
    /// A line for each slide, as ABMIL-CAMELYON16 prints it, and then the figures.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let Self { split, classes, scorecard, attention, models, slides } = self;
        for SlideResult { name, outcome, loss, .. } in slides {
            let (truth, predicted) = (outcome.truth, outcome.predicted());
            let error = f64::from(truth != predicted);
            writeln!(
                out,
                "Bag GT: {truth} Bag Pre: {predicted} Loss: {loss:.4} Test Error: {error:.4}  {}",
                printable(name)
            )?;
        }

        let patients = words::counted(scorecard.patients, "patient", "patients");
        let kind = if let [_, positive] = &classes[..] {
            format!("{positive} is the positive class")
        } else {
            "figures are means over classes".to_owned()
        };
        let count =
            words::counted(slides.len(), &format!("{split} slide"), &format!("{split} slides"));
        writeln!(out, "\n{count} of {patients}; {}\n", printable(&kind))?;
        let figure = |value: Option<f64>| {
            value.map_or_else(|| "undefined".to_owned(), |value| format!("{value:.3}"))
        };
        let rows = Metric::ALL.into_iter().map(|metric| {
            let interval = scorecard
                .intervals
                .get(&metric)
                .map(|[low, high]| format!("{low:.3} to {high:.3}"));
            vec![
                metric.title().to_owned(),
                figure(scorecard.figures[&metric]),
                interval.unwrap_or_default(),
            ]
        });
        writeln!(
            out,
            "{}\n",
            terminal::table(
                ["Metric", "Value", "95% interval"].map(String::from),
                rows,
                |column| column > 0
            )
        )?;

        let header = [String::new()]
            .into_iter()
            .chain(classes.iter().map(|class| format!("Predicted {class}")));
        let rows = classes.iter().zip(&scorecard.confusion_matrix.0).map(|(class, counts)| {
            [format!("Labelled {class}")]
                .into_iter()
                .chain(counts.iter().map(ToString::to_string))
                .collect()
        });
        writeln!(out, "{}\n", terminal::table(header, rows, |column| column > 0))?;

        if let Some(AttentionResult { auc, slides }) = attention {
            writeln!(
                out,
                "Attention against patch labels: AUC {auc:.3}, the mean of {}",
                words::counted(*slides, "slide", "slides")
            )?;
        }
        for ModelResult { path, auc } in models {
            let alone = if models.len() > 1 {
                format!(", AUC {} by itself", figure(*auc))
            } else {
                String::new()
            };
            writeln!(out, "Model: {}{alone}", printable(path))?;
        }
        Ok(())
    }

    /// Writes the results as JSON, a table of the slides, and two plots.
    pub fn save(&self, folder: &Path) -> anyhow::Result<()> {
        let outcomes: Vec<_> = self.slides.iter().map(|slide| &slide.outcome).collect();
        let files = [
            ("metrics.json", serde_json::to_vec_pretty(self)?),
            ("slides.csv", self.table()?),
            ("roc.svg", chart::roc(&outcomes, &self.classes).into_bytes()),
            ("calibration.svg", chart::reliability(&outcomes, &self.classes).into_bytes()),
        ];
        files.iter().try_for_each(|(name, bytes)| atomic::write(&folder.join(name), bytes, true))
    }

    /// The truth is not headed `label`, or a copy within a dataset would be taken for its labels.
    fn table(&self) -> anyhow::Result<Vec<u8>> {
        let mut table = csv::Writer::from_writer(Vec::new());
        let probabilities = self.classes.iter().map(|class| format!("p_{class}"));
        let header = ["slide_id", "case_id", "truth", "predicted", "loss", "attention_auc"]
            .map(String::from);
        table.write_record(header.into_iter().chain(probabilities))?;
        for SlideResult {
            name,
            patient,
            label,
            predicted,
            probabilities,
            loss,
            attention_auc,
            ..
        } in &self.slides
        {
            table.serialize((
                [name, patient, label, predicted].map(|cell| as_text(cell)),
                loss,
                attention_auc,
                probabilities,
            ))?;
        }
        Ok(table.into_inner()?)
    }
}
