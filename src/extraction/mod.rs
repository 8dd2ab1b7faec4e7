//! From a slide to a bag in the page. All of this, and [classification](crate::classification), is split
//! off the page's code.

mod encoder;
mod kept;
mod pace;
mod panel;
mod run;
mod stage;

use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use milscope_core::catalog::Recognised;
use milscope_core::encoder::same;
use milscope_core::extraction::{Assignment, Grid, Tiling, TilingError};
use milscope_core::file::{Entry, FileRef, Problem, Role};
use milscope_core::messages::Response;
use milscope_core::patches::BUILT_IN;
use milscope_core::settings::Choices;
use milscope_render::Order;
use wasm_bindgen::JsValue;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use self::encoder::Encoder;
pub use self::pace::Pace;
use self::panel::Panel;
use self::run::Runner;
use self::stage::Stage;
use crate::classification::Classification;
use crate::inspection::View;
use crate::intake::Intake;
use crate::reactive::follow;
use crate::workers::Encoders;
use crate::workspace::{Extracts, Screen, Taken, Workspace};

/// Features that the page holds of one slide. Putting their file together takes several times as much.
const MOST_FEATURES: usize = 64_000_000;

/// Makes the part, whose state lives as long as `owner`.
#[wasm_split(extraction, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "fetching its code can fail")]
pub fn start(workspace: Workspace, owner: Owner) -> Result<Arc<dyn Extracts>, SplitLoaderError> {
    Ok(owner.with(|| Arc::new(Extraction::new(workspace))))
}

/// How a slide comes out when it is cut.
#[derive(Clone)]
struct Cut {
    slide: FileRef,
    tiling: Tiling,
    grid: Result<Arc<Grid>, TilingError>,
}

#[derive(Clone, Copy)]
struct Extraction {
    workspace: Workspace,
    /// With no slide's own resolution.
    tiling: RwSignal<Tiling>,
    /// The resolutions that the user has given, by the ids of their slides.
    resolutions: RwSignal<Vec<(usize, f64)>>,
    cut: RwSignal<Option<Cut>>,
    encoder: Encoder,
    runner: Runner,
    classification: Classification,
}

impl Extraction {
    fn new(workspace: Workspace) -> Self {
        let (tiling, resolutions, cut): (RwSignal<Tiling>, _, _) = Default::default();
        let workers = StoredValue::new_local(Rc::new(Encoders::new(workspace)));
        let encoder = Encoder::new(workspace, workers, tiling);
        let this = Self {
            workspace,
            tiling,
            resolutions,
            cut,
            encoder,
            runner: Runner::new(workspace, workers),
            classification: Classification::new(workspace, workers),
        };
        follow(
            move || workspace.image.get().map(|slide| (this.tiling_of(&slide), slide)),
            async move |wanted| {
                if let Some((_, slide)) = wanted {
                    this.cut_up(slide).await.unwrap_or_else(|problem| workspace.note(problem));
                }
            },
        );
        this
    }

    fn tiling_of(self, slide: &FileRef) -> Tiling {
        let given = self.resolutions.read().iter().find(|(id, _)| *id == slide.id).map(|own| own.1);
        Tiling { slide_microns_per_px: given, ..self.tiling.get() }
    }

    async fn use_built_in_encoder(self) -> Result<(), Problem> {
        let file = self.classification.built_in().await?.file;
        self.encoder.take_in(vec![Entry { file, role: Role::Encoder }], Choices::new()).await
    }

    async fn cut_up(self, slide: FileRef) -> Result<(), Problem> {
        let tiling = untrack(|| self.tiling_of(&slide));
        let grid = self.workspace.try_order(&Order::Cut(slide.clone(), tiling), &slide).await?;
        if let Response::Tiled(grid) = grid {
            self.cut.set(Some(Cut { slide, tiling, grid: grid.map(Arc::new) }));
        }
        Ok(())
    }

    /// That of the slide on screen, unless it is out of date.
    fn current_cut(self) -> Option<Cut> {
        let slide = self.workspace.image.get()?;
        self.cut.get().filter(|cut| cut.slide == slide && cut.tiling == self.tiling_of(&slide))
    }

