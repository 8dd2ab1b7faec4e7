//! What a classifier makes of a slide, square by square.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::extraction::Grid;
use milscope_core::file::{FileRef, Problem};
use milscope_core::geometry::{Transform, Vec2};
use milscope_core::layout::{Layout, Unit};
use milscope_core::look::Look;
use milscope_core::messages::Response;
use milscope_core::naming::stem;
use milscope_core::patches::{ClassifierInfo, MapReport, Report, Squares, Task};
use milscope_core::shading::Shading;
use milscope_render::{Layer, Order};
use web_sys::File;

use super::job::{Job, Tally};
use super::{Bench, Classification};
use crate::reactive::follow;

/// With more fine squares than this, a map starts coarse: a few minutes' work on two cores.
const MANY_SQUARES: usize = 50_000;

/// A layer, and the squares that it is about.
pub type Painted = Option<(Arc<Layer>, Arc<Layout>)>;

/// A slide as it is cut. Its file stays the same when it is opened again with a bag.
#[derive(PartialEq)]
pub struct Cut {
    file: File,
    name: String,
    pub grid: Grid,
    pub squares: Squares,
}

#[derive(Clone, Copy)]
pub struct Mapper {
    pub(super) bench: Bench,
    pub job: Job<Cut>,
    /// Unless the user has chosen, the slide's size decides.
    pub squares: RwSignal<Option<Squares>>,
    /// Likewise, the last.
    pub class: RwSignal<Option<usize>>,
    /// Why the slide on screen has no map.
    pub obstacle: RwSignal<Option<String>>,
    /// Has that slide's map started again.
    pub resume: Trigger,
    /// The slide whose map was last asked for, with its resolution, until that is given up.
    asked_for: StoredValue<Option<(FileRef, Option<f64>)>>,
}

impl Mapper {
    pub(super) fn new(bench: Bench) -> Self {
        let (squares, class, obstacle, resume, asked_for) = Default::default();
        Self { bench, job: Job::new(bench), squares, class, obstacle, resume, asked_for }
    }

    /// Stops the map of a `slide`, whether or not it has begun.
    fn give_up(self, slide: &FileRef) {
        if self.asked_for.write_value().take_if(|(own, _)| own == slide).is_some() {
            self.job.cancel();
        }
    }

    /// Makes or finishes the map of a slide, whose pixels are so many `microns` wide whatever it
    /// states. Gives the report unless that is cancelled.
    pub async fn make(
        self,
        slide: FileRef,
        microns: Option<f64>,
    ) -> Result<Option<Report>, Problem> {
        self.asked_for.set_value(Some((slide.clone(), microns)));
        let (workspace, classifier) = (self.bench.workspace, self.bench.classifier().await?);
        let cut = async |squares| {
            let mut tiling = classifier
                .info
                .subject
                .input
                .tiling(squares)
                .ok_or_else(|| classifier.file.problem(ClassifierInfo::NO_SCALE))?;
            tiling.slide_microns_per_px = microns;
            match workspace.try_order(&Order::Cut(slide.clone(), tiling), &slide).await? {
                Response::Tiled(grid) => {
                    Ok((tiling, grid.map_err(|cause| slide.problem(cause))?, squares))
                }
                _ => Err(slide.problem("This slide could not be cut into squares.")),
            }
        };
        let chosen = self.squares.get_untracked();
        let mut best = cut(chosen.unwrap_or(Squares::Coarse)).await?;
        let input = classifier.info.subject.input;
        if chosen.is_none()
            && best.1.corners.len() * input.size.pow(2) <= MANY_SQUARES * input.labelled.pow(2)
        {
            best = cut(Squares::Fine).await?;
        }

        let now = (
            self.asked_for.get_value(),
            self.squares.get_untracked(),
            untrack(|| self.bench.current()),
        );
        if now != (Some((slide.clone(), microns)), chosen, Some(classifier.clone())) {
            return Ok(None);
        }
        let ((tiling, grid, squares), weights) = (best, classifier.file.clone());
        let (count, name) = (grid.corners.len(), stem(&slide).to_owned());
        let task = |batch| Task::Map(weights.clone(), (slide.clone(), tiling), batch);
        let subject = Cut { file: workspace.file(&slide), name, grid, squares };
        let is_finished = self.job.run((subject, count), classifier, &slide, task).await?;
        Ok(untrack(|| self.report()).filter(|_| is_finished))
    }

