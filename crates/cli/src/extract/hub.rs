//! Fetches a model's files from Hugging Face into the cache that Python's libraries use too.
//!
//! `hf_hub` has a client, but it trusts only its own certificates, and so fails behind the proxies that
//! hospitals have.

use std::io::Read;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::Context;
use hf_hub::{Cache, CacheRepo};
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, RequestBuilder};

use crate::{atomic, terminal};

/// The file that is to be fetched before any other, as it settles the revision.
pub const FIRST: &str = "config.json";

pub struct Repository {
    pub cache: CacheRepo,
    agent: Agent,
    address: String,
    token: Option<String>,
}

impl Repository {
    pub fn new(name: &str) -> Self {
        let (cache, host) = (Cache::from_env(), env::var("HF_ENDPOINT"));
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .redirect_auth_headers(RedirectAuthHeaders::SameHost);
        Self {
            agent: config.build().into(),
            address: format!("{}/{name}", host.as_deref().unwrap_or("https://huggingface.co")),
            token: env::var("HF_TOKEN").ok().or_else(|| cache.token()),
            cache: cache.model(name.to_owned()),
        }
    }

    /// One of its files.
    pub fn get(&self, file: &str) -> anyhow::Result<PathBuf> {
        if let Some(path) = self.cache.get(file) {
            return Ok(path);
        }
        let commit = self.commit()?;
        let response = self.authorised(self.agent.get(self.address_of(&commit, file))).call()?;
        let bar = terminal::progress_bar(
            file,
            response.body().content_length().unwrap_or(0) as usize,
            "bytes",
        );
        let mut bytes = Vec::new();
        bar.wrap_read(response.into_body().into_reader()).read_to_end(&mut bytes)?;

        let folder = self.cache.pointer_path(&commit);
        fs::create_dir_all(&folder)?;
        atomic::write(&folder.join(file), &bytes, true)?;
        self.cache.create_ref(&commit)?;
        Ok(folder.join(file))
    }

    /// The revision that the cache has begun on, or else the latest.
    fn commit(&self) -> anyhow::Result<String> {
        let cached = || Some(self.cache.get(FIRST)?.parent()?.file_name()?.to_str()?.to_owned());
        if let Some(commit) = cached() {
            return Ok(commit);
        }
        let request = self.authorised(self.agent.head(self.address_of("main", FIRST)));
        let response = request.config().max_redirects(0).build().call()?;
        let commit =
            response.headers().get("x-repo-commit").and_then(|commit| commit.to_str().ok());
        let commit = commit.filter(|commit| commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
        Ok(commit.context("it has moved, or is spelled otherwise")?.to_owned())
    }

    fn address_of(&self, revision: &str, file: &str) -> String {
        format!("{}/resolve/{revision}/{file}", self.address)
    }

    fn authorised<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        self.token.iter().fold(request, |request, token| {
            request.header("Authorization", format!("Bearer {token}"))
        })
    }
}
