//! The safetensors format: a JSON table of tensors, then their elements.

use ::safetensors::tensor::{Dtype, Metadata, TensorView};

use milscope_kernels::Number;

use crate::strided::{self, Order};
use crate::{Array, Attribute, Bytes, Contents, Error, Result};

const FORMAT: &str = "safetensors file";

/// The format's own limit on the length of the table.
const TABLE_LIMIT: u64 = 100_000_000;

/// The length of the table, if `head` is the start of a safetensors file.
pub(crate) fn table_size(head: &[u8]) -> Option<u64> {
    let (size, table) = head.split_first_chunk()?;
    let size = u64::from_le_bytes(*size);
    (size <= TABLE_LIMIT && table.starts_with(b"{")).then_some(size)
}

pub(crate) fn open(bytes: &Bytes, table_size: u64) -> Result<Contents> {
    if usize::try_from(bytes.size()).is_err() {
        return Err(Error::BeyondBrowser);
    }
    let table: Metadata =
        serde_json::from_slice(&bytes.read(8, table_size)?).map_err(Error::damaged(FORMAT))?;
    let data = bytes.slice(8 + table_size, table.data_len() as u64)?;

    let mut contents = Contents::new("safetensors");
    let notes = table.metadata().iter().flatten();
    contents
        .attributes
        .extend(notes.map(|(key, text)| (key.clone(), Attribute::Text(text.clone()))));
    for (name, tensor) in table.tensors() {
        let shape: Vec<_> = tensor.shape.iter().map(|&length| length as u64).collect();
        let element = number(tensor.dtype)?.little_endian();
        let elements = data.skip(tensor.data_offsets.0 as u64)?;
        let array = strided::array(&elements, &shape, element, Order::RowMajor)?;
        contents.arrays.insert(name, array);
    }
    Ok(contents)
}

/// Encodes arrays as float32, with one entry of metadata.
pub fn encode<'a>(
    arrays: impl IntoIterator<Item = (&'a str, &'a Array)>,
    (key, text): (&str, String),
) -> Result<Vec<u8>> {
    let mut tensors = Vec::new();
    for (name, array) in arrays {
        let bytes: Vec<_> = array.to_f32()?.into_iter().flat_map(f32::to_le_bytes).collect();
        tensors.push((name, array.shape().to_vec(), bytes));
    }
    let mut views = Vec::new();
    for (name, shape, bytes) in &tensors {
        views.push((
            name,
            TensorView::new(Dtype::F32, shape.clone(), bytes).map_err(Error::damaged(FORMAT))?,
        ));
    }
    let metadata = [(key.to_owned(), text)].into();
    ::safetensors::serialize(views, Some(metadata)).map_err(Error::damaged(FORMAT))
}

fn number(dtype: Dtype) -> Result<Number> {
    Ok(match dtype {
        Dtype::BOOL | Dtype::U8 => Number::U8,
        Dtype::U16 => Number::U16,
        Dtype::U32 => Number::U32,
        Dtype::U64 => Number::U64,
        Dtype::I8 => Number::I8,
        Dtype::I16 => Number::I16,
        Dtype::I32 => Number::I32,
        Dtype::I64 => Number::I64,
        Dtype::F16 => Number::F16,
        Dtype::BF16 => Number::Bf16,
        Dtype::F32 => Number::F32,
        Dtype::F64 => Number::F64,
        other => return Err(Error::NotNumbers(other.to_string())),
    })
}
