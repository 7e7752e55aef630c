//! The decoders of binary formats panic on some damage that cannot be seen without decoding.

use crate::error::ReadError;

pub(crate) type Decoded<T> = Result<T, Box<dyn std::error::Error>>;

/// Runs a step of the decoder of `format`, whose every failure is the file's fault. After a failure,
/// what it borrowed must not be used again.
pub(crate) fn decode<T>(format: &str, step: impl FnOnce() -> Decoded<T>) -> Result<T, ReadError> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(step));
    outcome.unwrap_or_else(|_| Err("its parts do not fit together".into())).map_err(|cause| {
        // A decoder's message can run to many lines, and can quote the file's bytes.
        let cause = cause.to_string();
        let cause: String = cause.chars().take_while(|c| !c.is_control()).take(200).collect();
        ReadError::new(format!("the {format} file is damaged or cut short: {cause}"))
    })
}

#[test]
fn a_decoders_panic_is_a_refusal() {
    let error = decode::<()>("Parquet", || panic!("out of bounds")).unwrap_err();
    assert!(error.to_string().contains("the Parquet file is damaged"), "{error}");
}
