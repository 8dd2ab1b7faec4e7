//! Files written by `torch.save` and `torch.jit.save`, and plain pickles.
//!
//! Each is a pickle whose tensors are views of storages kept outside it: in a zip archive since
//! PyTorch 1.6, and after the pickle before that.

mod numpy;
mod tensor;
mod walk;

use std::collections::{BTreeMap, HashMap};

use self::tensor::{StorageRef, Storages};
use crate::pickle::{Pickle, Value};
use crate::{Array, Bytes, Contents, Error, Result};

/// The integer with which a legacy file starts, as a pickle holds it.
const LEGACY_MAGIC: &[u8] = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

/// The folder of an archive in which torch has put everything, if it is one of torch's.
pub(crate) fn archive_root(members: &BTreeMap<String, Bytes>) -> Option<&str> {
    let roots = members.keys().filter_map(|path| path.strip_suffix("/data.pkl"));
    roots.min_by_key(|root| root.len())
}

pub(crate) fn open_archive(members: &BTreeMap<String, Bytes>, root: &str) -> Result<Contents> {
    let member = |name: &str| members.get(&format!("{root}/{name}"));
    let folder = format!("{root}/data/");
    let storages = members
        .iter()
        .filter_map(|(path, bytes)| Some((path.strip_prefix(&folder)?, bytes.clone())));
    let byte_order = member("byteorder").map(|order| order.head(3)).transpose()?;
    let storages = Storages {
        by_key: storages.collect(),
        big_endian: byte_order.is_some_and(|order| order == b"big"),
    };

    let format = if member("constants.pkl").is_some() { "TorchScript" } else { "PyTorch" };
    let pickle = Pickle::read(&members[&format!("{root}/data.pkl")])?;
    let mut contents = walk::contents(format, &pickle, &storages)?;
    // Tensors that TorchScript has built into its code are weights too, of unknown use.
    if members.keys().any(|path| path.starts_with(&format!("{root}/constants/"))) {
        contents.arrays.insert("constants".to_owned(), Array::unreadable("constant".to_owned()));
    }
    Ok(contents)
}

/// Opens a file that starts with a pickle.
pub(crate) fn open_pickles(bytes: &Bytes) -> Result<Contents> {
    let mut rest = bytes.clone();
    let mut next = || {
        let pickle = Pickle::read(&rest)?;
        rest = rest.skip(pickle.size)?;
        Ok::<_, Error>(pickle)
    };
    let first = next()?;
    if !bytes.head(32)?.windows(LEGACY_MAGIC.len()).any(|window| window == LEGACY_MAGIC) {
        return walk::contents("pickle", &first, &Storages::default());
    }
    let (_version, _system, pickle, keys) = (next()?, next()?, next()?, next()?);
    walk::contents("PyTorch (legacy)", &pickle, &legacy_storages(&pickle, &keys, rest)?)
}

/// The storages lie end to end in the order of `keys`, each after its number of elements. Only
/// the references to them say how large an element is.
fn legacy_storages<'a>(pickle: &'a Pickle, keys: &Pickle, mut rest: Bytes) -> Result<Storages<'a>> {
    let references = pickle.values().filter_map(|value| match value {
        Value::Persistent(id) => StorageRef::read(pickle, *id),
        _ => None,
    });
    let numbers: HashMap<_, _> = references.map(|storage| (storage.key, storage.number)).collect();

    let mut storages = Storages::default();
    for &key in keys.elements(keys.root) {
        let known = keys.text(key).and_then(|key| numbers.get_key_value(key));
        let (&key, number) = known.ok_or(Error::Pickled)?;
        let mut count = [0; 8];
        rest.fill(0, &mut count)?;
        let size = u64::from_le_bytes(count).saturating_mul(number.little_endian().size() as u64);
        storages.by_key.insert(key, rest.slice(8, size)?);
        rest = rest.skip(8 + size)?;
    }
    Ok(storages)
}
