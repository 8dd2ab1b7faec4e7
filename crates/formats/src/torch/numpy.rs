//! The calls by which a pickle rebuilds a NumPy array.

use std::io::{self, BufRead, BufReader, Read};

use milscope_kernels::Element;

use crate::decoded::decoded;
use crate::pickle::{Id, Pickle, Value};
use crate::strided::{self, Order};
use crate::{Array, Bytes, Result, npy};

/// The array that a value stands for, if it stands for one.
pub(super) fn read(pickle: &Pickle, id: Id) -> Option<Result<Array>> {
    let (function, call) = pickle.call(id)?;
    let state = call.state.map_or(&[][..], |state| pickle.elements(state));
    let name = function.strip_prefix("numpy.")?.rsplit('.').next()?;
    let (shape, dtype, is_fortran, data) = match (name, pickle.elements(call.arguments), state) {
        ("_reconstruct", _, &[_version, shape, dtype, fortran, data]) => {
            (shape, dtype, pickle.count(fortran).map(|flag| flag == 1), data)
        }
        ("_frombuffer", &[data, dtype, shape, order], _) => {
            (shape, dtype, pickle.text(order).map(|order| order == "F"), data)
        }
        ("_reconstruct" | "_frombuffer", ..) => return Some(Ok(unreadable())),
        _ => return None,
    };
    let array = || {
        let (shape, element) = (pickle.counts(shape)?, element(pickle, dtype)?);
        let size =
            shape.iter().try_fold(element.size() as u64, |all, &length| all.checked_mul(length))?;
        let order = if is_fortran? { Order::ColumnMajor } else { Order::RowMajor };
        Some(strided::array(&bytes(pickle, data, size)?, &shape, element, order))
    };
    Some(array().unwrap_or_else(|| Ok(unreadable())))
}

fn unreadable() -> Array {
    Array::unreadable("object or text".to_owned())
}

/// Reads `dtype("f4", …)`, whose state has the byte order.
fn element(pickle: &Pickle, dtype: Id) -> Option<Element> {
    let (_, call) = pickle.call(dtype)?;
    let kind = pickle.text(*pickle.elements(call.arguments).first()?)?;
    let order = pickle.text(*pickle.elements(call.state?).get(1)?)?;
    npy::element(&format!("{order}{kind}").parse().ok()?).ok()
}

/// Protocol 2, which torch uses, has no bytes. It writes `encode(text, "latin1")` for them.
fn bytes(pickle: &Pickle, data: Id, size: u64) -> Option<Bytes> {
    let text = match (pickle.get(data), pickle.call(data)) {
        (Value::Binary(bytes), _) => return Some(bytes.clone()),
        _ if size == 0 => return Some(Bytes::new(Vec::new())),
        (_, Some(("_codecs.encode", call))) => *pickle.elements(call.arguments).first()?,
        _ => return None,
    };
    let utf8 = match pickle.get(text) {
        Value::Text(text) => Bytes::new(text.clone().into_bytes()),
        Value::LongText(bytes) => bytes.clone(),
        _ => return None,
    };
    (size <= utf8.size()).then(|| {
        decoded(size, move || Latin1 { utf8: BufReader::new(utf8.reader()), high_bits: 0 })
    })
}

/// Turns UTF-8 for characters up to U+00FF into one byte for each.
struct Latin1<R> {
    utf8: R,
    /// From the first byte of a character whose second is still to come.
    high_bits: u8,
}

impl<R: BufRead> Read for Latin1<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut written = 0;
        while written == 0 {
            let input = self.utf8.fill_buf()?;
            let input = &input[..input.len().min(buffer.len())];
            if input.is_empty() {
                break;
            }
            // Without branches, since the high bits of floats are as good as random.
            for &byte in input {
                let is_first = byte >= 0xc0;
                buffer[written] = if byte >= 0x80 { self.high_bits | byte & 0x3f } else { byte };
                self.high_bits = byte << 6;
                written += usize::from(!is_first);
            }
            let consumed = input.len();
            self.utf8.consume(consumed);
        }
        Ok(written)
    }
}
