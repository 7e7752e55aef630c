//! Which rows stay, and what ranks them: `min-trades`, `keep` and `rank`.

use ladder_core::ranking::Standing;
use ladder_core::{Bars, EVERY_METRIC, Metric, Metrics};

use crate::error::{Place, RuleError};
use crate::graph::{Graph, Node};
use crate::ops::Compare;
use crate::parser::parse;
use crate::scope::{Scope, Type, Value};
use crate::spec::Spec;
use crate::values::choose;

/// The user's own measure of a row.
#[derive(Debug)]
pub struct Objective {
    /// What orders the rows. It is [`Metric::Score`] for an expression.
    pub rank: Metric,
    min_trades: u64,
    keep: Option<Expression>,
    score: Option<Expression>,
}

/// Steps that each read earlier ones. The parameters come first among its inputs, and the metrics follow.
#[derive(Debug)]
struct Expression {
    steps: Vec<Node>,
    params: usize,
}

impl Objective {
    /// That of `spec`.
    pub fn new(spec: &Spec) -> Result<Self, RuleError> {
        let known = &EVERY_METRIC
            [..if spec.pool.is_some() { Metric::Score as usize } else { Metric::ALL.len() }];
        let is_param = spec.params.iter().any(|param| param.name == spec.rank.text().trim());
        let named = choose(&spec.rank, "metric", known, Metric::name);
        let (rank, score) = match named {
            Err(_) if is_param || !crate::lexer::is_name(spec.rank.text().trim()) => {
                (Metric::Score, Some(Expression::new(spec, known, &spec.rank, Type::Number)?))
            }
            named => (named?, None),
        };
        let keep =
            spec.keep.as_ref().map(|place| Expression::new(spec, known, place, Type::Condition));
        Ok(Self { rank, min_trades: spec.min_trades.unwrap_or(0), keep: keep.transpose()?, score })
    }

    /// Whether a row's place follows from its ranking metric and its trades alone.
    pub fn is_plain(&self) -> bool {
        self.keep.is_none() && self.score.is_none()
    }

    /// The metrics that an engine must give, for a row to be judged and to hold those `shown`.
    pub fn needs(&self, shown: &[Metric]) -> Vec<Metric> {
        let score = self.score.iter().filter(|_| shown.contains(&Metric::Score));
        let read = self.keep.iter().chain(score).flat_map(Expression::metrics);
        let mut all = Vec::new();
        for metric in
            shown.iter().copied().chain((self.min_trades > 0).then_some(Metric::Trades)).chain(read)
        {
            all.extend((metric != Metric::Score && !all.contains(&metric)).then_some(metric));
        }
        all
    }

    /// Whether the row of the point with these `values` stays.
    pub fn keeps(&self, values: &[f64], metrics: &Metrics) -> bool {
        let has_too_few =
            metrics.get(Metric::Trades).is_some_and(|trades| trades < self.min_trades as f64);
        !has_too_few && self.keep.as_ref().is_none_or(|keep| keep.value(values, metrics) == 1.0)
    }

    /// Its `metrics` with its score, if `rank` is an expression.
    pub fn scored(&self, values: &[f64], metrics: Metrics) -> Metrics {
        self.score
            .as_ref()
            .map_or(metrics, |score| metrics.with(Metric::Score, score.value(values, &metrics)))
    }

    /// Where it stands, if it stays.
    pub fn standing(&self, values: &[f64], metrics: &Metrics) -> Option<Standing> {
        self.keeps(values, metrics).then(|| Standing::of(self.rank, &self.scored(values, *metrics)))
    }
}

impl Expression {
    fn new(spec: &Spec, metrics: &[Metric], place: &Place, kind: Type) -> Result<Self, RuleError> {
        let bars = Bars::from_closes(vec![1.0]).expect("one close is sound");
        let (mut graph, mut scope) = (Graph::default(), Scope::new(&bars, &[], &[]));
        let names = spec
            .params
            .iter()
            .map(|param| param.name.as_str())
            .chain(metrics.iter().map(|metric| metric.name()));
        for (at, name) in names.enumerate() {
            let id = graph.add(Node::Param(at), place);
            let mut value = Value::number(id, place.clone());
            if at == spec.params.len() + Metric::Ruined as usize {
                let zero = graph.add(Node::constant(0.0), place);
                (value.id, value.kind) =
                    (graph.add(Node::Compare(Compare::Less, [zero, id]), place), Type::Condition);
            }
            // A metric hides a parameter of its name, as it does among a row's columns.
            scope.values.insert(0, (name, value));
        }
        let value = parse(&mut graph, &scope, place)?.expect(kind)?;
        if value.reads_bars || value.reads_side {
            return Err(place.error(format!(
                "{} can use only metrics, parameters and numbers",
                place.source_name()
            )));
        }
        Ok(Self { steps: graph.steps_to(value.id), params: spec.params.len() })
    }

    fn metrics(&self) -> impl Iterator<Item = Metric> {
        self.steps.iter().filter_map(|step| match *step {
            Node::Param(at) => Some(EVERY_METRIC[at.checked_sub(self.params)?]),
            _ => None,
        })
    }

    /// NaN if it reads a null.
    fn value(&self, values: &[f64], metrics: &Metrics) -> f64 {
        let mut results: Vec<f64> = Vec::with_capacity(self.steps.len());
        for &step in &self.steps {
            let result = match step {
                Node::Param(at) if at < self.params => values[at],
                Node::Param(at) => metrics.number(EVERY_METRIC[at - self.params]),
                step => step.bar_by_bar(|at| results[at]).expect("it reads no bars"),
            };
            if !result.is_finite() {
                return f64::NAN;
            }
            results.push(result);
        }
        results[results.len() - 1]
    }
}
