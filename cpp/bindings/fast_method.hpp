#pragma once

// Methods on CPython's vectorcall protocol. A solver calls the oracles on small arrays millions of
// times, and pybind11's dispatcher alone takes longer than such a call's whole work.

#include "arrays.hpp"

namespace proxbase::python {

/// The arguments of a call in the order of the signature; null where one was left out.
using Given = std::array<py::handle, 4>;

struct Signature {
  const char* name;
  std::array<std::string_view, 4> parameters;
  int required;
  int positional;
  /// The parameters as `inspect` reads them, a blank line, and the description.
  const char* doc;
};

Given match_arguments(const Signature& signature, PyObject* const* arguments, Py_ssize_t count,
                      PyObject* keywords);

/// Sets the Python error that stands for a C++ exception of this library, or else rethrows it.
void translate_error(std::exception_ptr error);

/// The same for any exception.
void set_python_error(const std::exception_ptr& error) noexcept;

void add_method(py::handle type, PyMethodDef& definition);

template <const Signature& Spec, py::object (*Body)(py::handle self, const Given& given)>
void define_fast_method(py::handle type) {
  constexpr auto call = +[](PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                            PyObject* keywords) -> PyObject* {
    try {
      return Body(self, match_arguments(Spec, arguments, count, keywords)).release().ptr();
    } catch (const std::exception&) {
      set_python_error(std::current_exception());
      return nullptr;
    }
  };
  static PyMethodDef definition{Spec.name,
                                reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
                                METH_FASTCALL | METH_KEYWORDS, Spec.doc};
  add_method(type, definition);
}

}  // namespace proxbase::python
