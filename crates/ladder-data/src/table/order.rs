//! Puts the bars in time order, and drops or refuses those that share a time.

use super::Table;
use crate::ReadError;
use crate::cell::time::format_time;

impl Table<'_> {
    pub(super) fn put_in_order(&mut self, notes: &mut Vec<String>) -> Result<(), ReadError> {
        let Some(times) = self.clock.as_mut().map(|clock| std::mem::take(&mut clock.times_ns))
        else {
            return Ok(());
        };
        let kept = if times.is_sorted_by(|a, b| a < b) {
            None
        } else {
            Some(self.bars_to_keep(&times, notes)?)
        };
        let clock = self.clock.as_mut().expect("it had times");
        clock.times_ns = times;
        if let Some(kept) = kept {
            // One column at a time, so that only one is ever held twice.
            pick(&mut clock.times_ns, &kept);
            if !clock.offsets.is_empty() {
                pick(&mut clock.offsets, &kept);
            }
            self.numbers
                .columns
                .iter_mut()
                .filter(|column| column.text.is_none())
                .for_each(|column| pick(&mut column.values, &kept));
            self.bars = kept.len();
        }
        Ok(())
    }

    /// The bars' places in the file, in time order.
    fn bars_to_keep(
        &mut self,
        times: &[i64],
        notes: &mut Vec<String>,
    ) -> Result<Vec<u32>, ReadError> {
        let mut order: Vec<u32> = (0..times.len() as u32).collect();
        if times.iter().rev().is_sorted() && !times.is_sorted() {
            notes.push("newest first: reversed".into());
            order.reverse();
        } else if !times.is_sorted() {
            notes.push("not in time order: sorted".into());
            order.sort_unstable_by_key(|&bar| (times[bar as usize], bar));
        }
        let (mut kept, mut repeats, mut from) = (0, 0, 0);
        let mut several_symbols =
            self.symbols.explain_repeats().filter(|_| is_crowded(times, &order));
        while from < order.len() {
            let first = order[from] as usize;
            let rows = order[from..]
                .iter()
                .take_while(|&&bar| times[bar as usize] == times[first])
                .count();
            let differs = |&&bar: &&u32| {
                let mut columns =
                    self.numbers.columns.iter().filter(|column| column.text.is_none());
                columns.any(|column| {
                    column.values[bar as usize].to_bits() != column.values[first].to_bits()
                })
            };
            if let Some(&other) = order[from + 1..from + rows].iter().find(differs) {
                if let Some(error) = several_symbols.take() {
                    return Err(error);
                }
                let [earlier, later] = [first.min(other as usize), first.max(other as usize)]
                    .map(|bar| self.line_of(bar));
                let cause = format!(
                    "{} is also the time of {} {earlier}, whose values differ",
                    format_time(times[first]),
                    self.unit
                );
                // Nothing says which of them is right, so none is kept.
                self.bad(ReadError::new(cause).at_line(later), rows)?;
            } else {
                (order[kept], kept, repeats) = (first as u32, kept + 1, repeats + rows - 1);
            }
            from += rows;
        }
        if repeats > 0 {
            notes.push(format!("exact repeats dropped: {repeats} of the rows"));
        }
        order.truncate(kept);
        Ok(order)
    }
}

/// Whether repeated times are the rule among the first bars that have one, as with several symbols.
fn is_crowded(times: &[i64], order: &[u32]) -> bool {
    let repeats = order.windows(2).map(|pair| times[pair[0] as usize] == times[pair[1] as usize]);
    repeats.skip_while(|&repeats| !repeats).take(8).filter(|&repeats| repeats).count() >= 2
}

fn pick<T: Copy>(values: &mut Vec<T>, kept: &[u32]) {
    *values = kept.iter().map(|&bar| values[bar as usize]).collect();
}
