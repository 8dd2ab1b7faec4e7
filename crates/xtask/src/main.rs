//! `cargo xtask`: everything that is done to the project, each task installing what it lacks.

mod dist;
mod lint;
mod seal;
mod split;
mod tools;

use std::fs::File;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use xshell::cmd;

use self::tools::Tools;

/// The packages that make sense only in a browser, as arguments that leave them out.
const NATIVE: [&str; 5] =
    ["--workspace", "--exclude", "milscope-page", "--exclude", "milscope-worker"];

/// Tasks of the Milscope project.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the site and serve it on this machine, rebuilding on every change
    Serve {
        /// The port to listen on
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Build the site into pkg/site
    Build,
    /// Run the Rust tests, then the browser tests
    Test,
    /// Check formatting, lints and types
    Lint,
    /// Time the page and the CLI, beside onnxruntime-web and PyTorch; all of it takes about an hour
    Bench {
        /// Run only the cases whose titles match this regular expression
        #[arg(default_value = "")]
        only: String,
    },
    /// Take the README's screenshot
    Screenshot,
    /// Split a built site's page, and list its files in its service worker; Trunk runs this
    #[command(hide = true)]
    Seal,
    /// Pack the site and this platform's CLI into archives in pkg
    Dist {
        /// Pack only this one
        only: Option<dist::Product>,
    },
}

fn main() -> ExitCode {
    let outcome = run(Task::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    ExitCode::from(u8::from(outcome.is_err()))
}

fn run(task: Task) -> Result<()> {
    let tools = Tools::new()?;
    let sh = &tools.shell;
    match task {
        Task::Serve { port } => {
            tools.for_site()?;
            announce("Building the site, which takes 10 to 25 minutes the first time");
            Ok(cmd!(sh, "trunk serve --port").arg(port.to_string()).run()?)
        }
        Task::Build => build_site(&tools),
        Task::Test => {
            tools.for_browser()?;
            announce("Running the Rust tests");
            cmd!(sh, "cargo test --locked {NATIVE...}").run()?;
            sh.set_var("MILSCOPE_CLI", tools.cli("debug")?);
            in_browser(&tools, &["test"])
        }
        Task::Lint => lint::run(&tools),
        Task::Bench { only } => {
            tools.for_browser()?;
            if sh.var_os("MILSCOPE_BENCH_PYTHON").is_none() {
                let python = tools.python("peers", "tests/bench/peers/requirements.txt")?;
                sh.set_var("MILSCOPE_BENCH_PYTHON", python);
            }
            sh.set_var("MILSCOPE_CLI", dist::build_cli(&tools)?);
            in_browser(&tools, &["bench", "--", &format!("--grep={only}")])
        }
        Task::Screenshot => {
            tools.for_browser()?;
            in_browser(&tools, &["screenshot"])
        }
        Task::Seal => {
            let site = sh.var("TRUNK_STAGING_DIR")?;
            split::run(&tools, site.as_ref())?;
            seal::run(site.as_ref())
        }
        Task::Dist { only } => dist::run(&tools, only),
    }
}

/// Waits for any other build of it, as Trunk has one folder to stage them in.
fn build_site(tools: &Tools) -> Result<()> {
    let lock = File::create(tools.target()?.join("site.lock"))?;
    lock.lock()?;
    tools.for_site()?;
    announce("Building the site into pkg/site");
    Ok(cmd!(tools.shell, "trunk build").run()?)
}

/// Runs one of the scripts of `tests/package.json` against a fresh build of the site.
fn in_browser(tools: &Tools, script: &[&str]) -> Result<()> {
    build_site(tools)?;
    announce("Driving the site in a browser");
    Ok(tools.npm()?.arg("run").args(script).run()?)
}

fn announce(step: &str) {
    eprintln!("\n==> {step}");
}