    /// Once the map is whole.
    pub fn report(self) -> Option<Report> {
        let tally = self.job.tally.read();
        let tally @ Tally { subject: Cut { name, grid, .. }, classifier, engine, .. } =
            tally.as_ref()?;
        let squares = (0..tally.count())
            .map(|square| tally.of(square).map(<[_]>::to_vec))
            .collect::<Option<_>>()?;
        let (classes, slides) =
            (classifier.info.subject.classes.clone(), vec![MapReport::new(name, grid, squares)]);
        Some(Report { engine: *engine, classes, slides, ..Report::default() })
    }

    /// Reads the tally, if it is of a slide and of the classifier in use.
    pub fn with_tally<T>(
        self,
        slide: &FileRef,
        read: impl FnOnce(&Tally<Cut>) -> Option<T>,
    ) -> Option<T> {
        let (tally, file, current) =
            (self.job.tally.read(), self.bench.workspace.file(slide), self.bench.current()?);
        read(
            tally
                .as_ref()
                .filter(|own| own.subject.file == file && own.classifier.file == current.file)?,
        )
    }

    /// The class that the map is about.
    pub fn class_among(self, classes: usize) -> usize {
        self.class.get().filter(|&class| class < classes).unwrap_or(classes - 1)
    }

    fn paint(self, slide: &FileRef, placement: Transform) -> Painted {
        self.with_tally(slide, |tally| {
            let (info, grid) = (&tally.classifier.info, &tally.subject.grid);
            let class = self.class_among(info.subject.classes.len());
            let of = |(square, corner): (usize, &[u32; 2])| {
                Some((placement.point(Vec2::from(corner.map(f64::from))), tally.of(square)?[class]))
            };
            let (corners, values): (Vec<_>, Vec<_>) =
                grid.corners.iter().enumerate().filter_map(of).unzip();
            (!corners.is_empty()).then(|| {
                let layout =
                    Layout::new(corners, Unit::Pixel, Some(placement.scale * f64::from(grid.side)));
                (
                    Arc::new(Layer::new(
                        &Shading::Field(info.field(class, values)),
                        Look::default(),
                    )),
                    Arc::new(layout),
                )
            })
        })
    }
}

impl Classification {
    /// The map of a slide, which is made while it is wanted and the current component lives. `place`
    /// gives the slide's resolution, unless its own is to be used, and where it lies.
    pub fn follow_slide(
        self,
        slide: FileRef,
        place: impl Fn() -> Option<(Option<f64>, Transform)> + Send + Sync + 'static,
    ) -> Signal<Painted> {
        let (mapper, slide, place) =
            (self.mapper, StoredValue::new(slide), Memo::new(move |_| place()));
        let (is_wanted, painted) = (mapper.bench.workspace.is_map_wanted, RwSignal::new(None));
        let microns =
            Memo::new(move |_| place.get().filter(|_| is_wanted.get()).map(|(microns, _)| microns));
        Effect::watch(
            move || {
                (
                    microns.get(),
                    mapper.squares.track(),
                    mapper.bench.own.track(),
                    mapper.resume.track(),
                )
            },
            move |&(microns, ..), _, _| {
                mapper.obstacle.set(None);
                let (Some(microns), slide) = (microns, slide.get_value()) else {
                    return mapper.give_up(&slide.read_value());
                };
                leptos::task::spawn_local(async move {
                    if let Err(problem) = mapper.make(slide, microns).await {
                        mapper.obstacle.set(Some(problem.message));
                    }
                });
            },
            true,
        );
        follow(
            move || {
                (
                    place.get(),
                    mapper.job.tally.track(),
                    mapper.class.track(),
                    mapper.bench.own.track(),
                )
            },
            async move |(place, ..)| {
                painted.set(
                    place.and_then(|(_, own)| untrack(|| mapper.paint(&slide.read_value(), own))),
                );
            },
        );
        let own = slide.get_value();
        on_cleanup(move || mapper.give_up(&own));
        painted.into()
    }
}
