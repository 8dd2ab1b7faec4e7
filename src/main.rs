//! The Milscope page. It draws and coordinates; all reading and computing happens in workers.

#![allow(clippy::needless_pass_by_value, reason = "components take their properties by value")]

mod api;
mod app;
mod clock;

mod intake;
mod panels;
mod viewer;
mod workers;
mod workspace;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(app::App);
}
