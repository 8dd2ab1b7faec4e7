//! WebGPU, as a worker has to start it.

use milscope_engine::gpu::{self, Adapters};
use milscope_engine::{Engine, Failure};

/// Call it once, before anything else.
pub fn start() -> impl Future<Output = Result<Engine, Failure>> {
    #[cfg(target_family = "wasm")]
    run_constructors();
    gpu::start(Adapters::Any, crate::port::report_failure)
}

/// The shader compiler registers its parts in static constructors. Unless the program runs them
/// itself, the linker makes every call from JavaScript run them all again.
#[cfg(target_family = "wasm")]
#[expect(unsafe_code)]
fn run_constructors() {
    unsafe extern "C" {
        fn __wasm_call_ctors();
    }
    // SAFETY: the linker defines this function, and it is called once, before anything else.
    unsafe { __wasm_call_ctors() }
}
