//! The worker that trains with WebGPU.

fn main() {
    milscope_worker::serve_commands(milscope_worker::start_gpu());
}
