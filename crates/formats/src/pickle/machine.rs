//! The stack machine of pickle protocols 2 to 5. Opcodes are named as in Python's `pickletools`.
//!
//! It never goes back in its input, and no opcode makes more than one value, so time and memory
//! are in proportion to the pickle's size.

use std::collections::HashMap;

use super::input::{Input, LONGEST_TEXT, damaged};
use super::{Id, Object, Pickle, Value};
use crate::{Bytes, Error, Result, limits};

pub(super) fn run(bytes: &Bytes) -> Result<Pickle> {
    let mut machine = Machine {
        input: Input::new(bytes),
        values: Vec::new(),
        stack: Vec::new(),
        marks: Vec::new(),
        memo: HashMap::new(),
    };
    for _ in 0..limits::PICKLE_OPCODES {
        match machine.input.array()? {
            [b'.'] /* STOP */ => {
                let root = machine.pop()?;
                return Ok(Pickle { values: machine.values, root, size: machine.input.position });
            }
            [opcode] => machine.step(opcode)?,
        }
    }
    Err(Error::Intricate)
}

struct Machine<'a> {
    input: Input<'a>,
    values: Vec<Value>,
    stack: Vec<Id>,
    /// The heights that the stack had at each `MARK`.
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

impl Machine<'_> {
    #[rustfmt::skip]
    fn step(&mut self, opcode: u8) -> Result<()> {
        match opcode {
            0x80 /* PROTO */       => drop(self.input.leave(1)?),
            0x95 /* FRAME */       => drop(self.input.leave(8)?),
            0x98 /* READONLY_BUFFER */ => {}
            b'(' /* MARK */        => self.marks.push(self.stack.len()),
            b'0' /* POP */         => _ = self.pop()?,
            b'1' /* POP_MARK */    => drop(self.pop_to_mark()?),
            b'2' /* DUP */         => self.stack.push(self.top()?),
            b'q' /* BINPUT */      => self.remember::<1>()?,
            b'r' /* LONG_BINPUT */ => self.remember::<4>()?,
            0x94 /* MEMOIZE */     => _ = self.memo.insert(self.memo.len() as u64, self.top()?),
            b'h' /* BINGET */      => self.recall::<1>()?,
            b'j' /* LONG_BINGET */ => self.recall::<4>()?,
            b'a' /* APPEND */      => self.pop_last(1).and_then(|new| self.append(new))?,
            b'e' /* APPENDS */ | 0x90 /* ADDITEMS */ => self.pop_to_mark().and_then(|new| self.append(new))?,
            b's' /* SETITEM */     => self.pop_last(2).and_then(|new| self.set_items(&new))?,
            b'u' /* SETITEMS */    => self.pop_to_mark().and_then(|new| self.set_items(&new))?,
            b'b' /* BUILD */       => self.build()?,
            _ => {
                let value = self.make(opcode)?;
                self.stack.push(Id(self.values.len() as u32));
                self.values.push(value);
            }
        }
        Ok(())
    }

    /// The opcodes that push a new value.
    #[rustfmt::skip]
    fn make(&mut self, opcode: u8) -> Result<Value> {
        let input = &mut self.input;
        Ok(match opcode {
            b'N' /* NONE */     => Value::Nothing,
            0x88 /* NEWTRUE */  => Value::Int(1),
            0x89 /* NEWFALSE */ => Value::Int(0),
            b'K' /* BININT1 */  => Value::Int(input.unsigned::<1>()?.cast_signed()),
            b'M' /* BININT2 */  => Value::Int(input.unsigned::<2>()?.cast_signed()),
            b'J' /* BININT */   => Value::Int(i32::from_le_bytes(input.array()?).into()),
            0x8a /* LONG1 */    => long::<1>(input)?,
            0x8b /* LONG4 */    => long::<4>(input)?,
            b'G' /* BINFLOAT */ => Value::Float(f64::from_be_bytes(input.array()?)),

            0x8c /* SHORT_BINUNICODE */ | b'U' /* SHORT_BINSTRING */ => text::<1>(input)?,
            b'X' /* BINUNICODE */ | b'T' /* BINSTRING */ => text::<4>(input)?,
            0x8d /* BINUNICODE8 */    => text::<8>(input)?,
            b'C' /* SHORT_BINBYTES */ => binary::<1>(input)?,
            b'B' /* BINBYTES */       => binary::<4>(input)?,
            0x8e /* BINBYTES8 */ | 0x96 /* BYTEARRAY8 */ => binary::<8>(input)?,

            b')' /* EMPTY_TUPLE */ | b']' /* EMPTY_LIST */ | 0x8f /* EMPTY_SET */ => Value::Sequence(Vec::new()),
            0x85..=0x87 /* TUPLE1 to TUPLE3 */ => Value::Sequence(self.pop_last(usize::from(opcode - 0x84))?),
            b't' /* TUPLE */ | b'l' /* LIST */ | 0x91 /* FROZENSET */ => Value::Sequence(self.pop_to_mark()?),
            b'}' /* EMPTY_DICT */ => Value::Dict(Vec::new()),

            b'c' /* GLOBAL */       => Value::Global(format!("{}.{}", input.line()?, input.line()?)),
            0x93 /* STACK_GLOBAL */ => self.global()?,
            b'Q' /* BINPERSID */    => Value::Persistent(self.pop()?),
            b'R' /* REDUCE */ | 0x81 /* NEWOBJ */ => self.call()?,
            0x92 /* NEWOBJ_EX */    => self.pop().and_then(|_keywords| self.call())?,
            _ => return Err(damaged(&format!("it has the unknown opcode {opcode:#04x}"))),
        })
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().ok_or_else(out_of_order)
    }

    fn top_mut(&mut self) -> Result<&mut Value> {
        let Id(top) = self.top()?;
        Ok(&mut self.values[top as usize])
    }

    fn pop(&mut self) -> Result<Id> {
        self.stack.pop().ok_or_else(out_of_order)
    }

    fn pop_last(&mut self, count: usize) -> Result<Vec<Id>> {
        let height = self.stack.len().checked_sub(count).ok_or_else(out_of_order)?;
        Ok(self.stack.drain(height..).collect())
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>> {
        let count = self.marks.pop().and_then(|height| self.stack.len().checked_sub(height));
        self.pop_last(count.ok_or_else(out_of_order)?)
    }

    fn remember<const KEY_SIZE: usize>(&mut self) -> Result<()> {
        self.memo.insert(self.input.unsigned::<KEY_SIZE>()?, self.top()?);
        Ok(())
    }

    fn recall<const KEY_SIZE: usize>(&mut self) -> Result<()> {
        self.stack
            .push(*self.memo.get(&self.input.unsigned::<KEY_SIZE>()?).ok_or_else(out_of_order)?);
        Ok(())
    }

    fn append(&mut self, new: Vec<Id>) -> Result<()> {
        match self.top_mut()? {
            Value::Sequence(elements) => elements.extend(new),
            Value::Object(object) => object.elements.extend(new),
            _ => return Err(out_of_order()),
        }
        Ok(())
    }

    fn set_items(&mut self, new: &[Id]) -> Result<()> {
        let pairs = new.as_chunks().0.iter().map(|&[key, value]| (key, value));
        match self.top_mut()? {
            Value::Dict(items) => items.extend(pairs),
            Value::Object(object) => object.items.extend(pairs),
            _ => return Err(out_of_order()),
        }
        Ok(())
    }

    fn build(&mut self) -> Result<()> {
        let state = self.pop()?;
        let Value::Object(object) = self.top_mut()? else { return Err(out_of_order()) };
        object.state = Some(state);
        Ok(())
    }

    fn call(&mut self) -> Result<Value> {
        let (arguments, class) = (self.pop()?, self.pop()?);
        let (items, elements) = Default::default();
        Ok(Value::Object(Box::new(Object { class, arguments, state: None, items, elements })))
    }

    fn global(&mut self) -> Result<Value> {
        /// Both texts can come from the memo, so their copy must be kept small.
        const LONGEST_NAME: usize = 128;
        match [self.pop()?, self.pop()?].map(|Id(id)| &self.values[id as usize]) {
            [Value::Text(name), Value::Text(module)]
                if module.len() + name.len() <= LONGEST_NAME =>
            {
                Ok(Value::Global(format!("{module}.{name}")))
            }
            _ => Ok(Value::Nothing),
        }
    }
}

/// Bytes after their length, which is `PREFIX` bytes long. Likewise below.
fn binary<const PREFIX: usize>(input: &mut Input) -> Result<Value> {
    let size = input.unsigned::<PREFIX>()?;
    input.leave(size).map(Value::Binary)
}

fn text<const PREFIX: usize>(input: &mut Input) -> Result<Value> {
    let size = input.unsigned::<PREFIX>()?;
    if size > LONGEST_TEXT {
        return input.leave(size).map(Value::LongText);
    }
    Ok(Value::Text(String::from_utf8_lossy(&input.take(size)?).into_owned()))
}

/// A little-endian integer in two's complement.
fn long<const PREFIX: usize>(input: &mut Input) -> Result<Value> {
    let size = input.unsigned::<PREFIX>()?;
    if size > 8 {
        return input.leave(size).map(|_| Value::Nothing);
    }
    let bytes = input.take(size)?;
    let sign = -i64::from(bytes.last().is_some_and(|&high| high >= 0x80));
    Ok(Value::Int(bytes.iter().rev().fold(sign, |number, &byte| number << 8 | i64::from(byte))))
}

fn out_of_order() -> Error {
    damaged("its instructions are out of order")
}
