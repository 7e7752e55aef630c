//! Fewer samples of long series, with none of their extremes lost.

/// The places that are kept, in order.
pub(crate) struct Thinned {
    pub(crate) kept: Vec<usize>,
    /// Each run of this many places keeps its lowest and highest. It is 1 where all are kept.
    pub(crate) stretch: usize,
}

/// At most `most` places of `series`, which are equally long: the first, the last, and in each
/// stretch those at which any series is lowest or highest. `most` has room for one stretch.
pub(crate) fn thin(series: &[&[f64]], most: usize) -> Thinned {
    let count = series[0].len();
    if count <= most {
        return Thinned { kept: (0..count).collect(), stretch: 1 };
    }
    // Series often peak together, so the shortest stretch that fits has to be found by trial.
    let mut stretch = (2 * count).div_ceil(most);
    loop {
        let mut kept = vec![0, count - 1];
        for start in (0..count).step_by(stretch) {
            for values in series {
                let places = extremes(&values[start..count.min(start + stretch)]);
                kept.extend(places.map(|at| start + at));
            }
        }
        kept.sort_unstable();
        kept.dedup();
        if kept.len() <= most || stretch >= count {
            return Thinned { kept, stretch };
        }
        stretch = (stretch * kept.len()).div_ceil(most) + stretch / 16;
    }
}

fn extremes(values: &[f64]) -> [usize; 2] {
    let first = values.iter().position(|value| !value.is_nan()).unwrap_or(0);
    let (mut lowest, mut highest) = (first, first);
    for (at, &value) in values.iter().enumerate() {
        if value < values[lowest] {
            lowest = at;
        } else if value > values[highest] {
            highest = at;
        }
    }
    [lowest, highest]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stretch_keeps_the_lowest_and_highest_of_each_series() {
        let walk = |seed| ladder::synthetic_candles(seed).take(10_007).map(|c| c.close).collect();
        let series: [Vec<f64>; 2] = [walk(1), walk(2)];
        for most in [6, 100, 5_000, 10_006] {
            let Thinned { kept, stretch } = thin(&[&series[0], &series[1]], most);
            assert!(kept.len() <= most && kept.is_sorted());
            assert_eq!((kept[0], kept[kept.len() - 1]), (0, 10_006));
            for values in &series {
                for (at, all) in values.chunks(stretch).enumerate() {
                    let few = kept.iter().filter(|&&k| k / stretch == at).map(|&k| values[k]);
                    for pick in [f64::min, f64::max] {
                        assert_eq!(few.clone().reduce(pick), all.iter().copied().reduce(pick));
                    }
                }
            }
        }
    }
}
