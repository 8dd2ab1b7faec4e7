//! The worker that reads files and computes with wasm SIMD.

use milscope_engine::Engine;

fn main() {
    milscope_worker::serve(async { Ok(Engine::cpu()) });
}
