//! The web workers behind the page. They only carry [messages](milscope_core::messages) to and
//! from the engine and the exporters.

mod files;
mod orders;
mod port;
mod server;
mod streamed;

use futures::StreamExt;
use milscope_core::messages::Response;
use milscope_engine::{Engine, Failure};

pub use self::port::report_failure;
use self::server::Server;

/// Starts an engine, then answers requests for as long as the worker lives.
pub fn serve(engine: impl Future<Output = Result<Engine, Failure>> + 'static) {
    run(async {
        let mut server = match engine.await {
            Ok(engine) => Server::new(engine),
            Err(failure) => return report_failure(&failure.to_string()),
        };
        let mut requests = port::open();
        while let Some((request, files)) = requests.next().await {
            port::send(&match server.answer(request, &files).await {
                Ok(response) => response,
                Err(Failure::Input(problem)) => Response::Refused(problem),
                Err(Failure::Device(cause)) => Response::Failed(cause),
            });
        }
    });
}

/// Fulfils [orders](milscope_render::Order) for as long as the worker lives.
pub fn serve_orders() {
    run(port::open().for_each(async |(order, files)| {
        port::send(&orders::fulfil(&order, &files).unwrap_or_else(Response::Refused));
    }));
}

/// Runs a worker's loop, telling the page if it panics.
fn run(work: impl Future<Output = ()> + 'static) {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        report_failure(panic.payload_as_str().unwrap_or("it crashed"));
    }));
    wasm_bindgen_futures::spawn_local(work);
}
