//! `milscope ihc score`.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;
use milscope_core::ihc::{Job, Options, Purpose, Resolution, Scoring, deconvolution};
use milscope_core::naming::stem;
use milscope_engine::ihc::{Stainer, read_area};
use milscope_engine::{Engine, open_picture};

use super::count::{Counting, summary};
use super::folder::Destination;
use super::run::{check_resolution, check_size, complete, whole};
use crate::disk::Disk;
use crate::terminal;

/// The command line of `milscope ihc score`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The picture of IHC
    #[arg(long, value_name = "FILE")]
    image: PathBuf,
    /// Its mask: red for positive cells, blue for negative ones [default: by colour deconvolution]
    #[arg(long, value_name = "FILE")]
    seg: Option<PathBuf>,
    /// Its marker, for --marker-thresh
    #[arg(long, value_name = "FILE", requires = "seg")]
    marker: Option<PathBuf>,
    /// Its magnification: 40x, 20x or 10x
    #[arg(long)]
    resolution: Resolution,
    /// Print DeepLIIF's scoring JSON
    #[arg(long)]
    json: bool,
    /// Write pictures of the cells here
    #[arg(long, value_name = "FOLDER")]
    output_dir: Option<PathBuf>,
    /// Replace files that are there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    counting: Counting,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let Arguments { image, seg, marker, resolution, counting, .. } = arguments;
    counting.check(marker.is_some() || seg.is_none())?;
    let mut disk = Disk::default();
    let file = disk.add(image);
    let slide = open_picture(&disk, &file)?;
    let area = whole(&slide);
    check_size(area)?;
    check_resolution(&file, &slide, *resolution, "--resolution");
    let mut read = |path: &Path| {
        let file = disk.add(path);
        let other = open_picture(&disk, &file)?;
        ensure!(
            whole(&other) == area,
            file.problem(format_args!(
                "This picture has another size than {}; give the image's own.",
                image.display()
            ))
        );
        Ok(Arc::new(read_area(&other, &file, area)?))
    };
    let (mask, marker) = if let Some(seg) = seg {
        let mask = read(seg)?;
        ensure!(
            mask.may_be_a_mask(),
            "{} is not a mask, which has red and blue cells on black; check --seg.",
            seg.display()
        );
        (mask, marker.as_deref().map(read).transpose()?)
    } else {
        let outputs = deconvolution::outputs()
            .into_iter()
            .filter(|own| own.purpose != Purpose::Stain)
            .collect();
        let job = Job {
            slide: file.clone(),
            area,
            tile_size: Options::USUAL_SIZE / resolution.coarseness(),
            model: None,
            outputs,
        };
        let mut pictures =
            complete(&mut Stainer::new(&Engine::cpu(), 0), (&disk, &slide), &job)?.pictures;
        (pictures.remove(1), pictures.pop())
    };

    let (census, scoring) = counting.count(&mask, marker.as_deref(), *resolution);
    let scoring = Scoring { method: seg.is_none().then_some(deconvolution::NAME), ..scoring };
    if let Some(folder) = arguments.output_dir.clone() {
        let to = Destination { folder, force: arguments.force };
        counting.write(
            &to,
            &format!("{}_Seg", stem(&file)),
            &census,
            read_area(&slide, &file, area)?,
        )?;
    }
    Ok(if arguments.json {
        terminal::print_json(&scoring)
    } else {
        writeln!(stdout(), "{}", summary(&scoring))
    }?)
}
