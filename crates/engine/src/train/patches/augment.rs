//! Random changes to a patch that leave its middle, and so its label, where it is.

use std::array::from_fn;

use fastrand::Rng;
use milscope_core::patches::Recipe;

type Matrix = [[f32; 3]; 3];

/// The optical densities of haematoxylin, eosin and DAB (Ruifrok and Johnston, 2001), a row each.
const STAINS: Matrix = [[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]];
/// Its inverse.
const AMOUNTS: Matrix = [
    [1.877_983, -1.007_679, -0.556_116],
    [-0.065_908, 1.134_73, -0.135_522],
    [-0.601_907, -0.480_414, 1.573_588],
];
/// How far a stain's colour and its floor move, as a share of how far its strength does.
const DRIFT: f32 = 0.27;

/// A square of pixels as a recipe varies it, with colours from 0 to 255.
pub(super) fn augment(pixels: &[[u8; 3]], recipe: &Recipe, seed: u64) -> Vec<[f32; 3]> {
    let mut random = Rng::with_seed(seed);
    let turned = turn(pixels, if recipe.turns { random.u8(..8) } else { 0 });
    if recipe.stain_jitter > 0.0 {
        restain(turned, recipe.stain_jitter as f32, &mut random)
    } else {
        turned.map(|pixel| pixel.map(f32::from)).collect()
    }
}

/// One of the square's eight symmetries. Three bits flip it across, down, and about its diagonal.
fn turn(pixels: &[[u8; 3]], way: u8) -> impl Iterator<Item = [u8; 3]> {
    let side = pixels.len().isqrt();
    let flip = move |bit: u8, at| if way & bit == 0 { at } else { side - 1 - at };
    (0..side).flat_map(move |row| {
        (0..side).map(move |column| {
            let (x, y) = (flip(1, column), flip(2, row));
            pixels[if way & 4 == 0 { y * side + x } else { x * side + y }]
        })
    })
}

/// Takes each pixel apart into amounts of stain, and puts it together from slightly other stains
/// (after Tellez et al., 2018). Each amount is multiplied by up to `e^±jitter`.
fn restain(pixels: impl Iterator<Item = [u8; 3]>, jitter: f32, random: &mut Rng) -> Vec<[f32; 3]> {
    let mut draw = |reach: f32| jitter * reach * (2.0 * random.f32() - 1.0);
    let other = STAINS.map(|stain| {
        let strength = draw(1.0).exp();
        stain.map(|density| strength * (density + draw(DRIFT)))
    });
    let (change, floor) =
        (AMOUNTS.map(|row| times(row, other)), times(from_fn(|_| draw(DRIFT)), STAINS));
    let density: [f32; 256] = from_fn(|value| -((value as f32 + 1.0) / 256.0).ln());
    let restain = |pixel: [u8; 3]| {
        let changed = times(pixel.map(|value| density[usize::from(value)]), change);
        from_fn(|at| (256.0 * (-changed[at] - floor[at]).exp() - 1.0).clamp(0.0, 255.0))
    };
    pixels.map(restain).collect()
}

fn times(row: [f32; 3], matrix: Matrix) -> [f32; 3] {
    from_fn(|at| row[0] * matrix[0][at] + row[1] * matrix[1][at] + row[2] * matrix[2][at])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    /// 6 x 6 pixels that are all different, whose middle 2 x 2 have no green.
    fn patch() -> Vec<[u8; 3]> {
        let is_middle = |at: u8| (2..4).contains(&(at / 6)) && (2..4).contains(&(at % 6));
        (0..36).map(|at| [7 * at, if is_middle(at) { 0 } else { 200 }, 250 - at]).collect()
    }

    #[test]
    fn there_are_eight_turns_and_none_moves_the_middle() {
        let (patch, green) =
            (patch(), |pixels: &[[u8; 3]]| Vec::from_iter(pixels.iter().map(|pixel| pixel[1])));
        let all = BTreeSet::from_iter((0..8).map(|way| Vec::from_iter(turn(&patch, way))));
        assert_eq!(all.len(), 8);
        assert!(all.iter().all(|turned| green(turned) == green(&patch)));
    }

    proptest! {
        #[test]
        fn a_slight_jitter_changes_colours_slightly(seed: u64) {
            let gap = |stain_jitter| {
                let varied = augment(&patch(), &Recipe { turns: false, stain_jitter, ..Recipe::COMPACT }, seed);
                let pairs = varied.into_flattened().into_iter().zip(patch().into_flattened());
                pairs.map(|(new, old)| (new - f32::from(old)).abs()).fold(0.0, f32::max)
            };
            prop_assert!(gap(1e-5) < 0.1);
            prop_assert!(gap(0.3) > 3.0);
        }
    }
}
