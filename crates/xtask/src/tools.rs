//! Finds the tools that a task needs, and installs the missing ones at pinned versions.
//!
//! They go into the user's cache folder, so they neither replace the user's own nor are lost with
//! a checkout. A tool of the right version on the `PATH` is used as it is.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use crate::announce;

const TRUNK: &str = "0.21.14";
pub const WASM: &str = "wasm32-unknown-unknown";

/// A shell at the root of the checkout that has the installed tools on its `PATH`.
pub struct Tools {
    pub shell: Shell,
    folder: PathBuf,
}

impl Tools {
    pub fn new() -> Result<Self> {
        let shell = Shell::new()?;
        let manifest =
            cmd!(shell, "cargo locate-project --workspace --message-format plain").read()?;
        shell.change_dir(Path::new(&manifest).with_file_name(""));

        let cache = dirs::cache_dir().context("this user has no cache folder to keep tools in")?;
        let folder = cache.join("milscope").join("tools");
        let path = env::var_os("PATH").unwrap_or_default();
        let path = [folder.join("bin")].into_iter().chain(env::split_paths(&path));
        shell.set_var("PATH", env::join_paths(path)?);
        shell.set_var("TRUNK_SKIP_VERSION_CHECK", "true");
        Ok(Self { shell, folder })
    }

    /// Rust's standard library for the browser.
    pub fn wasm_target(&self) -> Result<()> {
        let libraries = cmd!(self.shell, "rustc --print target-libdir --target {WASM}").read()?;
        if !Path::new(&libraries).exists() {
            announce("Installing Rust's WebAssembly target");
            cmd!(self.shell, "rustup target add {WASM}").run()?;
        }
        Ok(())
    }

    /// What building the site needs.
    pub fn for_site(&self) -> Result<()> {
        self.wasm_target()?;
        // Trunk only runs other programs, so an unoptimised build, ready much sooner, will do.
        self.cargo_install("trunk", "trunk", TRUNK, &["--debug"])?;
        // The generator must be of the very version of the library in the lock file.
        let package = cmd!(self.shell, "cargo pkgid wasm-bindgen").read()?;
        let version = package.rsplit('@').next().unwrap_or_default();
        self.cargo_install("wasm-bindgen-cli", "wasm-bindgen", version, &[])
    }

    /// What the browser tests need. They use the system's Chromium or Chrome if there is one,
    /// and its Firefox, without which that test is skipped.
    pub fn for_browser(&self) -> Result<()> {
        self.node_packages()?;
        let firefox = ["firefox-esr", "firefox"].iter().find_map(|name| which::which(name).ok());
        if let (None, Some(firefox)) = (self.shell.var_os("FIREFOX"), firefox) {
            self.shell.set_var("FIREFOX", firefox);
        }
        if self.shell.var_os("CHROMIUM").is_some() {
            return Ok(());
        }
        let names = ["chromium", "chromium-browser", "google-chrome"];
        let find = || names.iter().find_map(|name| which::which(name).ok());
        let is_root = || cmd!(self.shell, "id -u").read().is_ok_and(|id| id == "0");
        if find().is_none() && which::which("apt-get").is_ok() && is_root() {
            announce("Installing Chromium with apt");
            cmd!(self.shell, "apt-get update").run()?;
            cmd!(self.shell, "apt-get install --yes chromium").run()?;
        }
        if let Some(browser) = find() {
            self.shell.set_var("CHROMIUM", browser);
            return Ok(());
        }
        announce("No Chromium on the PATH; installing Playwright's own");
        Ok(self.npm()?.args(["exec", "playwright", "install", "chromium"]).run()?)
    }

    /// The packages of `tests/package-lock.json`.
    pub fn node_packages(&self) -> Result<()> {
        let (wanted, stamp) =
            (self.shell.read_file("tests/package-lock.json")?, "tests/node_modules/.installed");
        if self.shell.read_file(stamp).ok().as_ref() != Some(&wanted) {
            announce("Installing Playwright and the linters for the web");
            self.npm()?.args(["ci", "--no-audit", "--no-fund"]).run()?;
            self.shell.write_file(stamp, wanted)?;
        }
        Ok(())
    }

    /// `npm`, in the `tests` folder.
    pub fn npm(&self) -> Result<Cmd<'_>> {
        let npm =
            which::which("npm").context("the browser tests need Node.js 26 or later, with npm")?;
        Ok(self.shell.cmd(npm).args(["--prefix", "tests"]))
    }

    /// A Python of some `name` that has the packages of a file of `requirements`.
    pub fn python(&self, name: &str, requirements: &str) -> Result<PathBuf> {
        let environment = self.folder.join(name);
        let python =
            environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
        if !python.exists() {
            announce(&format!("Installing {requirements} into {}", environment.display()));
            cmd!(self.shell, "python3 -m venv {environment}").run()?;
        }
        cmd!(self.shell, "{python} -m pip install --quiet -r {requirements}").run()?;
        Ok(python)
    }

    /// Where Cargo puts the CLI: in the folder `debug` or `release`.
    pub fn cli(&self, folder: &str) -> Result<PathBuf> {
        Ok(self.target()?.join(folder).join(format!("milscope{}", env::consts::EXE_SUFFIX)))
    }

    /// Cargo's target folder, wherever that is set to be.
    pub fn target(&self) -> Result<PathBuf> {
        let metadata = cmd!(self.shell, "cargo metadata --format-version 1 --no-deps").read()?;
        let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
        let target =
            metadata["target_directory"].as_str().context("Cargo names no target folder")?;
        Ok(target.into())
    }

    fn cargo_install(
        &self,
        package: &str,
        program: &str,
        version: &str,
        flags: &[&str],
    ) -> Result<()> {
        let found =
            cmd!(self.shell, "{program} --version").ignore_stderr().read().unwrap_or_default();
        if !found.split_whitespace().any(|word| word == version) {
            let folder = &self.folder;
            announce(&format!(
                "Installing {package} {version} into {} (some minutes, once)",
                folder.display()
            ));
            cmd!(
                self.shell,
                "cargo install {package} --version {version} --locked --force {flags...}"
            )
            .args(["--bin", program, "--root"])
            .arg(folder)
            .run()?;
        }
        Ok(())
    }
}
