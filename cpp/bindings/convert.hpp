#pragma once

// The types of constructors' arguments, from Python and back.

#include "../registry.hpp"
#include "arrays.hpp"

namespace proxbase::python {

/// A specialization has `from`, `to`, and the annotations of what the first accepts and the second
/// returns. `from` checks the type alone: values are for the C++ constructor to judge.
template <class T>
struct Convert;

template <>
struct Convert<double> {
  static constexpr const char* accepts = "float";
  static constexpr const char* returns = "float";
  static double from(py::handle given, Argument argument);
  static py::object to(double value) { return py::float_(value); }
};

template <>
struct Convert<Index> {
  static constexpr const char* accepts = "SupportsIndex";
  static constexpr const char* returns = "int";
  static Index from(py::handle given, Argument argument);
  static py::object to(Index value) { return py::int_(value); }
};

template <>
struct Convert<bool> {
  static constexpr const char* accepts = "bool";
  static constexpr const char* returns = "bool";
  static bool from(py::handle given, Argument argument);
  static py::object to(bool value) { return py::bool_(value); }
};

template <>
struct Convert<Parameter> {
  static constexpr const char* accepts = "ArrayLike";
  static constexpr const char* returns = "float | NDArray[np.float64]";
  static Parameter from(py::handle given, Argument argument);
  static py::object to(const Parameter& value);
};

template <>
struct Convert<ComplexParameter> {
  static constexpr const char* accepts = "ArrayLike";
  static constexpr const char* returns = "float | complex | NDArray[Any]";
  static ComplexParameter from(py::handle given, Argument argument);
  static py::object to(const ComplexParameter& value);
};

template <>
struct Convert<Shape> {
  static constexpr const char* accepts = "int | Sequence[int]";
  static constexpr const char* returns = "tuple[int, ...]";
  static Shape from(py::handle given, Argument argument);
  static py::object to(const Shape& value);
};

template <>
struct Convert<Groups> {
  static constexpr const char* accepts = "int | Iterable[ArrayLike | slice]";
  static constexpr const char* returns = "int | list[NDArray[np.intp]]";
  static Groups from(py::handle given, Argument argument);
  static py::object to(const Groups& value);
};

template <>
struct Convert<AnyFunction> {
  static constexpr const char* accepts = "Function";
  static constexpr const char* returns = "Function";
  static AnyFunction from(py::handle given, Argument argument);
  static py::object to(const AnyFunction& value);
};

/// The stubs add `| None` to the annotations of an argument whose default is None.
template <class T>
struct Convert<std::optional<T>> : Convert<T> {
  static std::optional<T> from(py::handle given, Argument argument) {
    if (!given || given.is_none()) return std::nullopt;
    return Convert<T>::from(given, argument);
  }
  static py::object to(const std::optional<T>& value) {
    return value ? Convert<T>::to(*value) : py::none();
  }
};

template <class T>
T Bridge<T>::from(PyObject* given, const char* who, const char* name) {
  return Convert<T>::from(given, {who, name});
}
template <class T>
PyObject* Bridge<T>::to(const T& value) {
  return Convert<T>::to(value).release().ptr();
}
template <class T>
const char* Bridge<T>::accepts() {
  return Convert<T>::accepts;
}
template <class T>
const char* Bridge<T>::returns() {
  return Convert<T>::returns;
}

bool holds_complex(py::handle x);

/// Whether `given` is one integer of Python's or NumPy's, and not a truth value.
bool is_integer(py::handle given);

/// The values of an array of np.intp.
std::vector<Index> index_vector(py::handle indices);

}  // namespace proxbase::python
