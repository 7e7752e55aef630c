//! What every page has: its heading, and the account of what was run.

use askama::Template;
use ladder::{Command, Key, Run, Study, Unit};

use crate::{About, clock, figures};

const STYLE: &str =
    concat!(include_str!("../assets/report.css"), include_str!("../assets/charts.css"));

/// Later files use what earlier ones declare.
const SCRIPT: &str = concat!(
    include_str!("../assets/base.js"),
    include_str!("../assets/scales.js"),
    include_str!("../assets/plot.js"),
    include_str!("../assets/tables.js"),
    include_str!("../assets/timeline.js"),
    include_str!("../assets/zoom.js"),
    include_str!("../assets/detail.js"),
    include_str!("../assets/trades.js"),
    include_str!("../assets/heatmap.js"),
    include_str!("../assets/chosen.js"),
    include_str!("../assets/grid.js"),
    include_str!("../assets/ranks.js"),
    include_str!("../assets/start.js"),
);

pub(crate) struct Head {
    pub(crate) kind: &'static str,
    pub(crate) title: String,
    pub(crate) subtitle: String,
    /// Why the results are partial, if they are.
    pub(crate) partial: Option<String>,
    pub(crate) command: Option<String>,
    pub(crate) settings: Vec<(String, String)>,
    pub(crate) notes: Vec<String>,
}

impl Head {
    /// With a `point`, its values stand in for the grid, and what picks rows is left out.
    pub(crate) fn new(
        kind: &'static str,
        about: &About,
        study: &Study,
        point: Option<&[f64]>,
    ) -> Self {
        let all = study.settings();
        let lets = all.lets().map(|(name, rule)| (format!("let {name}"), rule.into()));
        let others =
            all.others().iter().map(|other| (format!("with {}", other.name), other.path_text()));
        let lets = others.chain(lets);
        let is_shown = |key: Key| point.is_none() || key.is_for(Command::Replay);
        let keys = all.iter().filter(|&(key, _)| is_shown(key));
        let keys = keys.map(|(key, text)| (key.name().into(), text.into()));
        let params = match point {
            Some(values) => figures::params(study, values),
            None => all.params().map(|(name, values)| (name, values.into())).collect(),
        };
        let params = params.into_iter().map(|(name, text)| (format!("param {name}"), text));
        Self {
            kind,
            title: about.title.clone(),
            subtitle: span(study),
            partial: None,
            command: about.command.clone(),
            settings: lets.chain(keys).chain(params).collect(),
            notes: notes(about, study),
        }
    }

    /// Adds how a run over the grid went.
    pub(crate) fn of_run(mut self, run: &Run) -> Self {
        let points = figures::count(run.points, "point");
        self.subtitle += &format!(" · {points}");
        self.partial = run.partial.then(|| {
            format!("The run was interrupted after {points}. All that follows is of those alone.")
        });
        self
    }

    /// The settings that most often decide a result, to show while the others are folded away.
    pub(crate) fn costs(&self) -> String {
        let keys = [Key::Fill, Key::Fee, Key::Slippage].map(Key::name);
        let shown = self.settings.iter().filter(|(name, _)| keys.contains(&name.as_str()));
        shown.map(|(name, text)| format!(" · {name} {text}")).collect()
    }

    pub(crate) fn style(&self) -> &'static str {
        STYLE
    }

    pub(crate) fn script(&self) -> &'static str {
        SCRIPT
    }

    pub(crate) fn version(&self) -> &'static str {
        env!("CARGO_PKG_VERSION")
    }
}

/// The bars that were traded.
fn span(study: &Study) -> String {
    let range = study.range();
    let [first, last] = [range.start, range.end - 1].map(|bar| clock::label(study, bar));
    let symbols = (!study.symbols().is_empty())
        .then(|| figures::count(study.symbols().len() as u64, "symbol") + ", ");
    let bars = symbols.unwrap_or_default() + &figures::count(range.len() as u64, "bar");
    match clock::name(study) {
        Some(clock) => {
            let year = match study.bars_per_year() {
                many @ 1e3..1e15 => figures::grouped(many.round() as u64),
                few => Unit::Frequency.show(few),
            };
            format!("{bars}, {first} to {last} ({clock}) · {year} bars a year")
        }
        None => format!("{bars}, {first} to {last}"),
    }
}

fn notes(about: &About, study: &Study) -> Vec<String> {
    let no_times = study.bars().times().is_none().then(|| {
        let year = match study.settings().get(Key::BarsPerYear) {
            Some(_) => "",
            None => ", and figures that are usually annual are per bar unless bars-per-year is set",
        };
        format!("the prices have no times, so charts count bars{year}")
    });
    about.notes.iter().chain(study.notes()).cloned().chain(no_times).collect()
}

pub(crate) fn render(page: &impl Template) -> String {
    page.render().expect("a page is text and plain data, written to memory")
}
