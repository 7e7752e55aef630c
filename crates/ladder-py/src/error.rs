//! The library's errors as the package's exceptions, with the command's messages.

use pyo3::PyErr;

pyo3::import_exception!(ladder._errors, InputError);
pyo3::import_exception!(ladder._errors, RunError);

pub(crate) fn raised(error: impl Into<ladder::Error>) -> PyErr {
    let error = error.into();
    match error.is_bad_input() {
        true => InputError::new_err(error.to_string()),
        false => RunError::new_err(error.to_string()),
    }
}
