//! The worker that encodes a slide's patches in browsers with relaxed SIMD.

use milscope_engine::Engine;

fn main() {
    #[cfg(target_family = "wasm")]
    milscope_kernels::enable_relaxed_simd();
    milscope_worker::serve_tasks(async { Ok(Engine::cpu()) });
}
