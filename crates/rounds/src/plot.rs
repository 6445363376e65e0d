//! Plots for reports, as inline SVG.

use maud::{Html, html};
use plotters::prelude::*;

const INKS: [RGBColor; 6] = [
    RGBColor(32, 96, 184),
    RGBColor(222, 119, 0),
    RGBColor(0, 146, 106),
    RGBColor(190, 70, 150),
    RGBColor(96, 104, 118),
    RGBColor(20, 20, 20),
];
const GRID: RGBColor = RGBColor(228, 232, 238);
/// Series stand this far apart, so that their intervals do not hide each other.
const DODGE: f64 = 0.05;

/// A value, and its interval if it has one.
pub type Point = (f64, Option<[f64; 2]>);

pub struct Series {
    pub name: String,
    /// One for each label.
    pub points: Vec<Option<Point>>,
}

pub fn lines(title: &str, axes: [&str; 2], labels: &[String], series: &[Series]) -> Html {
    figure(title, axes, labels, series, true)
}

/// For labels that have no order.
pub fn dots(title: &str, axes: [&str; 2], labels: &[String], series: &[Series]) -> Html {
    figure(title, axes, labels, series, false)
}

fn figure(title: &str, axes: [&str; 2], labels: &[String], series: &[Series], is_joined: bool) -> Html {
    let mut svg = String::new();
    draw(&mut svg, axes, labels, series, is_joined).expect("drawing to a string succeeds");
    html! {
        figure {
            figcaption { (title) }
            (Html::from_already_escaped(svg))
            .legend {
                @for (Series { name, .. }, RGBColor(red, green, blue)) in series.iter().zip(INKS).filter(|_| series.len() > 1) {
                    span style={ "color: rgb(" (red) "," (green) "," (blue) ")" } { "● " (name) } " "
                }
            }
        }
    }
}

fn draw(
    svg: &mut String,
    [across, up]: [&str; 2],
    labels: &[String],
    series: &[Series],
    is_joined: bool,
) -> Result<(), Box<dyn std::error::Error>> {
    let points = series.iter().flat_map(|series| series.points.iter().flatten());
    let highest =
        points.map(|(value, interval)| interval.map_or(*value, |[_, high]| high)).fold(0.0, f64::max);
    let area = SVGBackend::with_string(svg, (470, 280)).into_drawing_area();
    let mut chart =
        ChartBuilder::on(&area).margin(10).x_label_area_size(42).y_label_area_size(62).build_cartesian_2d(
            -0.4..labels.len() as f64 - 0.6,
            0.0..if highest > 0.0 { highest * 1.05 } else { 1.0 },
        )?;
    let label = |place: &f64| {
        labels.get(place.round() as usize).filter(|_| (place - place.round()).abs() < 1e-6).cloned()
    };
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style(("sans-serif", 16))
        .x_labels(labels.len().min(11))
        .y_labels(6)
        .x_label_formatter(&|place| label(place).unwrap_or_default())
        .y_label_formatter(&|value| format!("{}", (value * 1e4).round() / 1e4))
        .x_desc(across)
        .y_desc(up)
        .draw()?;
    for (index, (Series { points, .. }, ink)) in series.iter().zip(INKS).enumerate() {
        let shift = DODGE * (index as f64 - (series.len() - 1) as f64 / 2.0);
        let placed =
            || points.iter().enumerate().filter_map(|(place, point)| Some((place as f64 + shift, (*point)?)));
        let centres = || placed().map(|(x, (y, _))| (x, y));
        chart.draw_series(LineSeries::new(centres().filter(|_| is_joined), ink.stroke_width(2)))?;
        chart.draw_series(centres().map(|centre| Circle::new(centre, 4, ink.filled())))?;
        chart.draw_series(placed().filter_map(|(x, (y, interval))| {
            interval.map(|[low, high]| ErrorBar::new_vertical(x, low, y, high, ink, 8))
        }))?;
    }
    Ok(area.present()?)
}
