//! The layers that act otherwise in training: dropout and batch normalisation.
//!
//! No running averages are kept in training. The statistics that inference uses are
//! [measured](Body::measured) afterwards, with the weights as they then are and without dropout.

use std::collections::HashMap;

use burn::module::{Module, ModuleMapper, Param, ParamId};
use burn::tensor::Tensor;
use fastrand::Rng;
use milscope_kernels::Activation;

use super::Body;
use crate::blocks::{Parts, Result, Start};
use crate::dropout::dropout;
use crate::ops::{batch_norm, moments};

/// What a body is being run for.
pub enum Pass<'a> {
    /// For its result.
    Inference,
    /// For its gradient, with this share dropped.
    Training(f64, &'a mut Rng),
    /// For each batch's statistics, which are noted under the parameters that are to hold them.
    Measuring(&'a mut HashMap<ParamId, Vec<Tensor<1>>>),
}

impl Pass<'_> {
    pub(super) fn dropout(&mut self, input: Tensor<4>) -> Tensor<4> {
        let Self::Training(rate, random) = self else { return input };
        dropout(input, *rate, random)
    }
}

/// Batch normalisation (Ioffe and Szegedy, 2015).
#[derive(Module, Debug)]
pub(super) struct BatchNorm {
    pub gain: Param<Tensor<1>>,
    pub bias: Param<Tensor<1>>,
    pub mean: Param<Tensor<1>>,
    pub variance: Param<Tensor<1>>,
}

impl BatchNorm {
    pub fn new(name: &str, width: usize, parts: &mut Parts) -> Result<Self> {
        let mut part =
            |part, start| parts.values(&format!("{name}.{part}"), [width], Start::Constant(start));
        Ok(Self {
            gain: part("weight", 1.0)?,
            bias: part("bias", 0.0)?,
            mean: part("running_mean", 0.0)?,
            variance: part("running_var", 1.0)?,
        })
    }

    /// The scale and the shift that it comes down to in inference.
    pub fn affine(&self) -> [Tensor<1>; 2] {
        let scale =
            self.gain.val() / (self.variance.val() + milscope_kernels::BatchNorm::EPSILON).sqrt();
        [scale.clone(), self.bias.val() - self.mean.val() * scale]
    }

    /// By the batch's own statistics.
    pub fn of_batch(&self, input: Tensor<4>, activation: Activation, pass: &mut Pass) -> Tensor<4> {
        if let Pass::Measuring(found) = pass {
            for (id, row) in
                [self.mean.id, self.variance.id].into_iter().zip(moments(input.clone()).iter_dim(0))
            {
                found.entry(id).or_default().push(row.reshape([-1]));
            }
        }
        batch_norm(input, [self.gain.val(), self.bias.val()], activation)
    }
}

impl Body {
    /// Ready for inference: each normalisation has the mean of the statistics that it meets in some
    /// `batches`. None is taken unless there is a normalisation.
    pub fn measured<E>(
        self,
        batches: impl Iterator<Item = Result<Tensor<4>, E>>,
    ) -> Result<Self, E> {
        struct Settle(HashMap<ParamId, Vec<Tensor<1>>>);

        impl ModuleMapper for Settle {
            fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
                let Some(all) = self.0.remove(&param.id) else { return param };
                param.map(|old| Tensor::<1>::stack::<2>(all, 0).mean_dim(0).reshape(old.shape()))
            }
        }

        let mut found = HashMap::new();
        for batch in batches {
            self.maps(batch?, &mut Pass::Measuring(&mut found));
            if found.is_empty() {
                break;
            }
        }
        Ok(self.map(&mut Settle(found)))
    }
}