    /// What would be done on starting now, and why it cannot be if the reason is its size.
    fn plan(self) -> Option<(Assignment, Arc<Grid>, Result<(), String>)> {
        let (Cut { slide, tiling, grid }, (encoder, info)) =
            (self.current_cut()?, self.encoder.ready()?);
        let grid = grid.ok()?;
        let fits = grid.corners.len().saturating_mul(info.features) <= MOST_FEATURES;
        let remedy = || {
            format!(
                "This bag would be too large for the page; choose larger patches, or run {}",
                encoder::command(Some(&slide), &encoder)
            )
        };
        let fits = fits.then_some(()).ok_or_else(remedy);
        Some((Assignment { slide, tiling, encoder }, grid, fits))
    }

    /// Starts or resumes, and gives the files to open unless that is cancelled.
    async fn extract(self) -> Result<Option<Intake>, Problem> {
        self.encoder.settle().await;
        let Some(((assignment, grid, fits), (_, info))) =
            untrack(|| self.plan().zip(self.encoder.ready()))
        else {
            return Ok(None);
        };
        fits.map_err(|cause| assignment.slide.problem(cause))?;
        let encoder = self.encoder;
        let model =
            move || untrack(|| self.workspace.model.get().filter(|_| encoder.misfit().is_none()));
        self.runner.run(assignment, grid, info.parameters, move || Some(model()?.source)).await
    }

    fn extract_in_background(self) {
        let workspace = self.workspace;
        workspace.notices.set(Vec::new());
        leptos::task::spawn_local(async move {
            match self.extract().await {
                Ok(Some(files)) => drop(workspace.open(files, |_| ()).await),
                Ok(None) => {}
                Err(problem) => workspace.note(problem),
            }
        });
    }
}

impl Extracts for Extraction {
    fn view(&self) -> AnyView {
        let (extraction, workspace) = (*self, self.workspace);
        let slide = Memo::new(move |_| {
            workspace.image.get().filter(|_| workspace.place.read().view == Screen::Slide)
        });
        (move || {
            let (slide, pyramid) = (slide.get()?, RwSignal::default());
            Some(view! { <Stage extraction slide=slide.clone() pyramid /> <Panel extraction slide pyramid /> })
        }).into_any()
    }

    fn gallery(&self) -> AnyView {
        self.classification.gallery_screen()
    }

    fn pane(&self, view: View) -> AnyView {
        self.classification.pane(view)
    }

    fn take_patches<'a>(&'a self, recognised: &'a mut Recognised) -> LocalBoxFuture<'a, Taken> {
        self.classification.take_in(recognised).boxed_local()
    }

    fn classify(
        &self,
        taken: Taken,
        slide: Option<FileRef>,
    ) -> LocalBoxFuture<'_, Result<Option<JsValue>, Problem>> {
        let slide =
            slide.map(|slide| (untrack(|| self.tiling_of(&slide)).slide_microns_per_px, slide));
        self.classification.answer_drop(taken, slide).boxed_local()
    }

    fn take_in(
        &self,
        files: Vec<Entry>,
        choices: Choices,
    ) -> LocalBoxFuture<'_, Result<(), Problem>> {
        self.encoder.take_in(files, choices).boxed_local()
    }

    fn extract_if_ready(
        &self,
        slide: FileRef,
    ) -> LocalBoxFuture<'_, Result<Option<Intake>, Problem>> {
        let is_ready = || {
            self.encoder.ready().is_some()
                && self.workspace.model.read().is_some()
                && !self.runner.is_running()
        };
        let start = async move {
            let wanted = self.workspace.model.get_untracked().and_then(|model| model.info.encoder);
            if wanted.is_some_and(|name| same(&name, BUILT_IN))
                && self.encoder.current.read_untracked().is_none()
            {
                self.use_built_in_encoder().await?;
            }
            if !untrack(is_ready) {
                return Ok(None);
            } else if let Some(misfit) = untrack(|| self.encoder.misfit()) {
                return Err(slide.problem(misfit));
            }
            self.cut_up(slide.clone()).await?;
            match untrack(|| self.current_cut()).filter(|cut| cut.slide == slide) {
                Some(Cut { grid: Err(cause), .. }) => Err(slide.problem(cause)),
                Some(_) => self.extract().await,
                None => Ok(None),
            }
        };
        start.boxed_local()
    }
}
