//! The CPU worker for browsers with relaxed SIMD, which has a fused multiply-add.

use milscope_engine::Engine;

fn main() {
    #[cfg(target_family = "wasm")]
    milscope_kernels::enable_relaxed_simd();
    milscope_worker::serve(async { Ok(Engine::cpu()) });
}
