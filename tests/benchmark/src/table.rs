//! Collects the workers' reports into one Markdown table.

/// The rows of a group no longer than this are too unlike each other for a mean.
const SHORT_GROUP: usize = 6;

pub struct Column {
    pub name: String,
    pub device: String,
    rows: Vec<Row>,
    /// The worker ended well, and every result was right.
    pub is_complete: bool,
}

struct Row {
    group: String,
    name: String,
    /// `None` if the workload failed or gave a wrong result.
    seconds: Option<f64>,
}

impl Column {
    /// Reads a report: the device's name, then a group, a name and a time on each line.
    pub fn new(name: &str, report: &str, ended_well: bool) -> Self {
        let mut lines = report.lines();
        let device = lines.next().unwrap_or("no device").to_owned();
        let rows: Vec<Row> = lines
            .filter_map(|line| {
                let [group, name, seconds] =
                    line.split('\t').collect::<Vec<_>>().try_into().ok()?;
                Some(Row {
                    group: group.to_owned(),
                    name: name.to_owned(),
                    seconds: seconds.parse().ok(),
                })
            })
            .collect();
        let is_complete = ended_well && rows.iter().all(|row| row.seconds.is_some());
        Self {
            name: name.to_owned(),
            device,
            rows,
            is_complete,
        }
    }

    /// Takes the times of another round where they are better. A failure in either is one in all.
    pub fn keep_best(&mut self, other: &Self) {
        self.is_complete &= other.is_complete;
        for row in &mut self.rows {
            let again = other.find(row).and_then(|it| it.seconds);
            row.seconds = row
                .seconds
                .zip(again)
                .map(|(first, second)| first.min(second));
        }
    }

    fn find(&self, like: &Row) -> Option<&Row> {
        self.rows
            .iter()
            .find(|row| row.group == like.group && row.name == like.name)
    }

    fn speed_up(&self, baseline: &Self, like: &Row) -> Option<f64> {
        Some(baseline.find(like)?.seconds? / self.find(like)?.seconds?)
    }

    /// The geometric mean, if both have every row.
    fn mean_speed_up(&self, baseline: &Self, rows: &[Row]) -> Option<f64> {
        let logarithms: Option<f64> = rows
            .iter()
            .map(|row| Some(self.speed_up(baseline, row)?.ln()))
            .sum();
        Some((logarithms? / rows.len() as f64).exp())
    }

    fn groups(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|left, right| left.group == right.group)
    }
}

fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        1.0.. => (seconds, "s"),
        1e-3.. => (seconds * 1e3, "ms"),
        _ => (seconds * 1e6, "µs"),
    };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

fn print_line(label: &str, cells: impl Iterator<Item = String>) {
    let cells: String = cells.map(|cell| format!(" {cell:>18} |")).collect();
    println!("| {label:<44} |{cells}");
}

/// The rows are those of the column that has the most.
pub fn print(columns: &[Column]) {
    for column in columns {
        println!("- {}: {}", column.name, column.device);
    }
    let baseline = &columns[0];
    for group in columns
        .iter()
        .max_by_key(|column| column.rows.len())
        .unwrap_or(baseline)
        .groups()
    {
        println!();
        print_line(
            &group[0].group,
            columns.iter().map(|column| column.name.clone()),
        );
        print_line("---", columns.iter().map(|_| "---:".to_owned()));
        for row in group {
            let cells = columns.iter().enumerate().map(|(index, column)| {
                let speed_up = column.speed_up(baseline, row).filter(|_| index > 0);
                match (column.find(row).map(|own| own.seconds), speed_up) {
                    (None, _) => "not run".to_owned(),
                    (Some(None), _) => "failed".to_owned(),
                    (Some(Some(seconds)), None) => duration(seconds),
                    (Some(Some(seconds)), Some(ratio)) => {
                        format!("{} ({ratio:.2}×)", duration(seconds))
                    }
                }
            });
            print_line(&row.name, cells);
        }
        if group.len() > SHORT_GROUP {
            let means = columns
                .iter()
                .map(|column| column.mean_speed_up(baseline, group));
            let cells = means.map(|mean| mean.map_or(String::new(), |mean| format!("{mean:.2}×")));
            print_line("Geometric mean of the speed-ups", cells);
        }
    }
}

/// The speed-ups of a column: each row of a short group, and the mean of a long one.
pub fn summary(baseline: &Column, column: &Column) -> Vec<(String, f64)> {
    let mut bars = Vec::new();
    // A group of one is a floor that no implementation has a part in.
    for group in baseline.groups().filter(|group| group.len() > 1) {
        if group.len() > SHORT_GROUP {
            let label = format!("{}: geometric mean of {}", group[0].group, group.len());
            bars.extend(
                column
                    .mean_speed_up(baseline, group)
                    .map(|mean| (label, mean)),
            );
        } else {
            bars.extend(
                group
                    .iter()
                    .filter_map(|row| Some((row.name.clone(), column.speed_up(baseline, row)?))),
            );
        }
    }
    bars
}
