//! The worker that trains, and draws synthetic slides, with wasm SIMD.

use milscope_engine::Engine;

fn main() {
    milscope_worker::serve_commands(async { Ok(Engine::cpu()) });
}
