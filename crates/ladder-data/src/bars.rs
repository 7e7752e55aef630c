//! From the columns as they were read to bars, with a note on all that is changed.

mod doubts;
mod mend;
mod order;
mod resample;

use ladder_core::{Bars, Column};

use crate::cells::columns::{Columns, Instants, Series};
use crate::error::ReadError;
use crate::options::Choices;
use crate::report::Report;

pub(crate) fn build(
    mut columns: Columns,
    may_be_trades: bool,
    choices: &Choices,
    report: &mut Report,
) -> Result<Bars, ReadError> {
    let are_trades = order::put_in_order(&mut columns, may_be_trades, choices, report)?;
    let Columns { mut times, mut series, dropped, has_zero_prices, .. } = columns;
    if series[0].values.is_empty() {
        let fault = dropped.bad.map(|(error, _)| error.advise("no other row is sound"));
        return Err(fault.unwrap_or(ReadError::new("no row has prices")));
    }
    dropped.note(report);
    if has_zero_prices {
        mend::replace_zeros(&mut series, report);
    }
    if choices.is_stamped_at_end {
        mend::move_to_starts(times.as_mut(), report)?;
    }
    mend::adjust(&mut series, choices, report);
    mend::cover_open_and_close(&mut series, report);
    series.retain_mut(|series| mend::is_kept(series, choices, report));
    let mut times = times.map(Instants::into_times);
    times.as_ref().inspect(|times| doubts::note_shifted_clock(times, choices, report));
    doubts::note_jumps(&series, times.as_ref(), choices, report);
    if let Some(period) = choices.resample {
        let error = ReadError::new("--resample needs times, and the bars have none");
        let fine = times.ok_or_else(|| error.advise("--columns time=NAME names them"))?;
        if are_trades {
            resample::add_prices(&mut series, report);
        }
        times = Some(resample::apply(&fine, &mut series, period, choices, report)?);
    }
    let column = |Series { name, mut values, .. }| {
        values.shrink_to_fit();
        Column::new(name, values)
    };
    let bars = Bars::new(times, series.into_iter().map(column).collect());
    bars.map_err(|error| ReadError::new(error.to_string()))
}
