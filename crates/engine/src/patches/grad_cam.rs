//! Grad-CAM (Selvaraju et al., 2017): `relu(Σₖ αₖ Aₖ)`, where `Aₖ` is a channel of the classifier's last
//! map, and `αₖ` the mean gradient there of a class's logit less the mean of the others'.

use burn::tensor::activation::relu;
use burn::tensor::{Tensor, TensorData};
use milscope_models::classifier::{Classifier, Pass};
use milscope_slides::RgbImage;

use super::PatchPredictor;
use crate::Failure;
use crate::batches::ImageNetwork;
use crate::stream::fetch;

impl PatchPredictor {
    /// Where a patch of the classifier's size speaks for a `class`: a square of cells, row after row,
    /// of which the hottest is 1 unless all are 0.
    pub async fn explain(&self, patch: &RgbImage, class: usize) -> Result<Vec<f32>, Failure> {
        let (Classifier { stem, body, info }, device) =
            (&self.classifier, &ImageNetwork::engine(self).device);
        let side = stem.preparation.crop;
        let pixels = TensorData::new(self.prepare(std::slice::from_ref(patch)), [1, side, side, 3]);
        let maps = body.maps(stem.maps(Tensor::from_data(pixels, device)), &mut Pass::Inference);

        let (tracked, others) =
            (maps.clone().autodiff().require_grad(), info.subject.classes.len() - 1);
        let logits = body.logits(tracked.clone(), &mut Pass::Inference);
        let own = logits.clone().narrow(1, class, 1).sum();
        let gradients = (own.clone() - (logits.sum() - own) / others as f32).backward();
        let slopes =
            tracked.grad(&gradients).ok_or_else(|| Failure::device("it gave no gradient"))?;
        let weights = slopes.mean_dim(1).mean_dim(2);

        let heat = fetch([relu((maps * weights).sum_dim(3))]).await?.concat();
        let hottest = heat.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        Ok(heat.into_iter().map(|heat| heat / hottest).collect())
    }
}
