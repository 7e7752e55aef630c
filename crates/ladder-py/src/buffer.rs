//! Numbers to and from NumPy, without a dependency on it.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

pub(crate) type Buffer<'py> = Bound<'py, PyByteArray>;

/// The values' bytes, for `numpy.frombuffer`.
pub(crate) fn buffer<'py, T: bytemuck::NoUninit>(py: Python<'py>, values: &[T]) -> Buffer<'py> {
    PyByteArray::new(py, bytemuck::cast_slice(values))
}

pub(crate) fn copied<T: Element>(array: &Bound<PyAny>) -> PyResult<Vec<T>> {
    PyBuffer::<T>::get(array)?.to_vec(array.py())
}
