//! Lines within the unit square.

use leptos::prelude::*;

/// The width of the plotted rectangle, and the room around it for labels.
const WIDTH: f64 = 200.0;
const LEFT: f64 = 50.0;
const TOP: f64 = 8.0;

/// An axis's title, and the labels of its start and its end.
pub struct Axis(pub String, pub [String; 2]);

impl Axis {
    /// From 0 to 1.
    pub fn unit(title: &str) -> Self {
        Self(title.to_owned(), ["0", "1"].map(String::from))
    }
}

pub struct Line {
    pub points: Vec<[f64; 2]>,
    /// Its class, such as `baseline` for one that is only there to be compared with.
    pub kind: &'static str,
}

/// `summary` says in words what it shows. `marker` is a point to single out.
#[component]
pub fn Plot(
    summary: String,
    axes: [Axis; 2],
    lines: Vec<Line>,
    #[prop(optional_no_strip)] marker: Option<[f64; 2]>,
    #[prop(default = 150.0)] height: f64,
) -> impl IntoView {
    let place = |[x, y]: [f64; 2]| [LEFT + x * WIDTH, TOP + (1.0 - y) * height];
    let lines = lines.into_iter().map(|Line { points, kind }| {
        let points = points.into_iter().map(place).map(|[x, y]| format!("{x:.1},{y:.1}"));
        view! { <polyline class=kind points=Vec::from_iter(points).join(" ") /> }
    });
    let label = |[x, y]: [f64; 2], anchor: &'static str, text: String| view! { <text x=x y=y text-anchor=anchor>{text}</text> };

    let [Axis(across, [left, right]), Axis(up, [low, high])] = axes;
    let ([_, bottom], [middle, halfway], [end, _]) =
        (place([0.0; 2]), place([0.5; 2]), place([1.0; 2]));
    let labels = [
        label([LEFT, bottom + 14.0], "start", left),
        label([end, bottom + 14.0], "end", right),
        label([middle, bottom + 14.0], "middle", across),
        label([LEFT - 4.0, bottom], "end", low),
        label([LEFT - 4.0, TOP + 8.0], "end", high),
    ];
    view! {
        <svg class="plot" role="img" aria-label=summary viewBox=format!("0 0 {} {}", end + 6.0, bottom + 20.0)>
            <rect x=LEFT y=TOP width=WIDTH height=height />
            {labels}
            <g transform="rotate(-90)">{label([-halfway, LEFT - 10.0], "middle", up)}</g>
            {lines.collect_view()}
            {marker.map(place).map(|[x, y]| view! { <circle cx=x cy=y r="4" /> })}
        </svg>
    }
}
