//! The shuffle test: whether the same search does as well on the same bars in a random order.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ladder_core::ranking::Standing;
use ladder_core::{Aligned, Bars, Column, Metric, Symbol, Universe};
use ladder_rules::Subset;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::result::Shuffle;
use super::tracker::{Halt, Tracker};
use super::trial::Runner;
use crate::backend::{Inputs, Step};
use crate::points::{Batch, Points};
use crate::schedule::Worker;
use crate::{Data, Error, Progress, Study, sweep};

/// Shuffles go through the grid in rounds, which share the binding of each point. A round has at most so many,
/// and so many bars in all.
const ROUND_SHUFFLES: usize = 12;
const ROUND_BARS: usize = 1 << 18;
/// It stops once so many shuffles have done as well, as Besag and Clifford (1991) do.
const ENOUGH_AS_GOOD: u64 = 10;

/// None without shuffles, or if a rule overflows on one.
pub(super) fn of(
    runner: Runner,
    winner: Standing,
    most: u64,
    tracker: &Tracker,
) -> Result<Option<Shuffle>, Halt> {
    let subset = runner.study.subset(&tracker.options.unwatched())?;
    let at_once = (ROUND_BARS / (runner.study.bars().count() * runner.study.symbols().len().max(1)))
        .clamp(1, ROUND_SHUFFLES) as u64;
    let (mut shuffles, mut as_good) = (0, 0);
    while shuffles < most && as_good < ENOUGH_AS_GOOD {
        let numbers = shuffles..most.min(shuffles + at_once);
        let Some(outcomes) = round(runner, &subset, winner, (numbers, most), tracker)? else {
            return Ok(None);
        };
        for is_as_good in outcomes {
            if as_good < ENOUGH_AS_GOOD {
                (shuffles, as_good) = (shuffles + 1, as_good + u64::from(is_as_good));
            }
        }
    }
    let own = u64::from(as_good < ENOUGH_AS_GOOD);
    Ok((shuffles > 0).then(|| Shuffle {
        p: (as_good + own) as f64 / (shuffles + own) as f64,
        shuffles,
        as_good,
    }))
}

/// Whether each shuffle of these `numbers`, among `most`, has a point that ranks as well as the `winner`.
fn round(
    Runner { study, backend, .. }: Runner,
    subset: &Subset,
    winner: Standing,
    (numbers, most): (Range<u64>, u64),
    tracker: &Tracker,
) -> Result<Option<Vec<bool>>, Halt> {
    let Some(prices) =
        numbers.clone().map(|number| shuffled(study, number)).collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let (mut markets, mut studies) = (Vec::new(), Vec::new());
    for own in &prices {
        match own {
            Shuffled::Bars(bars) => markets.push(study.market.with_bars(bars)),
            Shuffled::Universe(universe) => studies.push(Study::of(universe, study.settings())?),
        }
    }
    let inputs = markets
        .iter()
        .map(|market| Inputs { market, cache: None, ..study.inputs() })
        .chain(studies.iter().map(Study::inputs));
    let runs: Vec<_> = inputs.map(|inputs| (inputs, AtomicBool::new(false))).collect();
    let objective = study.strategy.objective();
    let wanted = objective.needs(&[study.rank(), Metric::Ruined]);
    let evaluate = |batch: &Batch, worker: Worker<Step<()>>| {
        // One point that is as good settles its shuffle.
        let open = runs.iter().filter(|(_, is_as_good)| !is_as_good.load(Relaxed));
        let (others, flags): (Vec<_>, Vec<_>) = open.map(|(inputs, flag)| (*inputs, flag)).unzip();
        let points = if others.is_empty() { Vec::new() } else { batch.all_values() };
        for (found, flag) in
            backend.score_on(&others, &points, &wanted, worker.stop)?.iter().zip(flags)
        {
            let mut standings = points
                .iter()
                .zip(found)
                .filter_map(|(values, metrics)| objective.standing(values, metrics));
            flag.fetch_or(standings.any(|own| own <= winner), Relaxed);
        }
        (worker.send)(Step::Finished(batch.indices.len()));
        Ok(())
    };
    let report = |Progress { done, total }| {
        let share = prices.len() as f64 * done as f64 / total.max(1) as f64;
        tracker.shuffled((numbers.start as f64 + share) / most as f64);
    };
    let points = Points::of_grid(study.strategy.grid(), subset.clone());
    match sweep::run(backend, points, &tracker.reporting_to(&report), evaluate, |(), _| {
        ControlFlow::Continue(())
    }) {
        Err(Error::Rule(_)) => return Ok(None),
        run => run.map(drop)?,
    }
    tracker.go_on()?;
    Ok(Some(runs.iter().map(|(_, is_as_good)| is_as_good.load(Relaxed)).collect()))
}

