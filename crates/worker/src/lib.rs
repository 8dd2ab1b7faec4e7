//! The web workers behind the page. They only carry [messages](milscope_core::messages) to and
//! from the engine and the exporters.

mod files;
#[cfg(feature = "gpu")]
mod gpu;
mod last;
mod orders;
mod port;
mod server;
mod sorting;
mod staining;
mod streamed;
mod tasks;

use futures::StreamExt;
use milscope_core::messages::Response;
use milscope_engine::{Engine, Failure};
use serde::de::DeserializeOwned;

use self::files::BrowserFiles;

#[cfg(feature = "gpu")]
pub use self::gpu::start as start_gpu;
use self::port::report_failure;
use self::server::Server;

/// Starts an engine, then answers [requests](milscope_core::messages::Request) for as long as the
/// worker lives.
pub fn serve(engine: impl Future<Output = Result<Engine, Failure>> + 'static) {
    serve_with(engine, Server::new, async |server, request, files| {
        server.answer(request, &files).await
    });
}

/// Likewise, with [commands](milscope_core::training::live::Command) to train.
#[cfg(feature = "train")]
pub fn serve_commands(engine: impl Future<Output = Result<Engine, Failure>> + 'static) {
    serve_with(
        engine,
        milscope_engine::train::live::Studio::new,
        async |studio, command, files| {
            let progress = |progress| port::send(&Response::Progress(progress));
            studio.answer(command, files, progress).await.map(Response::Trained)
        },
    );
}

/// Likewise, with the [tasks](milscope_core::extraction::Task) of an extraction.
pub fn serve_tasks(engine: impl Future<Output = Result<Engine, Failure>> + 'static) {
    serve_with(engine, tasks::Bench::new, async |bench, task, files| {
        bench.answer(task, &files).await
    });
}

fn serve_with<S: 'static, R: DeserializeOwned + 'static>(
    engine: impl Future<Output = Result<Engine, Failure>> + 'static,
    server: fn(Engine) -> S,
    answer: impl AsyncFn(&mut S, R, BrowserFiles) -> Result<Response, Failure> + 'static,
) {
    run(async move {
        let mut server = match engine.await {
            Ok(engine) => server(engine),
            Err(failure) => return report_failure(&failure.to_string()),
        };
        let mut requests = port::open();
        while let Some((request, files)) = requests.next().await {
            port::send(&match answer(&mut server, request, files).await {
                Ok(response) => response,
                Err(Failure::Input(problem)) => Response::Refused(problem),
                Err(Failure::Device(cause)) => Response::Failed(cause),
            });
        }
    });
}

/// Fulfils [orders](milscope_render::Order) for as long as the worker lives.
pub fn serve_orders() {
    run(async {
        let (mut desk, mut orders) = (orders::Desk::new(), port::open());
        while let Some((order, files)) = orders.next().await {
            port::send(&desk.fulfil(&order, &files).await.unwrap_or_else(Response::Refused));
        }
    });
}

/// Runs a worker's loop, telling the page if it panics.
fn run(work: impl Future<Output = ()> + 'static) {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        report_failure(panic.payload_as_str().unwrap_or("it crashed"));
    }));
    wasm_bindgen_futures::spawn_local(work);
}
