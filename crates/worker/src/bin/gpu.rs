//! The worker that computes with WebGPU. The page fetches it only if it has a fit adapter.

use milscope_engine::gpu::{self, Adapters};

fn main() {
    #[cfg(target_family = "wasm")]
    run_constructors();
    milscope_worker::serve(gpu::start(Adapters::Any, milscope_worker::report_failure));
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
