//! Makes a built site one version: its service worker gets the hash of every file.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

const SERVICE_WORKER: &str = "service-worker.js";

pub fn run(site: &Path) -> Result<()> {
    // Trunk puts no hash in this script's name, and a browser's cache may hold an older one.
    let (page, script) = (site.join("index.html"), short_hash(&fs::read(site.join("start.js"))?));
    fs::write(
        &page,
        fs::read_to_string(&page)?.replace("\"start.js\"", &format!("\"start.js?{script}\"")),
    )?;

    let mut files = BTreeMap::new();
    for entry in WalkDir::new(site) {
        let entry = entry?;
        if entry.file_type().is_file() && entry.file_name() != SERVICE_WORKER {
            let path = entry.path().strip_prefix(site)?.to_string_lossy().replace('\\', "/");
            let hash = BASE64_STANDARD.encode(Sha256::digest(fs::read(entry.path())?));
            files.insert(path, format!("sha256-{hash}"));
        }
    }
    let version = short_hash(&serde_json::to_vec(&files)?);
    let (worker, list) = (site.join(SERVICE_WORKER), json!({ "version": version, "files": files }));
    Ok(fs::write(&worker, format!("const SITE = {list};\n{}", fs::read_to_string(&worker)?))?)
}

fn short_hash(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..8])
}
