//! Starts burn-wgpu, and hears of the faults that it only logs.

use std::sync::{Mutex, OnceLock, PoisonError};

use burn::tensor::Device;
use burn::tensor::wgpu::wgpu;
use milscope_core::prediction::EngineKind;

use crate::{Engine, Failure};

/// Which adapters will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapters {
    /// Real GPUs only. A software adapter is far slower than the CPU engine.
    Hardware,
    /// Software ones too.
    Any,
}

/// Starts the GPU engine; this can be done once in a process.
///
/// `on_fault` is called as soon as a shader is rejected or the device is lost, since a job that
/// is waiting for a lost device may never be woken.
pub async fn start(adapters: Adapters, on_fault: fn(&str)) -> Result<Engine, Failure> {
    static WATCH: OnceLock<Watch> = OnceLock::new();
    log::set_logger(WATCH.get_or_init(|| Watch { on_fault })).map_err(Failure::device)?;
    log::set_max_level(log::LevelFilter::Error);

    let started = Device::wgpu_options().init_with_setup_async().await;
    let (device, setup) = started
        .map_err(|cause| Failure::device(format_args!("no GPU could be started: {cause}")))?;
    if adapters == Adapters::Hardware
        && setup.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    {
        return Err(Failure::device("the only GPU adapter is a software one"));
    }
    let kind = EngineKind::WebGpu;
    Ok(Engine { device, kind })
}

static FAULT: Mutex<Option<String>> = Mutex::new(None);

/// Fails if a fault was logged since the last call.
pub(crate) fn take_fault() -> Result<(), Failure> {
    let fault = FAULT.lock().unwrap_or_else(PoisonError::into_inner).take();
    fault.map_or(Ok(()), |fault| Err(Failure::Device(fault)))
}

struct Watch {
    on_fault: fn(&str),
}

impl log::Log for Watch {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        // wgpu's own errors include harmless ones, about drivers that it tried and passed over.
        metadata.level() == log::Level::Error && metadata.target().starts_with("cubecl")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let fault = Failure::device(record.args()).to_string();
            (self.on_fault)(&fault);
            *FAULT.lock().unwrap_or_else(PoisonError::into_inner) = Some(fault);
        }
    }

    fn flush(&self) {}
}
