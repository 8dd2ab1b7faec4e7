//! The worker that encodes a slide's patches with wasm SIMD.

use milscope_engine::Engine;

fn main() {
    milscope_worker::serve_tasks(async { Ok(Engine::cpu()) });
}
