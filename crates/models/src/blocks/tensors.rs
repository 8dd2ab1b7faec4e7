//! An image network's checkpoint, with a record of which tensors have been put to use.

use std::collections::{BTreeMap, BTreeSet};

use burn::tensor::{Device, Tensor, TensorData};
use milscope_core::words;
use milscope_formats::{Array, Contents};

use super::Result;
use crate::ImportError;
use crate::fingerprint::Fingerprint;
use crate::import::Weights;

/// The tensors, by their names within the network.
pub(crate) struct Tensors<'a> {
    checkpoint: &'a Contents,
    prefix: &'a str,
    arrays: BTreeMap<&'a str, &'a Array>,
}

impl<'a> Tensors<'a> {
    /// Those whose names start with `prefix`.
    pub fn of(checkpoint: &'a Contents, prefix: &'a str) -> Self {
        let own = |(name, array): (&'a String, _)| Some((name.strip_prefix(prefix)?, array));
        Self { checkpoint, prefix, arrays: checkpoint.arrays.iter().filter_map(own).collect() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.arrays.contains_key(name)
    }

    /// How many of the tensors that `name` gives for 0, 1 and so on there are.
    pub fn count(&self, name: impl Fn(usize) -> String) -> usize {
        (0..self.arrays.len()).take_while(|&index| self.has(&name(index))).count()
    }

    /// The shape of a tensor that is not empty.
    pub fn shape<const AXES: usize>(&self, name: &str) -> Result<[usize; AXES]> {
        let shape =
            self.arrays.get(name).ok_or_else(|| ImportError::Lacks(name.to_owned()))?.shape();
        let misshapen = || ImportError::Misshapen(name.to_owned(), shape.to_vec());
        shape.try_into().ok().filter(|_| !shape.contains(&0)).ok_or_else(misshapen)
    }

    pub fn parameters(&self) -> usize {
        self.arrays.values().fold(0, |sum, array| sum.saturating_add(array.count()))
    }

    pub fn reader<'b>(&'b self, device: &'b Device) -> Reader<'b> {
        let unused = self.arrays.keys().filter(|name| !name.ends_with(".num_batches_tracked"));
        Reader {
            tensors: self,
            device,
            unused: unused.copied().collect(),
            taken: Vec::new(),
            fingerprint: Some(Fingerprint::default()),
        }
    }
}

pub(crate) struct Reader<'a> {
    pub tensors: &'a Tensors<'a>,
    pub device: &'a Device,
    unused: BTreeSet<&'a str>,
    pub taken: Vec<(String, Array)>,
    fingerprint: Option<Fingerprint>,
}

impl Reader<'_> {
    /// Spares the time that hashing takes. The fingerprint is then empty.
    pub fn without_fingerprint(self) -> Self {
        Self { fingerprint: None, ..self }
    }

    /// The values of a tensor that must have this shape.
    pub fn take<const AXES: usize>(
        &mut self,
        name: &str,
        shape: [usize; AXES],
    ) -> Result<Vec<f32>> {
        let actual = self.tensors.shape(name)?;
        if actual != shape {
            return Err(ImportError::Misshapen(name.to_owned(), actual.to_vec()));
        }
        let Tensors { checkpoint, prefix, .. } = self.tensors;
        let values =
            Weights(checkpoint).vector(&format!("{prefix}{name}"), shape.iter().product())?;
        self.unused.remove(name);
        self.taken.push((name.to_owned(), self.tensors.arrays[name].clone()));
        self.fingerprint.iter_mut().for_each(|own| own.extend(&values));
        Ok(values)
    }

    /// Likewise, if there is such a tensor.
    pub fn take_any(&mut self, name: &str, length: usize) -> Result<Option<Vec<f32>>> {
        self.tensors.has(name).then(|| self.take(name, [length])).transpose()
    }

    /// Passes over tensors that are known to have no part in the features.
    pub fn skip(&mut self, prefix: &str) {
        self.unused.retain(|name| !name.starts_with(prefix));
    }

    pub fn upload<const AXES: usize>(
        &self,
        values: Vec<f32>,
        shape: [usize; AXES],
    ) -> Tensor<AXES> {
        Tensor::from_data(TensorData::new(values, shape), self.device)
    }

    /// The fingerprint of what was taken, if nothing is left.
    pub fn finish(self, kind: &str) -> Result<String> {
        if self.unused.is_empty() {
            return Ok(self.fingerprint.map_or_default(|own| own.to_string()));
        }
        Err(ImportError::Unaccounted {
            kind: kind.to_owned(),
            tensors: words::first_few(self.unused),
        })
    }
}
