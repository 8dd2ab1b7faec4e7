//! NumPy's `.npy` format: a Python literal that describes the array, then its elements.

use std::collections::BTreeMap;

use npyz::{DType, Endianness, NpyHeader, TypeStr};

use milscope_kernels::{Element, Number};

use crate::strided::{self, Order};
use crate::{Array, Bytes, Contents, Error, Result};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy itself refuses headers above 10,000 bytes.
const HEADER_LIMIT: u64 = 10_240;

pub(crate) fn open(bytes: &Bytes) -> Result<Array> {
    let head = bytes.head(HEADER_LIMIT)?;
    let header = header_bytes(&head).ok_or_else(|| damaged("its header is incomplete"))?;
    check_parseable(header)?;
    let parsed = NpyHeader::from_reader(header).map_err(|_| damaged("its header is unreadable"))?;

    let element = match parsed.dtype() {
        dtype if dtype.uses_pickled_array() => return Err(Error::Objects),
        DType::Plain(type_string) => element(&type_string)?,
        other => return Err(Error::NotNumbers(other.descr())),
    };
    let order = match parsed.order() {
        npyz::Order::C => Order::RowMajor,
        npyz::Order::Fortran => Order::ColumnMajor,
    };
    strided::array(&bytes.skip(header.len() as u64)?, parsed.shape(), element, order)
}

/// The arrays of an `.npz`, which is a zip archive of `.npy` files. Those that hold no numbers,
/// such as a slide's name, do not keep the others from being read.
pub(crate) fn open_archive(members: &BTreeMap<String, Bytes>) -> Result<Contents> {
    let mut contents = Contents::new("NumPy archive");
    for (path, bytes) in members {
        let name = path.strip_suffix(".npy").ok_or(Error::Archive)?;
        let array = match open(bytes) {
            Err(Error::Objects) => Array::unreadable("object".to_owned()),
            Err(Error::NotNumbers(kind)) => Array::unreadable(kind),
            array => array?,
        };
        contents.arrays.insert(name.to_owned(), array);
    }
    Ok(contents)
}

/// The element that a type string such as `<f4` describes.
pub(crate) fn element(type_string: &TypeStr) -> Result<Element> {
    let number = Number::from_kind(type_string.type_char().to_str(), type_string.size_field());
    Ok(Element {
        number: number.ok_or_else(|| Error::NotNumbers(type_string.to_string()))?,
        big_endian: type_string.endianness() == Endianness::Big,
    })
}

/// Everything before the elements. `npyz` would allocate whatever length the file declares.
fn header_bytes(head: &[u8]) -> Option<&[u8]> {
    let length = match head.strip_prefix(MAGIC)? {
        [1, _, rest @ ..] => 10 + usize::from(u16::from_le_bytes(*rest.first_chunk()?)),
        [_, _, rest @ ..] => (u32::from_le_bytes(*rest.first_chunk()?) as usize).checked_add(12)?,
        _ => return None,
    };
    head.get(..length)
}

/// `npyz` parses by recursion and backtracking, so it must be kept from deep nesting. An array
/// of plain numbers has two brackets in its header: the dictionary's and the shape's.
fn check_parseable(header: &[u8]) -> Result<()> {
    let literal = header.get(10..).unwrap_or_default();
    match literal.iter().filter(|byte| b"{[(".contains(byte)).count() {
        ..=4 => Ok(()),
        _ => Err(Error::NotNumbers("record".to_owned())),
    }
}

fn damaged(detail: &str) -> Error {
    Error::damaged("NumPy file")(detail)
}
