//! Finds a model among some files, and checks that its parts fit together.

use burn::tensor::Device;
use milscope_core::file::{FileRef, Problem};
use milscope_core::ihc::design::{Design, Form};
use milscope_core::ihc::{Choice, Generator, Kind, Model, Options, Wiring};
use milscope_formats::train_opt;
use milscope_models::generative::Network;

use crate::Files;
use crate::files::Opened;

/// The model whose options are among some files, of which there is at least one. No weights are read.
pub fn open_model(files: &impl Files, all: &[FileRef], choice: &Choice) -> Result<Model, Problem> {
    let source = match Vec::from_iter(all.iter().filter(|file| file.name().eq_ignore_ascii_case(Options::FILE)))[..] {
        [source] => source.clone(),
        [] => return Err(all[0].problem("A DeepLIIF model needs its train_opt.txt, which says how its networks are wired; add that.")),
        [first, second, ..] => return Err(second.problem(format_args!("One model is used at a time, and {} is another's; open one folder.", first.path))),
    };
    let options = read_options(files, &source)?;
    if choice.is_reversed && options.kind != Kind::CycleGan {
        return Err(source.problem("Only a CycleGAN can be run from B to A."));
    }
    let folder =
        Vec::from_iter(all.iter().filter(|file| file.folder() == source.folder()).cloned());
    let file_of = choice.among(&folder);
    let wiring = Wiring::of(&options, |name| file_of(name).is_some(), choice.is_reversed);
    let examine = |generator: &Generator| {
        file_of(&generator.name).map(|file| {
        let (design, weights) = describe_network(files, file)?;
        misfit(design, generator, &options).map_or(Ok((file.clone(), weights)), |cause| {
            Err(file.problem(format_args!("This network does not fit its train_opt.txt, as {cause}; use files from one training.")))
        })
    })
    };
    let files = wiring
        .generators
        .iter()
        .map(|generator| examine(generator).transpose())
        .collect::<Result<_, _>>()?;
    Ok(Model { source, options, wiring, files })
}

/// Reads a `train_opt.txt`.
pub fn read_options(files: &impl Files, file: &FileRef) -> Result<Options, Problem> {
    files.read(file, train_opt::read)
}

/// What one network is, and the number of its weights.
pub fn describe_network(files: &impl Files, file: &FileRef) -> Result<(Design, usize), Problem> {
    Opened::new(files, file)?.import(Network::examine)
}

pub(crate) fn load_network(
    files: &impl Files,
    file: &FileRef,
    device: &Device,
) -> Result<Network, Problem> {
    Opened::new(files, file)?.import(|checkpoint| Network::load(checkpoint, device))
}

fn misfit(design: Design, generator: &Generator, options: &Options) -> Option<String> {
    let given = generator.channels(options.inputs);
    if let Form::PatchGan { .. } = design.form {
        Some("it is a discriminator".to_owned())
    } else if design.inputs == given {
        design.form.misfit(options.size as usize)
    } else {
        Some(format!("it takes {} channels and would be given {given}", design.inputs))
    }
}
