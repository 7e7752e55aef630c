//! From fills to results, with a grid point in each lane.
//!
//! `account` keeps the sums behind the metrics, by way of `booking`, `trades`, `rates`, `equity`, `dips`, `spans` and `worst`, and `totals` makes
//! the metrics of those. `listing` keeps the positions instead.

mod account;
mod booking;
mod dips;
mod equity;
mod ledger;
mod listing;
mod rates;
mod spans;
mod totals;
mod trades;
mod worst;

pub(crate) use self::account::Account;
pub(crate) use self::ledger::{Ledger, Stretch};
pub(crate) use self::listing::Listing;
pub(crate) use self::totals::{Totals, Wanted};
