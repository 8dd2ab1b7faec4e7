//! HDF5 files, as CLAM, TRIDENT, STAMP and marugoto write them.

mod dataset;

use std::collections::HashMap;

use hdf5_pure::{
    AttrValue, ChunkCacheConfig, Datatype, DatatypeByteOrder, File, FileAccessProperties,
    FormatError, Group,
};

use milscope_kernels::{Element, Number};

use self::dataset::Stored;

use crate::{Array, Attribute, Bytes, Contents, Error, Result};

pub(crate) const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";

/// Groups can form cycles, and features are never buried deep.
const GROUP_LIMIT: usize = 64;

/// Holds a row of compressed chunks, so that none is inflated more than once.
const CHUNK_CACHE: ChunkCacheConfig =
    ChunkCacheConfig::new().with_max_bytes(64 << 20).with_max_slots(256);

pub(crate) fn open(bytes: &Bytes) -> Result<Contents> {
    let properties = FileAccessProperties::new().with_chunk_cache(CHUNK_CACHE);
    let file = File::from_source_with_options(bytes.clone(), properties).map_err(damaged)?;

    let mut contents = Contents::new("HDF5");
    let mut groups = vec![(String::new(), file.root())];
    for _ in 0..GROUP_LIMIT {
        let Some((path, group)) = groups.pop() else { break };
        list(&path, &group, bytes, &mut contents).map_err(damaged)?;
        for name in group.groups().map_err(damaged)? {
            groups.push((format!("{path}{name}/"), group.group(&name).map_err(damaged)?));
        }
    }
    Ok(contents)
}

fn list(
    path: &str,
    group: &Group,
    file: &Bytes,
    contents: &mut Contents,
) -> std::result::Result<(), hdf5_pure::Error> {
    contents.attributes.extend(attributes(path, group.attrs()?));
    for name in group.datasets()? {
        let (dataset, name) = (group.dataset(&name)?, format!("{path}{name}"));
        contents.attributes.extend(attributes(&format!("{name}/"), dataset.attrs()?));
        let lengths = dataset.shape()?;
        let shape = lengths.iter().map(|&length| length.try_into().unwrap_or(usize::MAX)).collect();
        let array = match element(&dataset.datatype()?) {
            Some(element) => {
                Array::new(shape, element, Stored::new(dataset, file, lengths, element.size()))
            }
            None => Array::unreadable(dataset.dtype()?.to_string()),
        };
        contents.arrays.insert(name, array);
    }
    Ok(())
}

/// Texts and numbers. Of several numbers, the first stands for all.
fn attributes(
    path: &str,
    values: HashMap<String, AttrValue>,
) -> impl Iterator<Item = (String, Attribute)> {
    values.into_iter().filter_map(move |(name, value)| {
        let text = value.as_str().map(|text| Attribute::Text(text.to_owned()));
        let float = || value.to_f64s()?.first().copied();
        let integer = || Some(*value.to_i64s()?.first()? as f64);
        let attribute = text.or_else(|| float().or_else(integer).map(Attribute::Number))?;
        Some((format!("{path}{name}"), attribute))
    })
}

fn element(datatype: &Datatype) -> Option<Element> {
    let (kind, order) = match datatype {
        Datatype::FixedPoint(integer) if integer.layout().signed() => ("i", integer.byte_order()),
        Datatype::FixedPoint(integer) => ("u", integer.byte_order()),
        // The length of the mantissa tells IEEE's floats from others of their size.
        Datatype::FloatingPoint(float) => {
            match (float.size().get(), float.layout().mantissa_size()) {
                (2, 10) | (4, 23) | (8, 52) => ("f", float.byte_order()),
                _ => return None,
            }
        }
        // This is how h5py stores booleans.
        Datatype::Enumeration { base_type, .. } => return element(base_type),
        _ => return None,
    };
    let big_endian = match order {
        DatatypeByteOrder::LittleEndian => false,
        DatatypeByteOrder::BigEndian => true,
        DatatypeByteOrder::Vax => return None,
    };
    Some(Element { number: Number::from_kind(kind, datatype.type_size().into())?, big_endian })
}

impl hdf5_pure::Source for Bytes {
    fn len(&self) -> u64 {
        self.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::result::Result<(), FormatError> {
        self.fill(offset, buffer).map_err(|error| match error {
            Error::Io(cause) => FormatError::Source(cause.to_string()),
            _ => FormatError::UnexpectedSourceEof {
                expected: offset.saturating_add(buffer.len() as u64),
                available: self.size(),
            },
        })
    }
}

fn damaged(cause: hdf5_pure::Error) -> Error {
    match cause {
        hdf5_pure::Error::Format(FormatError::Source(cause)) => std::io::Error::other(cause).into(),
        hdf5_pure::Error::Format(FormatError::UnsupportedFilter(_)) => Error::Packing,
        cause => Error::damaged("HDF5 file")(cause),
    }
}
