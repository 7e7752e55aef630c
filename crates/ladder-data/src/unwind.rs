//! The decoders of binary formats panic on some damage that cannot be seen without decoding.

use std::cell::Cell;

#[cfg(any(feature = "columnar", feature = "workbook"))]
use crate::error::ReadError;

thread_local! {
    static IS_CAUGHT: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread, now, would become a [`ReadError`](crate::ReadError). A program's
/// panic hook can ask, so as to print nothing for a file that is only damaged.
pub fn is_panic_caught() -> bool {
    IS_CAUGHT.get()
}

#[cfg(any(feature = "columnar", feature = "workbook"))]
pub(crate) type Decoded<T> = Result<T, Box<dyn std::error::Error>>;

/// Runs a step of the decoder of `format`, whose every failure is the file's fault. After a failure,
/// what it borrowed must not be used again.
#[cfg(any(feature = "columnar", feature = "workbook"))]
pub(crate) fn decode<T>(format: &str, step: impl FnOnce() -> Decoded<T>) -> Result<T, ReadError> {
    IS_CAUGHT.set(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(step));
    IS_CAUGHT.set(false);
    outcome.unwrap_or_else(|_| Err("its parts do not fit together".into())).map_err(|cause| {
        // A decoder's message can run to many lines, and can quote the file's bytes.
        let cause = cause.to_string();
        let cause: String = cause.chars().take_while(|c| !c.is_control()).take(200).collect();
        ReadError::new(format!("the {format} file is damaged or cut short: {cause}"))
    })
}

#[cfg(test)]
#[cfg(feature = "columnar")]
mod tests {
    use super::*;

    #[test]
    fn a_decoders_panic_is_a_refusal_and_a_hook_can_tell() {
        assert_eq!(decode("Parquet", || Ok(is_panic_caught())), Ok(true));
        let error = decode::<()>("Parquet", || panic!("out of bounds")).unwrap_err();
        assert!(error.to_string().contains("the Parquet file is damaged"), "{error}");
        assert!(!is_panic_caught());
    }
}
