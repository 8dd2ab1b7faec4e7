//! The worker that reads pictures and writes exports. It has no engine.

fn main() {
    milscope_worker::serve_orders();
}
