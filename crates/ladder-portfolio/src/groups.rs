//! The points of slots that share their trades: they differ only in their entries, slots, sizes and leverage.

use ladder_rules::{Allocation, Amount, Id, Method, Point};

use crate::batch::distinct;
use crate::candidates::{Candidates, MOST_RULES, Rule};

/// A set of a group's points is a word, with a bit for each.
const MOST_POINTS: usize = u64::BITS as usize;

pub(crate) struct Group<'a> {
    /// Those with the most slots come first, so that neighbours take the same trades.
    pub(crate) points: Vec<&'a Point>,
    /// Each one's place in its batch.
    pub(crate) places: Vec<usize>,
    /// The place of the list that has its candidates.
    pub(crate) list: usize,
}

/// Its number of slots, and its scores. None for a portfolio of weights.
pub(crate) fn slots_of(point: &Point) -> Option<(usize, [Id; 2])> {
    match point.portfolio.as_ref()?.method {
        Method::Slots { positions, scores } => Some((positions, scores)),
        Method::Weights { .. } => None,
    }
}

pub(crate) fn rules_of(point: &Point) -> impl Iterator<Item = Rule> + use<> {
    [point.long.enter, point.short.enter]
        .into_iter()
        .zip(0..)
        .filter_map(|(id, side)| Some((id?, side)))
}

/// All of `point` that decides how a trade goes, once it is entered.
fn shared_part(point: &Point) -> Point {
    let mut own = point.clone();
    (own.long.size, own.short.size) = (Amount::Fixed(1.0), Amount::Fixed(1.0));
    if own.long.enter.is_none() || own.short.enter.is_none() {
        (own.long.enter, own.short.enter) =
            (own.long.enter.and(Some(0)), own.short.enter.and(Some(0)));
    }
    if let Some(Allocation { method: Method::Slots { positions, .. }, leverage }) =
        own.portfolio.as_deref_mut()
    {
        (*positions, *leverage) = (0, 0.0);
    }
    own
}

/// Those of `points`, each alone unless they `may_share`. The lists are still empty, with room for the times before `end`.
pub(crate) fn of<'a>(
    points: &[&'a Point],
    may_share: bool,
    end: usize,
) -> (Vec<Group<'a>>, Vec<Candidates>) {
    let with = |rules: &[Rule], more: &mut dyn Iterator<Item = Rule>| {
        Some(distinct(more.chain(rules.iter().copied()))).filter(|all| all.len() <= MOST_RULES)
    };
    let mut found: Vec<(Point, Vec<Rule>, Vec<usize>)> = Vec::new();
    for (at, point) in points.iter().enumerate() {
        let part = shared_part(point);
        let last = found
            .iter_mut()
            .rfind(|own| may_share && own.0 == part)
            .filter(|own| own.2.len() < MOST_POINTS);
        match last.and_then(|own| Some((with(&own.1, &mut rules_of(point))?, own))) {
            Some((rules, own)) => {
                own.1 = rules;
                own.2.push(at);
            }
            None => found.push((part, rules_of(point).collect(), vec![at])),
        }
    }
    let mut lists: Vec<Candidates> = Vec::new();
    let group = |(_, rules, mut places): (Point, Vec<Rule>, Vec<usize>)| {
        let scores = slots_of(points[places[0]]).unwrap_or_default().1;
        let mut those = lists.iter().enumerate().filter(|(_, list)| list.scores == scores);
        let fitting =
            those.find_map(|(at, list)| Some((at, with(&list.rules, &mut rules.iter().copied())?)));
        let (list, rules) = fitting.unwrap_or_else(|| {
            lists.push(Candidates::new(scores, end));
            (lists.len() - 1, rules)
        });
        lists[list].rules = rules;

        places.sort_by_key(|&at| std::cmp::Reverse(slots_of(points[at])));
        Group { points: places.iter().map(|&at| points[at]).collect(), places, list }
    };
    let groups = found.into_iter().map(group).collect();
    (groups, lists)
}
