//! The library's errors as the package's exceptions, with the command's messages.

use ladder_cli::shared::Failure;
use pyo3::PyErr;
use pyo3::exceptions::PyKeyboardInterrupt;

pyo3::import_exception!(ladder._errors, InputError);
pyo3::import_exception!(ladder._errors, RunError);

pub(crate) fn raised(error: impl Into<ladder::Error>) -> PyErr {
    let error = error.into();
    match error.is_bad_input() {
        true => InputError::new_err(error.to_string()),
        false => RunError::new_err(error.to_string()),
    }
}

pub(crate) fn failed(failure: Failure) -> PyErr {
    match failure {
        Failure::Input(message) => InputError::new_err(message),
        Failure::Run(message) => RunError::new_err(message),
        Failure::Interrupted | Failure::ClosedPipe => PyKeyboardInterrupt::new_err(()),
    }
}
