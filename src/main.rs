//! The Milscope page. It draws and coordinates; all reading and computing happens in workers.

#![allow(clippy::needless_pass_by_value, reason = "components take their properties by value")]
#![allow(
    clippy::large_types_passed_by_value,
    reason = "bundles of signals are copied into closures"
)]

mod address;
mod api;
mod app;
mod classification;
mod clock;
mod cohort;
mod download;
mod extraction;
mod header;
mod ihc;
mod inspection;
mod intake;
mod keys;
mod lesson;
mod panels;
mod reactive;
mod scan;
mod training;
mod viewer;
mod widgets;
mod workers;
mod workspace;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(app::App);
}
