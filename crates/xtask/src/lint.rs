//! `cargo xtask lint`.

use anyhow::Result;
use xshell::cmd;

use crate::tools::{Tools, WASM};
use crate::{NATIVE, announce};

/// Checks every language in the project. Any warning is a failure.
pub fn run(tools: &Tools) -> Result<()> {
    let sh = &tools.shell;

    announce("Checking the Rust code");
    tools.wasm_target()?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo clippy --locked {NATIVE...} --all-targets -- -D warnings").run()?;
    let web = ["-p", "milscope-page", "-p", "milscope-worker", "--all-features"];
    cmd!(sh, "cargo clippy --locked {web...} --target {WASM} -- -D warnings").run()?;

    announce("Checking the TypeScript, JavaScript, CSS and HTML");
    tools.node_packages()?;
    tools.npm()?.args(["run", "lint"]).run()?;

    announce("Checking the Snakemake workflow");
    let python = tools.python("workflow", "workflow/requirements.txt")?;
    let snakefmt = python.with_file_name("snakefmt");
    cmd!(sh, "{snakefmt} --check --line-length 100 workflow").run()?;

    announce("Checking the Python");
    let python = tools.python("python", "tests/requirements-lint.txt")?;
    let _in_tests = sh.push_dir("tests");
    cmd!(sh, "{python} -m ruff format --check").run()?;
    cmd!(sh, "{python} -m ruff check").run()?;
    Ok(cmd!(sh, "{python} -m mypy").run()?)
}
