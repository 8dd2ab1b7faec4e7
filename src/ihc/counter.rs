//! From the mask to the counts, which follow every threshold and every correction.

use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::geometry::{Rect, Vec2};
use milscope_core::ihc::{
    Cells, Census, Count, Gates, HotSpot, Kind, Purpose, Raster, Scoring, Search, deconvolution,
};
use milscope_core::shape::Polygon;

use super::{Runner, Sample};
use crate::clock::share_frame;
use crate::reactive::{follow, shared};
use crate::workers::Turns;

/// About a millisecond's work.
const PIXELS_AT_ONCE: u32 = 150_000;

#[derive(Clone, Copy)]
pub struct Counter {
    sample: RwSignal<Option<Sample>>,
    runner: Runner,
    /// The name of the mask that is counted, where there are several.
    pub chosen: RwSignal<Option<String>>,
    pub threshold: RwSignal<u16>,
    pub gates: RwSignal<Gates>,
    /// That of the hot spot in µm, if one is wanted.
    pub diameter: RwSignal<Option<f64>>,
    mask: Memo<Option<Arc<Raster>>>,
    /// With the mask that they are from.
    found: RwSignal<Option<(Arc<Raster>, Arc<Cells>)>>,
    pub census: Memo<Option<Arc<Census>>>,
    pub hot_spot: Memo<Option<HotSpot>>,
    pub in_region: Memo<Option<Count>>,
    turns: StoredValue<Rc<Turns>, LocalStorage>,
}

impl Counter {
    pub(super) fn new(sample: RwSignal<Option<Sample>>, runner: Runner) -> Self {
        let (chosen, gates, diameter) =
            (RwSignal::new(None), RwSignal::new(Gates::default()), RwSignal::new(None::<f64>));
        let (threshold, found) = (
            RwSignal::new(Gates::USUAL_THRESHOLD),
            RwSignal::new(None::<(Arc<Raster>, Arc<Cells>)>),
        );
        let mask = shared(move || {
            let name = mask_name(runner, chosen)?;
            runner.picture(|own| own.name == name)
        });
        let cells = shared(move || {
            Some(found.get().zip(mask.get()).filter(|((then, _), now)| Arc::ptr_eq(then, now))?.0.1)
        });
        // DeepLIIFExt's own rule is kept, so that its counts are DeepLIIF's.
        let resolution = Memo::new(move |_| {
            let job = runner.finished()?;
            if job.is_of(Kind::Ext) {
                Some(job.resolution())
            } else {
                sample.get()?.resolution.get()
            }
        });
        let census = shared(move || {
            let gated = Census::new(cells.get()?, gates.get(), resolution.get()?);
            Some(Arc::new(gated.corrected(&sample.get()?.corrections.read())))
        });
        let hot_spot = Memo::new(move |_| {
            let radius = diameter.get()? / 2.0 / sample.get()?.microns_per_px()?;
            HotSpot::find(&*census.get()?, radius)
        });
        let in_region = Memo::new(move |_| {
            let ring = sample.get()?.region.get();
            let (bounds, region) =
                (Rect::around(ring.iter().copied())?, Polygon { rings: vec![ring] });
            Some(census.get()?.count(|centre| bounds.contains(centre) && region.contains(centre)))
        });
        let counter = Self {
            sample,
            runner,
            chosen,
            threshold,
            gates,
            diameter,
            mask,
            found,
            census,
            hot_spot,
            in_region,
            turns: StoredValue::new_local(Rc::default()),
        };
        follow(move || (mask.track(), threshold.track()), async move |_| counter.settle().await);
        counter
    }

    /// Finds the cells of the mask, unless that has been done with this threshold.
    pub async fn settle(self) {
        let _turn = self.turns.get_value().take().await;
        let Some(mask) = self.mask.get_untracked() else { return self.found.set(None) };
        let (threshold, marker) = (
            self.threshold.get_untracked(),
            untrack(|| self.runner.picture(|own| own.purpose == Purpose::Marker)),
        );
        if self
            .found
            .read_untracked()
            .as_ref()
            .is_some_and(|(then, cells)| Arc::ptr_eq(then, &mask) && cells.threshold == threshold)
        {
            return;
        }
        let mut search = Search::new(&mask, marker.as_deref(), threshold);
        while search.advance(PIXELS_AT_ONCE) {
            share_frame().await;
        }
        let cells = Arc::new(search.finish());
        if self.mask.get_untracked().is_some_and(|now| Arc::ptr_eq(&now, &mask)) {
            self.found.set(Some((mask, cells)));
        }
    }

    /// That of the mask that is counted.
    pub fn mask_name(self) -> Option<String> {
        mask_name(self.runner, self.chosen)
    }

    /// Goes back to DeepLIIF's defaults.
    pub fn reset(self) {
        self.threshold.set(Gates::USUAL_THRESHOLD);
        self.gates.set(Gates::default());
    }

    /// All that is known of the picture on screen.
    pub fn scoring(self) -> Option<Scoring> {
        let job = self.runner.finished()?;
        Some(Scoring {
            method: job.model.is_none().then_some(deconvolution::NAME),
            area: self.sample.get()?.part.get().map(|_| job.area),
            region: self.in_region.get(),
            hot_spot: self.hot_spot.get(),
            ..self.census.get()?.scoring()
        })
    }

    /// Moves the cell at a point on to its next call.
    pub fn correct(self, point: Vec2) {
        if let Some((sample, census)) = self.sample.get_untracked().zip(self.census.get_untracked())
        {
            census.correct(&mut sample.corrections.write(), point);
        }
    }
}

fn mask_name(runner: Runner, chosen: RwSignal<Option<String>>) -> Option<String> {
    let job = runner.finished()?;
    let names = job.outputs.iter().filter(|own| own.purpose == Purpose::Mask).map(|own| &own.name);
    names.min_by_key(|&name| chosen.read().as_ref() != Some(name)).cloned()
}
