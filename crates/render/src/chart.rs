//! Plots of a classifier's results, as SVG.

use milscope_core::colour;
use milscope_core::metrics::{Outcome, auc, calibration, positive_classes, roc_curve};

/// The side of the plotted square, and the room to its left and above it.
const SIDE: f64 = 360.0;
const LEFT: f64 = 64.0;
const TOP: f64 = 44.0;

/// A line within the unit square.
struct Series {
    name: String,
    points: Vec<[f64; 2]>,
    /// Written beside each point, if there are any.
    notes: Vec<String>,
}

/// The ROC curve of each positive class.
pub fn roc(outcomes: &[&Outcome], classes: &[String]) -> String {
    let series = positive_classes(classes.len()).filter_map(|class| {
        let scored = || outcomes.iter().map(|outcome| outcome.against_rest(class));
        let name = format!("{} against the rest: AUC {:.3}", classes[class], auc(scored())?);
        Some(Series { name, points: roc_curve(scored())?, notes: Vec::new() })
    });
    draw("ROC curve", ["1 − specificity", "Sensitivity"], &Vec::from_iter(series))
}

/// How often each probability came true.
pub fn reliability(outcomes: &[&Outcome], classes: &[String]) -> String {
    let subject = if let [_, positive] = classes { positive } else { "the predicted class" };
    let bins = calibration(outcomes).into_iter();
    let (points, notes) =
        bins.map(|bin| ([bin.probability, bin.frequency], bin.slides.to_string())).unzip();
    let series = Series { name: "Slides in each tenth of the range".to_owned(), points, notes };
    draw(
        "Calibration",
        [&format!("Probability of {subject}"), "Share for which it was true"],
        &[series],
    )
}

fn draw(title: &str, [x_title, y_title]: [&str; 2], series: &[Series]) -> String {
    let place = |[x, y]: [f64; 2]| [LEFT + x * SIDE, TOP + (1.0 - y) * SIDE];
    let line = |points: &[[f64; 2]], style: &str| {
        let points: Vec<_> =
            points.iter().copied().map(place).map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
        format!(r#"<polyline points="{}" fill="none" {style}/>"#, points.join(" "))
    };
    let (middle, bottom) = (place([0.5, 0.5]), TOP + SIDE);

    let mut parts = vec![
        text([middle[0], 24.0], title, r#"font-size="16" font-weight="bold""#),
        text([middle[0], bottom + 38.0], x_title, ""),
        text([-middle[1], 22.0], y_title, r#"transform="rotate(-90)""#),
        line(&[[0.0, 0.0], [1.0, 1.0]], r##"stroke="#999" stroke-dasharray="4""##),
    ];
    for tick in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let ([x, y], label) = (place([tick, tick]), tick.to_string());
        parts.extend(
            [[[tick, 0.0], [tick, 1.0]], [[0.0, tick], [1.0, tick]]]
                .map(|ends| line(&ends, r##"stroke="#ddd""##)),
        );
        parts.extend([[x, bottom + 18.0], [LEFT - 20.0, y + 4.0]].map(|at| text(at, &label, "")));
    }
    let colours = colour::LABELS[1..].iter().cycle();
    for (row, (Series { name, points, notes }, colour)) in (0..).zip(series.iter().zip(colours)) {
        let fill = format!(r#"fill="{colour}""#);
        parts.push(line(points, &format!(r#"stroke="{colour}" stroke-width="2""#)));
        for ([x, y], note) in points.iter().copied().map(place).zip(notes) {
            parts.push(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" {fill}/>"#));
            parts.push(text([x, y - 8.0], note, ""));
        }
        parts.push(text([middle[0], bottom + 64.0 + 18.0 * f64::from(row)], name, &fill));
    }

    let (width, height) = (LEFT + SIDE + 24.0, bottom + 64.0 + 18.0 * series.len() as f64);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" \
         height=\"{height}\" \
         font-family=\"sans-serif\" font-size=\"13\" text-anchor=\"middle\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
        parts.join("\n"),
    )
}

fn text([x, y]: [f64; 2], content: &str, style: &str) -> String {
    let content = content
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(char::is_control, " ");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {style}>{content}</text>"#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_perfect_curve_passes_through_the_top_left_and_names_stay_text() {
        let outcomes = [0.2, 0.9]
            .map(|p| Outcome { truth: usize::from(p > 0.5), probabilities: vec![1.0 - p, p] });
        let svg = roc(&outcomes.each_ref(), &["a", "<b>"].map(String::from));
        assert!(svg.contains(r#"points="64.0,404.0 64.0,44.0 424.0,44.0""#), "{svg}");
        assert!(svg.contains("&lt;b&gt; against the rest: AUC 1.000"));
    }
}
