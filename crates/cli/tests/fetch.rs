//! `milscope dataset fetch`, against a local stand-in for the Hugging Face hub.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use tiny_http::{Request, Response, Server};

use self::support::{Desk, Run};

const FEATURES: &str = "dataset/patches_512/features/features_UNI.tar.gz";

#[derive(Default)]
struct Hub {
    files: BTreeMap<String, Vec<u8>>,
    /// The file and the first byte of each download.
    downloads: Vec<(String, usize)>,
}

impl Hub {
    /// Packs a cohort as torchmil does, with every archive's members at its top.
    fn with_release() -> Self {
        let (desk, mut hub) = (Desk::new(), Self::default());
        desk.torchmil_cohort("dataset", 8);
        hub.files.insert(
            "dataset/splits.csv".into(),
            fs::read(desk.path("dataset/splits.csv")).unwrap(),
        );
        for part in ["labels", "coords", "patch_labels", "features/features_UNI"] {
            let folder = format!("dataset/patches_512/{part}");
            let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
            archive.append_dir_all(".", desk.path(&folder)).unwrap();
            hub.files.insert(
                format!("{folder}.tar.gz"),
                archive.into_inner().unwrap().finish().unwrap(),
            );
        }
        for unwanted in
            ["README.md", "dataset/patches_512/features/features_resnet50.tar.gz", "../splits.csv"]
        {
            hub.files.insert(unwanted.into(), b"unwanted".into());
        }
        hub
    }

    /// Gives the hub's address, and a way to see and change it.
    fn serve(self) -> (String, Arc<Mutex<Self>>) {
        let (server, hub) = (Server::http("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(self)));
        let (address, shared) = (format!("http://{}", server.server_addr()), Arc::clone(&hub));
        thread::spawn(move || {
            server.incoming_requests().for_each(|request| shared.lock().unwrap().answer(request));
        });
        (address, hub)
    }

    fn answer(&mut self, request: Request) {
        let Some(path) = request.url().strip_prefix("/datasets/torchmil/PANDA_MIL/resolve/c0/")
        else {
            assert_eq!(request.url(), "/api/datasets/torchmil/PANDA_MIL/revision/main");
            let siblings: Vec<_> =
                self.files.keys().map(|path| json!({"rfilename": path})).collect();
            return request
                .respond(Response::from_string(
                    json!({"sha": "c0", "siblings": siblings}).to_string(),
                ))
                .unwrap();
        };
        let bytes = &self.files[path];
        let range = request.headers().iter().find(|header| header.field.equiv("Range")).unwrap();
        let start = range
            .value
            .as_str()
            .trim_start_matches("bytes=")
            .trim_end_matches('-')
            .parse()
            .unwrap();
        self.downloads.push((path.to_owned(), start));
        request.respond(Response::from_data(&bytes[start..]).with_status_code(206)).unwrap();
    }
}

fn fetch(desk: &Desk, address: &str, options: &str) -> Run {
    let mut command = desk.command(&format!("dataset fetch panda {options}"));
    Run::of(
        command
            .env("HF_ENDPOINT", address)
            .env("HF_HOME", desk.path("home"))
            .env("NO_PROXY", "127.0.0.1"),
    )
}

#[test]
fn a_release_is_unpacked_into_a_dataset_and_a_partial_download_goes_on() {
    let (desk, hub) = (Desk::new(), Hub::with_release());
    let partial = format!("datasets/panda/.download/c0/{FEATURES}.part");
    desk.write(&partial, &hub.files[FEATURES][..1000]);
    let (address, hub) = hub.serve();

    for _ in 0..2 {
        let run = fetch(&desk, &address, "");
        assert!(run.succeeded, "{}", run.stderr);
        let downloads = &hub.lock().unwrap().downloads;
        assert!(
            downloads.len() == 5 && downloads.contains(&(FEATURES.into(), 1000)),
            "{downloads:?}"
        );
    }
    let report = desk.succeed("dataset info --dataset_name panda --json").json();
    assert_eq!(
        json!([
            report["with_coords"],
            report["with_patch_labels"],
            report["splits"]["all"]["classes"]
        ]),
        json!([8, 8, [4, 4]])
    );
    assert!(
        fetch(&desk, &address, "--features conch").stderr.contains("choose among UNI, resnet50")
    );
}

#[test]
fn a_damaged_archive_leaves_no_folder_and_is_fetched_again() {
    let (desk, (address, hub)) = (Desk::new(), Hub::with_release().serve());
    let flip = || {
        *hub.lock().unwrap().files.get_mut(FEATURES).unwrap().iter_mut().nth_back(5).unwrap() ^= 1;
    };
    let folder = desk.path("datasets/panda").join(FEATURES.trim_end_matches(".tar.gz"));
    flip();
    assert!(!fetch(&desk, &address, "").succeeded && !folder.exists());
    flip();
    assert!(fetch(&desk, &address, "").succeeded && folder.join("s7.npy").exists());
}
