//! The worker that computes with WebGPU. The page fetches it only if it has a fit adapter.

fn main() {
    milscope_worker::serve(milscope_worker::start_gpu());
}
