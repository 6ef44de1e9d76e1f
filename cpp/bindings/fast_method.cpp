#include "fast_method.hpp"

namespace proxbase::python {

Given match_arguments(const Signature& signature, PyObject* const* arguments, Py_ssize_t count,
                      PyObject* keywords) {
  const char* const who = signature.name;
  if (count > signature.positional)
    fail<TypeError>(who, "takes at most ", signature.positional, " positional arguments, got ",
                    count);
  Given given{};
  std::copy_n(arguments, count, given.begin());
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
    Py_ssize_t length = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(PyTuple_GET_ITEM(keywords, i), &length);
    if (text == nullptr) throw py::error_already_set();
    const std::string_view keyword(text, length);
    const auto place =
        std::ranges::find(signature.parameters, keyword) - signature.parameters.begin();
    if (place == std::ssize(given) || keyword.empty())
      fail<TypeError>(who, "has no argument named ", keyword);
    if (given[place]) fail<TypeError>(who, "got two values for ", keyword);
    given[place] = arguments[count + i];
  }
  for (int i = 0; i < signature.required; ++i) {
    if (!given[i]) fail<TypeError>(who, "needs the argument ", signature.parameters[i]);
  }
  return given;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is pybind11's
void translate_error(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const ValueError& e) {
    py::set_error(PyExc_ValueError, e.what());
  } catch (const TypeError& e) {
    py::set_error(PyExc_TypeError, e.what());
  } catch (const IndexError& e) {
    py::set_error(PyExc_IndexError, e.what());
  } catch (const NotImplementedError& e) {
    py::set_error(PyExc_NotImplementedError, e.what());
  }
}

void set_python_error(const std::exception_ptr& error) noexcept {
  try {
    translate_error(error);
  } catch (py::error_already_set& e) {
    e.restore();
  } catch (const py::builtin_exception& e) {
    e.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& e) {
    py::set_error(PyExc_RuntimeError, e.what());
  }
}

void add_method(py::handle type, PyMethodDef& definition) {
  const auto method = py::reinterpret_steal<py::object>(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition));
  if (!method) throw py::error_already_set();
  type.attr(definition.ml_name) = method;
}

}  // namespace proxbase::python
