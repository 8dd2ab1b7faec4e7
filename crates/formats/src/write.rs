//! Bags and arrays, as other tools read them.

use std::io::{self, Cursor, Write};

use hdf5_pure::{AttrValue, FileBuilder, make_f32_type};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::Attribute;

/// An HDF5 file of `features` and `coords`, as CLAM and TRIDENT write it.
///
/// The features are little-endian `f32`, row after row. An attribute's path may start with either name.
pub fn hdf5_bag(
    features: Vec<u8>,
    corners: &[[u32; 2]],
    attributes: &[(&str, Attribute)],
) -> io::Result<Vec<u8>> {
    let within = |owner| {
        attributes.iter().filter_map(move |(path, attribute)| {
            let (own, name) = path.split_once('/').unwrap_or(("", path));
            let value = match *attribute {
                Attribute::Text(ref text) => AttrValue::VarLenString(text.clone()),
                Attribute::Number(number) if number.fract() == 0.0 => AttrValue::I64(number as i64),
                Attribute::Number(number) => AttrValue::F64(number),
            };
            (own == owner).then_some((name, value))
        })
    };
    let (mut file, rows, count) =
        (FileBuilder::new(), corners.len() as u64, features.len() as u64 / 4);
    within("").for_each(|(name, value)| file.set_attr(name, value));

    let table = file.create_dataset("features").with_raw_data(make_f32_type(), features, count);
    within("features").fold(table.with_shape(&[rows, count / rows]), |table, (name, value)| {
        table.set_attr(name, value)
    });
    let coords = Vec::from_iter(corners.as_flattened().iter().copied().map(i64::from));
    let table = file.create_dataset("coords").with_i64_data(&coords).with_shape(&[rows, 2]);
    within("coords").fold(table, |table, (name, value)| table.set_attr(name, value));
    file.finish().map_err(io::Error::other)
}

/// A NumPy file.
///
/// # Panics
///
/// Unless the values fill the shape.
pub fn npy<T: AutoSerialize>(values: impl IntoIterator<Item = T>, shape: &[usize]) -> Vec<u8> {
    let (mut bytes, shape) =
        (Vec::new(), Vec::from_iter(shape.iter().map(|&length| length as u64)));
    let writer = WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd();
    writer
        .and_then(|mut writer| writer.extend(values).and_then(|()| writer.finish()))
        .expect("the values fill the shape, and memory takes all that is written");
    bytes
}

/// What `torch.save` makes of a table of floats whose rows are `width` long.
pub fn torch(values: &[f32], width: usize) -> io::Result<Vec<u8>> {
    torch_archive(&pickled_tensor(0, &[values.len() / width, width]), [values])
}

/// What it makes of a `state_dict`, given each tensor's name, its shape and its values.
pub fn torch_state(tensors: &[(String, Vec<usize>, Vec<f32>)]) -> io::Result<Vec<u8>> {
    let items = tensors
        .iter()
        .enumerate()
        .flat_map(|(index, (name, shape, _))| [pickled_text(name), pickled_tensor(index, shape)]);
    let pickle =
        [&b"ccollections\nOrderedDict\n)R("[..], &Vec::from_iter(items).concat(), b"u"].concat();
    torch_archive(&pickle, tensors.iter().map(|(.., values)| &values[..]))
}

fn pickled_text(text: &str) -> Vec<u8> {
    [b"X", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat()
}

/// `_rebuild_tensor_v2(storage, offset, shape, strides, requires_grad, hooks)`, of the storage with this number.
fn pickled_tensor(storage: usize, shape: &[usize]) -> Vec<u8> {
    // Pickle's LONG1, since a count can pass what its plain integers hold.
    let int = |value: usize| [&b"\x8a\x08"[..], &(value as u64).to_le_bytes()].concat();
    let from = |axis: usize| int(shape[axis..].iter().product());
    [
        &b"ctorch._utils\n_rebuild_tensor_v2\n((X\x07\0\0\0storagectorch\nFloatStorage\n"[..],
        &pickled_text(&storage.to_string()),
        &pickled_text("cpu"),
        &from(0),
        b"tQK\0(",
        &Vec::from_iter(shape.iter().copied().flat_map(int)),
        b"t(",
        &Vec::from_iter((1..=shape.len()).flat_map(from)),
        b"t\x89ccollections\nOrderedDict\n)RtR",
    ]
    .concat()
}

fn torch_archive<'a>(
    value: &[u8],
    storages: impl IntoIterator<Item = &'a [f32]>,
) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, bytes: &[u8]| {
        let options = SimpleFileOptions::default().large_file(u32::try_from(bytes.len()).is_err());
        archive.start_file(format!("archive/{name}"), options)?;
        archive.write_all(bytes)
    };
    add("data.pkl", &[b"\x80\x02", value, b"."].concat())?;
    add("byteorder", if cfg!(target_endian = "big") { b"big" } else { b"little" })?;
    for (number, values) in storages.into_iter().enumerate() {
        add(&format!("data/{number}"), bytemuck::cast_slice(values))?;
    }
    add("version", b"3\n")?;
    Ok(archive.finish()?.into_inner())
}
