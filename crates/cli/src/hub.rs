//! Fetches files from Hugging Face.
//!
//! Its own client, `hf-hub`, starts a download that was cut off from the beginning, and a dataset's
//! archives have many gigabytes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::Context;
use serde::Deserialize;
use ureq::config::RedirectAuthHeaders;
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, RequestBuilder};

use crate::{atomic, terminal};

/// A client that trusts the system's certificates, as it must behind a hospital's proxy.
pub struct Hub {
    agent: Agent,
    host: String,
    /// Where Python's libraries keep their cache and their login.
    home: PathBuf,
    token: Option<String>,
}

/// The latest revision of a dataset.
#[derive(Deserialize)]
pub struct Revision {
    #[serde(rename = "sha")]
    pub commit: String,
    #[serde(rename = "siblings")]
    pub files: Vec<Listed>,
}

#[derive(Deserialize)]
pub struct Listed {
    #[serde(rename = "rfilename")]
    pub path: String,
}

impl Hub {
    pub fn new() -> anyhow::Result<Self> {
        let usual = || Some(env::home_dir()?.join(".cache").join("huggingface"));
        let home = env::var_os("HF_HOME").map(PathBuf::from).or_else(usual);
        let home = home.context("this user has no home folder; set HF_HOME")?;
        let saved = || Some(fs::read_to_string(home.join("token")).ok()?.trim().to_owned());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .redirect_auth_headers(RedirectAuthHeaders::SameHost);
        Ok(Self {
            agent: config.build().into(),
            host: env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned()),
            token: env::var("HF_TOKEN").ok().or_else(saved).filter(|token| !token.is_empty()),
            home,
        })
    }

    /// Lists a dataset.
    pub fn dataset(&self, name: &str) -> anyhow::Result<Revision> {
        let address = format!("{}/api/datasets/{name}/revision/main", self.host);
        let body = self.authorised(self.agent.get(address)).call()?.into_body();
        let revision: Revision = serde_json::from_reader(io::BufReader::new(body.into_reader()))?;
        checked(Some(&revision.commit))?;
        Ok(revision)
    }

    /// One of a model's files, if the cache has it.
    pub fn cached(&self, model: &str, file: &str) -> Option<PathBuf> {
        Some(self.snapshot(model, &self.cached_commit(model)?).join(file))
            .filter(|path| path.exists())
    }

    /// Likewise, fetching it if need be: of the revision that the cache has begun on, or else the latest.
    pub fn model_file(&self, model: &str, file: &str) -> anyhow::Result<PathBuf> {
        let commit = self.cached_commit(model).map_or_else(|| self.begin(model, file), Ok)?;
        let place = self.snapshot(model, &commit).join(file);
        self.download(model, &commit, file, &place).map(|()| place)
    }

    /// Fetches a `file` of one `commit` to a `place`, unless it is there. What arrives is kept beside
    /// that, so a download that is cut off goes on where it stopped.
    pub fn download(
        &self,
        repository: &str,
        commit: &str,
        file: &str,
        place: &Path,
    ) -> anyhow::Result<()> {
        if place.exists() {
            return Ok(());
        }
        place.parent().map(fs::create_dir_all).transpose()?;
        let draft = place.with_added_extension("part");
        let mut part = File::options().read(true).append(true).create(true).open(&draft)?;
        // Another process may be fetching it, and will then have finished.
        part.lock()?;
        if place.exists() {
            return Ok(());
        }
        let request = self.authorised(self.agent.get(self.address(repository, commit, file)));
        match request.header("Range", format!("bytes={}-", part.metadata()?.len())).call() {
            Err(ureq::Error::StatusCode(code)) if code == StatusCode::RANGE_NOT_SATISFIABLE => {}
            response => {
                let response = response?;
                if response.status() != StatusCode::PARTIAL_CONTENT {
                    part.set_len(0)?;
                }
                let bar = terminal::progress_bar(
                    file,
                    response.body().content_length().unwrap_or(0) as usize,
                    "bytes",
                );
                io::copy(&mut bar.wrap_read(response.into_body().into_reader()), &mut part)?;
            }
        }
        part.sync_all()?;
        Ok(fs::rename(draft, place)?)
    }

    /// Asks which commit is a model's latest, and notes that in the cache.
    fn begin(&self, model: &str, file: &str) -> anyhow::Result<String> {
        let request = self.authorised(self.agent.head(self.address(model, "main", file)));
        let response = request.config().max_redirects(0).build().call()?;
        let commit =
            checked(response.headers().get("x-repo-commit").and_then(|own| own.to_str().ok()))?;
        let folder = self.folder(model).join("refs");
        fs::create_dir_all(&folder)?;
        atomic::write(&folder.join("main"), commit.as_bytes(), true)?;
        Ok(commit.to_owned())
    }

    fn cached_commit(&self, model: &str) -> Option<String> {
        Some(
            fs::read_to_string(self.folder(model).join("refs").join("main"))
                .ok()?
                .trim()
                .to_owned(),
        )
    }

    fn snapshot(&self, model: &str, commit: &str) -> PathBuf {
        self.folder(model).join("snapshots").join(commit)
    }

    fn folder(&self, model: &str) -> PathBuf {
        self.home.join("hub").join(format!("models--{}", model.replace('/', "--")))
    }

    fn address(&self, repository: &str, revision: &str, file: &str) -> String {
        format!("{}/{repository}/resolve/{revision}/{file}", self.host)
    }

    fn authorised<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        self.token.iter().fold(request, |request, token| {
            request.header("Authorization", format!("Bearer {token}"))
        })
    }
}

/// A commit becomes the name of a folder.
fn checked(commit: Option<&str>) -> anyhow::Result<&str> {
    commit
        .filter(|own| !own.is_empty() && own.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .context("it has moved, or is spelled otherwise")
}
