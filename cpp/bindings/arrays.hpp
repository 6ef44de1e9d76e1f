#pragma once

// NumPy arrays in and out.

#include <pybind11/numpy.h>

#include "gil.hpp"
#include "proxbase/core/array/strided.hpp"

namespace proxbase::python {

/// Names an argument in an error: "who: name must ...".
struct Argument {
  std::string_view who;
  std::string_view name;
};

[[noreturn]] void wrong_type(Argument argument, std::string_view needed, py::handle given);

/// A function or a class of one of the package's Python modules.
Callable package_helper(const char* module, const char* name);

/// Imports NumPy. A function-local static would hold a lock of its own meanwhile, and could
/// deadlock with the GIL.
void import_numpy();

/// Fills in an empty `result` from an array whose entries are addressable as T.
template <class T>
void describe(const py::array& array, Strided<T>& result) {
  result.data = static_cast<T*>(const_cast<void*>(array.data()));
  for (int axis = 0; axis < array.ndim(); ++axis) {
    result.shape.push_back(array.shape()[axis]);
    result.strides[axis] = array.strides()[axis] / static_cast<Index>(sizeof(T));
  }
}

template <class T>
Strided<T> strided_of(const py::array& array) {
  Strided<T> result;
  describe(array, result);
  return result;
}

/// An aligned, native array of float32 or float64: the caller's own if it is one, or else a copy.
class InputArray {
 public:
  InputArray(py::handle given, Argument argument);

  [[nodiscard]] const py::array& array() const { return array_; }
  [[nodiscard]] bool is_single() const { return array_.itemsize() == sizeof(float); }

  template <class T>
  [[nodiscard]] Strided<const T> as() const;

  /// Calls `use` with the array as a Strided of its own precision.
  template <class Use>
  auto visit(const Use& use) const {
    return is_single() ? use(as<float>()) : use(as<double>());
  }

 private:
  py::array array_;
};

/// Where a result goes: `given`, or a new array if that is None. An array that C++ cannot address,
/// being unaligned or byte-swapped, is written through a clean copy.
template <class T>
class OutputArray {
 public:
  OutputArray(py::handle given, const Layout& fresh, Argument argument);

  /// An array that is updated in place, so that the clean copy starts from its values.
  OutputArray(py::handle given, Argument argument);

  [[nodiscard]] const Strided<T>& strided() const { return strided_; }

  [[nodiscard]] bool is_direct() const { return !clean_; }

  /// Delivers the result and returns the array that holds it.
  py::object finish();

 private:
  void adopt(py::handle given, Argument argument);

  py::object result_;
  py::object clean_;
  Strided<T> strided_;
};

/// Whether `given` is an array of float32, however it is stored.
bool holds_float32(py::handle given);

/// A read-only array over memory that `owner` keeps alive.
template <class T>
py::array borrowed_array(const Strided<const T>& values, py::handle owner);

template <class T>
py::array writable_array(const Strided<T>& values, py::handle owner);

/// A new array with a copy of the values.
template <class T>
py::array copied_array(const Strided<const T>& values);

}  // namespace proxbase::python
