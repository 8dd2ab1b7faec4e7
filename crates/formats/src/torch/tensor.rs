//! The calls by which a pickle rebuilds a tensor.

use std::collections::HashMap;

use milscope_kernels::{Element, Number};

use crate::pickle::{Id, Pickle, Value};
use crate::strided::{self, Order};
use crate::{Array, Bytes, Error, Result};

/// The data of a file's tensors.
#[derive(Default)]
pub(super) struct Storages<'a> {
    pub by_key: HashMap<&'a str, Bytes>,
    pub big_endian: bool,
}

/// A pickle's reference to a storage.
pub(super) struct StorageRef<'a> {
    pub key: &'a str,
    pub number: Number,
    /// Old files can refer to a part of a storage; this is where it starts, in elements.
    offset: u64,
}

impl<'a> StorageRef<'a> {
    /// Reads `("storage", class, key, device, elements[, part])`.
    pub fn read(pickle: &'a Pickle, id: Id) -> Option<Self> {
        let &[_, class, key, _device, _elements, ref part @ ..] = pickle.elements(id) else {
            return None;
        };
        let number = match pickle.global(class)?.rsplit('.').next()? {
            "DoubleStorage" => Number::F64,
            "FloatStorage" => Number::F32,
            "HalfStorage" => Number::F16,
            "BFloat16Storage" => Number::Bf16,
            "LongStorage" => Number::I64,
            "IntStorage" => Number::I32,
            "ShortStorage" => Number::I16,
            "CharStorage" => Number::I8,
            "ByteStorage" | "BoolStorage" => Number::U8,
            _ => return None,
        };
        let offset = match part.first().map(|&part| pickle.elements(part)) {
            Some(&[_key, offset, _elements]) => pickle.count(offset)?,
            _ => 0,
        };
        Some(Self { key: pickle.text(key)?, number, offset })
    }
}

/// The tensor that a value stands for, if it stands for one. One of a kind that cannot be read
/// is still an array, so that it cannot be overlooked.
pub(super) fn read(pickle: &Pickle, id: Id, storages: &Storages) -> Option<Result<Array>> {
    let call =
        |id| pickle.call(id).map(|(function, call)| (function, pickle.elements(call.arguments)));
    let (mut function, mut arguments) = call(id)?;
    if function.starts_with("torch._utils._rebuild_parameter") {
        (function, arguments) = call(*arguments.first()?)?;
    }
    if let ("torch._tensor._rebuild_from_type_v2", &[inner, _subclass, inner_arguments, ..]) =
        (function, arguments)
    {
        (function, arguments) = (pickle.global(inner)?, pickle.elements(inner_arguments));
    }

    let dense = match function.strip_prefix("torch._utils._rebuild_")? {
        "tensor" | "tensor_v2" => dense(pickle, arguments, storages),
        _ => None,
    };
    Some(dense.unwrap_or_else(|| Ok(Array::unreadable("sparse, quantised or complex".to_owned()))))
}

fn dense(pickle: &Pickle, arguments: &[Id], storages: &Storages) -> Option<Result<Array>> {
    // A seventh argument would say that the values are negated or conjugated.
    let (&[storage, offset, shape, strides], ..=6) = (arguments.first_chunk()?, arguments.len())
    else {
        return None;
    };
    // Python's own `pickle.dump` hides each storage in a call to `torch.load`.
    let Value::Persistent(storage) = *pickle.get(storage) else { return Some(Err(Error::Pickled)) };
    let StorageRef { key, number, offset: part } = StorageRef::read(pickle, storage)?;
    let (shape, strides) = (pickle.counts(shape)?, pickle.counts(strides)?);
    let element = Element { number, big_endian: storages.big_endian };
    let start = pickle.count(offset)?.saturating_add(part).saturating_mul(element.size() as u64);

    let bytes = storages.by_key.get(key).filter(|_| shape.len() == strides.len());
    let bytes = bytes.ok_or_else(|| Error::damaged("checkpoint")("a tensor has no data"));
    Some(bytes.and_then(|bytes| {
        strided::array(&bytes.skip(start)?, &shape, element, Order::Strides(strides))
    }))
}
