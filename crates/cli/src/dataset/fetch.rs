//! `milscope dataset fetch`.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::ValueEnum;
use flate2::bufread::MultiGzDecoder;
use milscope_core::naming::is_hidden;
use milscope_core::words;

use crate::hub::{Hub, Revision};
use crate::terminal::printable;

/// The command line of `milscope dataset fetch`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Which dataset
    #[arg(value_enum, ignore_case = true)]
    name: Name,

    /// The folder in which the dataset gets one of its own
    #[arg(long, value_name = "DIR", default_value = "./datasets")]
    root: PathBuf,

    /// The encoder whose features to fetch, such as resnet50
    #[arg(long, value_name = "NAME", default_value = "UNI")]
    features: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// Lymph nodes with and without breast cancer metastases
    Camelyon16,
    /// Prostate biopsies
    Panda,
}

/// Fetches what is not there yet. A download that was cut off goes on where it stopped.
pub fn run(Arguments { name, root, features }: &Arguments) -> anyhow::Result<ExitCode> {
    let (folder, repository) = match name {
        Name::Camelyon16 => (root.join("camelyon16"), "torchmil/Camelyon16_MIL"),
        Name::Panda => (root.join("panda"), "torchmil/PANDA_MIL"),
    };
    let hub = Hub::new()?;
    let Revision { commit, files } = hub
        .dataset(repository)
        .with_context(|| format!("cannot list {repository}; check the connection"))?;
    // On the dataset's own disk, and hidden from listings.
    let downloads = folder.join(".download").join(&commit);

    for path in wanted(files.into_iter().map(|file| file.path).collect(), features)? {
        let place = folder.join(path.trim_end_matches(".tar.gz"));
        if !place.exists() {
            eprintln!("Fetching {}", printable(&path));
            let downloaded = downloads.join(&path);
            hub.download(&format!("datasets/{repository}"), &commit, &path, &downloaded)
                .and_then(|()| put_in_place(&downloaded, &place))
                .with_context(|| format!("cannot fetch {path}; run this again to go on"))?;
        }
    }
    eprintln!("The dataset is in {}", folder.display());
    Ok(ExitCode::SUCCESS)
}

/// The splits, and the archives of labels, coordinates and one set of features.
fn wanted(mut paths: Vec<String>, features: &str) -> anyhow::Result<Vec<String>> {
    fn set_of(path: &str) -> Option<&str> {
        path.rsplit('/').next()?.strip_prefix("features_")?.strip_suffix(".tar.gz")
    }

    let is_inside =
        |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    paths.retain(|path| {
        is_inside(path) && (path.ends_with(".tar.gz") || path.ends_with("splits.csv"))
    });
    let sets = || paths.iter().filter_map(|path| set_of(path));
    if !sets().any(|set| set.eq_ignore_ascii_case(features)) {
        bail!(
            "The release has no features from {features}; choose among {} with --features.",
            words::first_few(sets())
        );
    }
    paths.retain(|path| set_of(path).is_none_or(|set| set.eq_ignore_ascii_case(features)));
    Ok(paths)
}

fn put_in_place(downloaded: &Path, place: &Path) -> anyhow::Result<()> {
    place.parent().map(fs::create_dir_all).transpose()?;
    if downloaded.extension().is_none_or(|own| own != "gz") {
        return Ok(fs::rename(downloaded, place)?);
    }
    let draft = downloaded.with_file_name("unpacking");
    let unpacked = unpack(downloaded, &draft);
    // A broken archive goes too, or it would be tried for ever.
    if !unpacked.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::StorageFull) {
        fs::remove_file(downloaded)?;
    }
    ensure!(unpacked? > 0, "the archive is empty");
    Ok(fs::rename(draft, place)?)
}

/// Puts an archive's files side by side in a new folder, and counts them. The members of
/// different archives have the same names, so each needs its own.
fn unpack(archive: &Path, folder: &Path) -> io::Result<usize> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;
    let mut archive = tar::Archive::new(MultiGzDecoder::new(BufReader::new(File::open(archive)?)));
    let mut count = 0;
    for member in archive.entries()? {
        let mut member = member?;
        let name = member.path()?.file_name().map(ToOwned::to_owned);
        if let Some(name) = name.filter(|name| {
            member.header().entry_type().is_file() && !is_hidden(&name.to_string_lossy())
        }) {
            io::copy(&mut member, &mut File::create_new(folder.join(name))?)?;
            count += 1;
        }
    }
    // The checksum comes after the last member.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(count)
}
