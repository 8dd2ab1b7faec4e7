//! The worker that encodes a slide's patches with WebGPU.

fn main() {
    milscope_worker::serve_tasks(milscope_worker::start_gpu());
}
