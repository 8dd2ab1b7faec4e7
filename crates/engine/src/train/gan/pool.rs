//! A CycleGAN's discriminators also see older pictures, which steadies them (Shrivastava et al., 2017).

use burn::tensor::Tensor;
use fastrand::Rng;

const SIZE: usize = 50;

#[derive(Default)]
pub(super) struct Pool(Vec<Tensor<4>>);

impl Pool {
    /// Once it is full, each picture changes places with an older one half the time.
    pub fn exchange(&mut self, pictures: Tensor<4>, random: &mut Rng) -> Tensor<4> {
        let each = pictures.iter_dim(0).map(|picture| {
            if self.0.len() < SIZE {
                self.0.push_mut(picture).clone()
            } else if random.bool() {
                std::mem::replace(&mut self.0[random.usize(..SIZE)], picture)
            } else {
                picture
            }
        });
        Tensor::cat(each.collect(), 0)
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;

    #[test]
    fn once_full_it_gives_an_older_picture_half_the_time() {
        let (mut pool, mut random) = (Pool::default(), Rng::with_seed(1));
        let is_older = Vec::from_iter((0..450_u16).map(|number| {
            let picture = Tensor::full([1; 4], number, &Device::flex());
            pool.exchange(picture, &mut random).into_scalar::<f32>() < number.into()
        }));
        assert!(!is_older[..SIZE].contains(&true));
        assert!(is_older.iter().filter(|&&own| own).count().abs_diff(200) < 30);
    }
}
