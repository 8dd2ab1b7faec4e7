//! Annotations as lines, edged in white so that they show on any map and any tissue.

use milscope_core::annotation::{Annotations, Form, Mark};
use milscope_core::colour::{self, Rgb};
use milscope_core::geometry::{Rect, Transform, Vec2};
use milscope_core::layout::Layout;

use crate::{Paint, Pixmap};

/// The colour of a class of annotation, which is that of the patches that it labels.
pub(crate) fn colour(class: Option<usize>) -> Rgb {
    class.map_or(Rgb(40, 44, 52), |class| colour::label(class + 1))
}

impl Paint for Annotations {
    fn paint(&self, image: &mut Pixmap, layout: &Layout, image_from_slide: Transform, pen: f64) {
        let Some(px_per_unit) = layout.px_per_unit() else { return };
        let image_from_px = image_from_slide * Transform::scaling(px_per_unit.recip());
        let in_view = image_from_px.inverse().rect(Rect::of_size(image.size()).grown(5.0 * pen));
        let marks = Vec::from_iter(self.marks.iter().filter(|mark| mark.bounds.meets(in_view)));
        for (edging, radius) in [(Some(Rgb(255, 255, 255)), 1.9), (None, 1.0)] {
            for Mark { class, form, .. } in &marks {
                let colour = edging.unwrap_or_else(|| colour(*class));
                let radius = pen * (radius + if let Form::Point(_) = form { 2.0 } else { 0.0 });
                for path in form.paths() {
                    let sides = coarse_sides(
                        path,
                        matches!(form, Form::Area(_)),
                        pen / image_from_px.scale,
                    );
                    for side in sides.filter(|&[a, b]| {
                        Rect::square(a, 0.0).union(Rect::square(b, 0.0)).meets(in_view)
                    }) {
                        line(image, side.map(|end| image_from_px.point(end)), radius, colour);
                    }
                }
            }
        }
    }
}

/// A path's sides, passing over vertices within `step` of the last. An outline that was drawn
/// close up has hundreds to a pixel when seen from afar.
fn coarse_sides(path: &[Vec2], is_closed: bool, step: f64) -> impl Iterator<Item = [Vec2; 2]> {
    let end = if is_closed { path.first() } else { path.last() };
    let vertices = path.iter().map(|vertex| (vertex, false)).chain(end.map(|end| (end, true)));
    let mut from = path.first().copied().unwrap_or_default();
    vertices.filter_map(move |(&to, is_end)| {
        let is_far = (to.x - from.x).abs() > step || (to.y - from.y).abs() > step;
        (is_far || is_end).then(|| [std::mem::replace(&mut from, to), to])
    })
}

/// Draws all that is within `radius` of a segment, with smooth edges.
fn line(image: &mut Pixmap, [a, b]: [Vec2; 2], radius: f64, colour: Rgb) {
    let (reach, along) = (radius + 1.0, b - a);
    let Rect { min, max } = Rect::square(a, 0.0).union(Rect::square(b, 0.0)).grown(reach);
    // How far along the segment it is at some height, or at the end nearest to that.
    let at_height =
        |y: f64, level| if along.y == 0.0 { level } else { ((y - a.y) / along.y).clamp(0.0, 1.0) };
    let squared_length = (along.x * along.x + along.y * along.y).max(f64::MIN_POSITIVE);

    for y in min.y as usize..(max.y as usize).min(image.height()) {
        let middle = y as f64 + 0.5;
        let [from, to] = [at_height(middle - reach, 0.0), at_height(middle + reach, 1.0)]
            .map(|t| a.x + along.x * t);
        let columns = (from.min(to) - reach) as usize..(from.max(to) + reach) as usize;
        let row = image.row_mut(y).iter_mut().enumerate();
        for (x, pixel) in row.take(columns.end).skip(columns.start) {
            let from_a = Vec2::new(x as f64 + 0.5, middle) - a;
            let t = ((from_a.x * along.x + from_a.y * along.y) / squared_length).clamp(0.0, 1.0);
            let off = from_a - along * t;
            let cover = (radius + 0.5 - (off.x * off.x + off.y * off.y).sqrt()).min(1.0) as f32;
            if cover > 0.0 {
                Pixmap::tint(pixel, colour.to_rgba(), if pixel[3] == 0 { 1.0 } else { cover });
                pixel[3] = pixel[3].max((255.0 * cover) as u8);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_coarse_path_keeps_its_ends() {
        let path = [0.0, 0.5, 3.0, 3.5].map(Vec2::splat);
        let sides = |is_closed| {
            Vec::from_iter(
                coarse_sides(&path, is_closed, 1.0)
                    .map(|side| side.map(|end| (10.0 * end.x) as i32)),
            )
        };
        assert_eq!([sides(false), sides(true)], [[[0, 30], [30, 35]], [[0, 30], [30, 0]]]);
    }

    proptest! {
        #[test]
        fn a_line_covers_what_is_near_it_even_from_far_outside(
            ends in prop::array::uniform2([-60.0..90.0, -60.0..90.0].prop_map(Vec2::from)),
        ) {
            let mut image = Pixmap::filled(30, 30, [0; 4]);
            line(&mut image, ends, 2.0, Rgb(1, 2, 3));
            let path = Vec::from_iter((0..=600).map(|i| ends[0] + (ends[1] - ends[0]) * (f64::from(i) / 600.0)));
            for (index, pixel) in image.as_bytes().as_chunks::<4>().0.iter().enumerate().step_by(7) {
                let centre = Vec2::new((index % 30) as f64 + 0.5, (index / 30) as f64 + 0.5);
                let distance = path.iter().map(|&point| (point - centre).length()).fold(f64::MAX, f64::min);
                prop_assert!((f64::from(pixel[3]) / 255.0 - (2.5 - distance).clamp(0.0, 1.0)).abs() < 0.05);
            }
        }
    }
}
