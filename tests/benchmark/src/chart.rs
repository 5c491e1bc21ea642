//! Draws speed-ups as bars on a logarithmic axis, in SVG.

const WIDTH: usize = 760;
const ROW_HEIGHT: usize = 22;
const LABEL_END: f64 = 310.0;
/// Where a speed-up of one is, and the pixels for each doubling.
const LEVEL: f64 = 410.0;
const DOUBLING: f64 = 70.0;
/// A longer bar is cut short; its number tells.
const RANGE: [f64; 2] = [0.4, 16.0];

/// The labels must need no escaping.
pub fn draw(title: &str, bars: &[(String, f64)]) -> String {
    let height = (bars.len() + 2) * ROW_HEIGHT;
    let title = title.replace('&', "&amp;").replace('<', "&lt;");
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        format!(r#"<text x="10" y="20" font-weight="bold">{title}</text>"#),
    ];
    for (index, (label, speed_up)) in bars.iter().enumerate() {
        let top = (index + 1) * ROW_HEIGHT + 12;
        let (baseline, end) = (
            top + 13,
            LEVEL + DOUBLING * speed_up.clamp(RANGE[0], RANGE[1]).log2(),
        );
        let (left, length, number) = (end.min(LEVEL), (end - LEVEL).abs(), end.max(LEVEL) + 6.0);
        let colour = if *speed_up < 1.0 {
            "#c0504d"
        } else {
            "#3a7d44"
        };
        lines.extend([
            format!(r#"<text x="{LABEL_END}" y="{baseline}" text-anchor="end">{label}</text>"#),
            format!(
                r#"<rect x="{left:.0}" y="{top}" width="{length:.0}" height="16" fill="{colour}"/>"#
            ),
            format!(r#"<text x="{number:.0}" y="{baseline}">{speed_up:.2}×</text>"#),
        ]);
    }
    lines.push(format!(
        r#"<path d="M{LEVEL} 30V{height}" stroke="black"/>"#
    ));
    lines.join("\n") + "\n</svg>\n"
}
