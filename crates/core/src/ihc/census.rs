//! What each cell is called, and how many there are of each kind.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::gates::automatic_size_gate;
use super::{Area, Cell, Cells, Gates, HotSpot, MarkerGate, Resolution};
use crate::geometry::Vec2;
use crate::words;

/// What a cell is taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Call {
    /// Stained for the marker.
    Positive,
    /// Not stained for it.
    Negative,
    /// It is not counted.
    Ignored,
}

/// The user's word on whichever cell covers a point. So it holds through a change of thresholds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// Where they pointed.
    pub point: Vec2,
    /// What they said.
    pub call: Call,
}

/// Cells, and what each is called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Census {
    /// All that were found.
    pub cells: Arc<Cells>,
    /// For each: what the gates make of it, and what the user does.
    calls: Vec<(Call, Option<Call>)>,
    /// The gates, as they came out.
    least: u32,
    most: Option<u32>,
    marker: Option<u8>,
}

/// Some cells, under DeepLIIF's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Count {
    /// Of both kinds.
    pub num_total: usize,
    /// The positive ones.
    pub num_pos: usize,
    /// The negative ones.
    pub num_neg: usize,
    /// To one decimal, and 0 if there are no cells.
    pub percent_pos: f64,
}

/// DeepLIIF's scoring JSON.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scoring {
    /// All the cells.
    #[serde(flatten)]
    pub count: Count,
    /// See [`Cells::threshold`].
    pub seg_thresh: u16,
    /// See [`Gates::least`].
    pub size_thresh: u32,
    /// See [`Gates::most`].
    pub size_thresh_upper: Option<u32>,
    /// See [`Gates::marker`].
    pub marker_thresh: Option<u8>,
    /// What made the mask, if no model did. This and the rest are not DeepLIIF's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<&'static str>,
    /// What was analysed, if that is only a part of the picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<Area>,
    /// The number of cells whose call is the user's, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub num_corrected: Option<usize>,
    /// The cells in a region that the user has drawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Count>,
    /// If one was looked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hot_spot: Option<HotSpot>,
}

impl Count {
    /// That of so many cells.
    pub fn new(num_pos: usize, num_neg: usize) -> Self {
        let num_total = num_pos + num_neg;
        // Python rounds the decimal expansion, as this does.
        let percent = format!("{:.1}", num_pos as f64 / num_total.max(1) as f64 * 100.0);
        Self { num_total, num_pos, num_neg, percent_pos: percent.parse().unwrap_or_default() }
    }

    /// `7.0%`, unless there are no cells.
    pub fn percent(self) -> String {
        if self.num_total == 0 { "–".to_owned() } else { format!("{:.1}%", self.percent_pos) }
    }

    /// `8 of 114 cells`.
    pub fn fraction(self) -> String {
        format!(
            "{} of {}",
            words::grouped(self.num_pos as u64),
            words::counted(self.num_total, "cell", "cells")
        )
    }
}

impl Census {
    /// Puts cells through some gates. Without a marker, its gate does nothing.
    pub fn new(
        cells: Arc<Cells>,
        Gates { least, most, marker }: Gates,
        resolution: Resolution,
    ) -> Self {
        let least = least.unwrap_or_else(|| automatic_size_gate(&cells.all, resolution));
        let marker = marker.zip(cells.automatic_marker).map(|(gate, automatic)| match gate {
            MarkerGate::Automatic => automatic,
            MarkerGate::At(level) => level,
        });
        let call = |cell: &Cell| {
            if cell.size <= least || most.is_some_and(|most| cell.size >= most) {
                Call::Ignored
            } else if cell.is_positive || marker.is_some_and(|level| cell.marker > level) {
                Call::Positive
            } else {
                Call::Negative
            }
        };
        Self {
            calls: cells.all.iter().map(|cell| (call(cell), None)).collect(),
            cells,
            least,
            most,
            marker,
        }
    }

    /// With the user's word over the gates'. Of two on one cell, the later holds.
    #[must_use]
    pub fn corrected(mut self, corrections: &[Correction]) -> Self {
        for &Correction { point, call } in corrections {
            if let Some(cell) = self.cells.at(point) {
                self.calls[cell].1 = Some(call);
            }
        }
        self
    }

    /// Moves the cell at a point on to its next call. The third time, it is left to the gates again.
    pub fn correct(&self, corrections: &mut Vec<Correction>, point: Vec2) {
        let Some(cell) = self.cells.at(point) else { return };
        let (gated, said) = self.calls[cell];
        let call =
            match (gated, said.unwrap_or(gated)) {
                (Call::Negative, Call::Negative)
                | (Call::Positive | Call::Ignored, Call::Ignored) => Call::Positive,
                (Call::Negative, Call::Ignored)
                | (Call::Positive | Call::Ignored, Call::Positive) => Call::Negative,
                _ => Call::Ignored,
            };
        corrections.retain(|old| self.cells.at(old.point) != Some(cell));
        corrections.extend((call != gated).then_some(Correction { point, call }));
    }

    /// Each cell, its call, and whether that is the user's.
    pub fn each(&self) -> impl Iterator<Item = (&Cell, Call, bool)> + Clone {
        self.cells
            .all
            .iter()
            .zip(&self.calls)
            .map(|(cell, &(gated, said))| (cell, said.unwrap_or(gated), said.is_some()))
    }

    /// The cells whose centres are somewhere.
    pub fn count(&self, is_inside: impl Fn(Vec2) -> bool) -> Count {
        let of = |wanted| {
            self.each().filter(|&(cell, call, _)| call == wanted && is_inside(cell.centre)).count()
        };
        Count::new(of(Call::Positive), of(Call::Negative))
    }

    /// All of them, with the thresholds.
    pub fn scoring(&self) -> Scoring {
        let corrected = self.calls.iter().filter(|(_, said)| said.is_some()).count();
        Scoring {
            count: self.count(|_| true),
            seg_thresh: self.cells.threshold,
            size_thresh: self.least,
            size_thresh_upper: self.most,
            marker_thresh: self.marker,
            method: None,
            area: None,
            num_corrected: (corrected > 0).then_some(corrected),
            region: None,
            hot_spot: None,
        }
    }
}