enum Shuffled {
    Bars(Bars),
    Universe(Universe),
}

/// The prices of shuffle `number`. All symbols take one order of the range, each among its own bars. None if a price overflows.
fn shuffled(study: &Study, number: u64) -> Option<Shuffled> {
    let (range, mut random) =
        (study.range(), ChaCha8Rng::seed_from_u64(study.spec.seed.unwrap_or(0)));
    random.set_stream(number);
    let mut order: Vec<usize> = (range.start + 1..range.end).collect();
    for last in (1..order.len()).rev() {
        order.swap(last, ((u128::from(random.next_u64()) * (last as u128 + 1)) >> 64) as usize);
    }
    let read: Vec<&str> = study.strategy.columns(study.bars()).map(Column::name).collect();
    let Data::Universe(universe) = study.data() else {
        return reordered(study.bars(), range, order, &read).map(Shuffled::Bars);
    };
    let symbol = |(own, aligned): (&Symbol, &Aligned)| {
        let bars =
            order.iter().filter_map(|&time| aligned.times.binary_search(&(time as u32)).ok());
        Some(Symbol::new(
            &own.name,
            reordered(&own.bars, aligned.within(&range), bars.collect(), &read)?,
        ))
    };
    let symbols = universe
        .symbols()
        .iter()
        .zip(Aligned::all(universe))
        .map(symbol)
        .collect::<Option<Vec<_>>>()?;
    Universe::new(symbols).ok().map(Shuffled::Universe)
}

/// The bars with those of `range`, after its first, in the order of `within`. Each keeps its prices as ratios to the close
/// before it, and its other columns.
fn reordered(
    bars: &Bars,
    range: Range<usize>,
    mut within: Vec<usize>,
    read: &[&str],
) -> Option<Bars> {
    within.retain(|&bar| bar > range.start);
    // No bar crosses the start of a column that the rules `read`, which would leave holes in it.
    let starts: Vec<usize> =
        read.iter().filter_map(|name| bars.column(name)).map(Column::first_bar).collect();
    within.sort_by_key(|&bar| starts.iter().filter(|&&start| start <= bar).count());
    let first = range.end - within.len();
    let order: Vec<usize> = (0..first).chain(within).chain(range.end..bars.count()).collect();

    let (close, mut scales) = (bars.close(), vec![1.0; bars.count()]);
    for bar in range.start + 1..range.end {
        scales[bar] = close[order[bar - 1]] * scales[bar - 1] / close[order[bar] - 1];
    }
    let column = |column: &Column| {
        let value = |(&from, scale): (&usize, &f64)| match column.is_price() {
            true => column.values()[from] * scale,
            false => column.get(from).unwrap_or(f64::NAN),
        };
        Column::new(column.name(), order.iter().zip(&scales).map(value).collect())
    };
    Bars::new(bars.times().cloned(), bars.columns().iter().map(column).collect()).ok()
}

#[test]
fn a_shuffle_keeps_each_bars_ratios_and_columns_and_the_bars_outside_the_range() {
    use crate::{Key, Settings};
    let candles: Vec<_> = crate::synthetic_candles(5).take(60).collect();
    let column =
        |name, value: &dyn Fn(usize) -> f64| Column::new(name, (0..60).map(value).collect());
    let late = column("bar", &|bar| if bar < 30 { f64::NAN } else { bar as f64 });
    let columns = vec![
        column("close", &|bar| candles[bar].close),
        column("low", &|bar| candles[bar].low),
        late,
    ];
    let bars = Bars::new(None, columns).unwrap();
    let settings = Settings::new().with(Key::Long, "bar > 0").with(Key::MaxBars, 1);
    let study = Study::new(&bars, &settings.with(Key::Start, 10).with(Key::End, 49)).unwrap();
    let shuffle = |number| match shuffled(&study, number) {
        Some(Shuffled::Bars(bars)) => bars,
        _ => panic!("one symbol gives bars"),
    };
    let new = shuffle(0);
    assert_eq!(
        [&new.close()[..11], &new.close()[50..]],
        [&bars.close()[..11], &bars.close()[50..]]
    );
    assert!((new.close()[49] / bars.close()[49] - 1.0).abs() < 1e-13, "the drift stays");
    let ratio = |bars: &Bars, bar: usize| bars.columns()[1].values()[bar] / bars.close()[bar - 1];
    let from: Vec<usize> =
        (30..50).map(|bar| new.columns()[2].get(bar).unwrap() as usize).collect();
    assert!(
        (30..).zip(&from).all(|(bar, &from)| (ratio(&new, bar) - ratio(&bars, from)).abs() < 1e-14)
    );
    assert!(!from.is_sorted() && new != shuffle(1));
}
