//! Splits the page's code, so that a first map need not wait for screens that it does not use.
//!
//! Trunk has no step between Cargo and wasm-bindgen. So the linker's output is split here, bound
//! again, and put in the place of Trunk's, under the same hashed names.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use wasm_split_cli_support::{Options, transform};
use xshell::cmd;

use crate::tools::{Tools, WASM};

const PAGE: &str = "milscope-page";

pub fn run(tools: &Tools, site: &Path) -> Result<()> {
    let (sh, scratch) = (&tools.shell, tools.shell.create_temp_dir()?);
    let mut names = sh
        .read_dir(site)?
        .into_iter()
        .filter_map(|path| Some(path.file_name()?.to_str()?.strip_suffix("_bg.wasm")?.to_owned()));
    let name = names.find(|name| name.starts_with(PAGE)).context("Trunk has built no page")?;

    let linked = fs::read(tools.target()?.join(WASM).join("web").join(format!("{PAGE}.wasm")))?;
    let (main, glue, loader) =
        (scratch.path().join("main.wasm"), format!("./{name}.js"), format!("./{name}_parts.js"));
    let mut options = Options::new(&linked);
    (options.output_dir, options.main_out_path) = (scratch.path(), &main);
    (options.main_module, options.link_name) = (&glue, &loader);
    let parts = transform(options).map_err(|cause| anyhow!("{cause:#}"))?.split_modules;

    let flags = ["--no-typescript", "--no-demangle", "--keep-lld-exports", "--remove-name-section"];
    cmd!(sh, "wasm-bindgen {main} --target web --out-dir {site} --out-name {name} {flags...}")
        .quiet()
        .run()?;

    // Browsers refuse a stream from a host that does not know the type of wasm.
    let mut script = sh.read_file(scratch.path().join(&loader))?;
    replace(
        &mut script,
        "instantiateStreaming(src,",
        "instantiate(await (await src).arrayBuffer(),",
    )?;
    for part in parts {
        let own = part.file_name().unwrap_or_default().to_string_lossy();
        replace(&mut script, &own, &format!("{name}_{own}"))?;
        sh.copy_file(&part, site.join(format!("{name}_{own}")))?;
    }
    Ok(sh.write_file(site.join(loader), script)?)
}

fn replace(script: &mut String, old: &str, new: &str) -> Result<()> {
    ensure!(script.contains(old), "the script that loads the page's parts has no {old:?}");
    *script = script.replace(old, new);
    Ok(())
}
