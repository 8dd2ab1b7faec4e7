//! The workers that encode or classify patches, each taking the next batch when it is free.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use futures::future::try_join_all;
use js_sys::Map;
use milscope_core::extraction::{Assignment, Task};
use milscope_core::file::{FileRef, Problem};
use milscope_core::messages::{Message, Response};
use web_sys::File;

use super::adapter;
use super::crew::cores;
use super::post::Post;
use super::program::Program;
use crate::workspace::{Workspace, blaming, crashed};

/// What all the workers together may hold, in bytes. Each has its own copy of the weights.
const MEMORY: f64 = 3e9;
/// What one needs besides them.
const OVERHEAD: f64 = 3e8;

pub struct Encoders {
    workspace: Workspace,
    cpu: Rc<Program>,
    gpu: Rc<Program>,
    /// For short tasks.
    desk: Post,
}

/// Some workers, which are stopped when this is dropped.
pub struct Shift<'a> {
    encoders: &'a Encoders,
    /// What a crash is blamed on.
    subject: &'a FileRef,
    /// Those that have finished without failing.
    posts: RefCell<Vec<Post>>,
}

impl Encoders {
    /// No worker is fetched until it is needed.
    pub fn new(workspace: Workspace) -> Self {
        let cpu = Rc::new(Program::for_cpu("worker-extract", "worker-extract-relaxed"));
        Self {
            workspace,
            desk: Post::new(Rc::clone(&cpu)),
            cpu,
            gpu: Rc::new(Program::new("worker-extract-gpu")),
        }
    }

    /// Has a worker of its own do a short task. Whatever goes wrong with that is blamed on `file`.
    pub async fn ask(&self, task: &Task, file: &FileRef) -> Result<Response, Problem> {
        blaming(file, self.call(&self.desk, task, None).await)
    }

    pub fn shift<'a>(&'a self, subject: &'a FileRef) -> Shift<'a> {
        Shift { encoders: self, subject, posts: RefCell::default() }
    }

    /// The error is the cause of a crash.
    async fn call(
        &self,
        post: &Post,
        task: &Task,
        made: Option<(&FileRef, &File)>,
    ) -> Result<Response, String> {
        let files = Map::new();
        for file in task.files() {
            let own = made.filter(|(own, _)| *own == file).map(|(_, made)| made.clone());
            files.set(&file.id.into(), &own.unwrap_or_else(|| self.workspace.file(file)));
        }
        post.call(task, &files, &drop).await
    }
}

impl Shift<'_> {
    /// Has the `task` of each of some `batches` done, by a network of so many `parameters`.
    /// A GPU is one worker among the others, so that it can only make them faster.
    pub async fn share(
        &self,
        mut batches: Vec<Range<usize>>,
        parameters: usize,
        task: impl Fn(Range<usize>) -> Task,
        finished: impl Fn(Range<usize>, Task, Response),
    ) -> Result<(), Problem> {
        batches.reverse();
        let (waiting, failure) = (RefCell::new(batches), RefCell::new(String::new()));
        let next = || waiting.borrow_mut().pop();
        let work = async |program: &Rc<Program>| {
            let post = Post::new(Rc::clone(program));
            while let Some(batch) = next() {
                let task = task(batch.clone());
                match self.encoders.call(&post, &task, None).await {
                    Ok(Response::Refused(problem)) => return Err(problem),
                    Ok(response) => finished(batch, task, response),
                    Err(cause) => {
                        waiting.borrow_mut().push(batch);
                        failure.replace(cause);
                        return Ok(());
                    }
                }
            }
            if Rc::ptr_eq(program, &self.encoders.cpu) {
                self.posts.borrow_mut().push(post);
            }
            Ok(())
        };

        let Encoders { cpu, gpu, .. } = self.encoders;
        let room = (MEMORY / (4.0 * parameters as f64 + OVERHEAD)) as usize;
        let on_cpu = || std::iter::repeat_n(cpu, cores().min(room).max(1));
        let first: Vec<_> = match crate::address::query("engine").pop().as_deref() {
            Some("webgpu") if adapter::probe(true).await.is_ok() => vec![gpu],
            None if adapter::probe(false).await.is_ok() => on_cpu().skip(1).chain([gpu]).collect(),
            _ => on_cpu().collect(),
        };
        // The second round takes what any that failed have left.
        for programs in [first, on_cpu().collect()] {
            self.posts.take();
            try_join_all(programs.into_iter().map(&work)).await?;
            if waiting.borrow().is_empty() {
                return Ok(());
            }
        }
        Err(crashed(self.subject, &failure.take()))
    }

    /// The bag's file, given all the features.
    pub async fn pack(self, assignment: Assignment, features: &File) -> Result<Response, Problem> {
        let post =
            self.posts.take().pop().unwrap_or_else(|| Post::new(Rc::clone(&self.encoders.cpu)));
        let file = FileRef::new(u32::MAX as usize, &self.subject.path);
        let task = Task::Pack(assignment, file.clone());
        blaming(&file, self.encoders.call(&post, &task, Some((&file, features))).await)
    }
}
