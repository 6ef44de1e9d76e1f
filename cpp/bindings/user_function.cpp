#include "user_function.hpp"

namespace proxbase::python {
namespace {

py::object deep_copy(py::handle object) {
  return py::module_::import("copy").attr("deepcopy")(object);
}

Traits declared_by(const py::dict& declared) {
  const auto is = [&](const char* trait) { return declared[trait].cast<bool>(); };
  return {.smooth = is("is_smooth"),
          .proximable = is("is_proximable"),
          .separable = is("is_separable"),
          .convex = is("is_convex"),
          .indicator = is("is_indicator"),
          .preserves_zeros = is("preserves_zeros"),
          .permutation_invariant = is("is_permutation_invariant"),
          .sign_invariant = is("is_sign_invariant"),
          .homogeneous = is("is_homogeneous"),
          .many_steps = is("is_separable"),
          .calls_back = true};
}

/// The layout in which Python sees some entries: that of the array, or a vector.
Layout shown_as(const Entries& x) { return x.is_whole() ? *x.layout : Layout{{x.size}}; }

template <class T>
py::array shown(const T* values, const Entries& x) {
  return copied_array(Strided<const T>::contiguous(values, shown_as(x)));
}

}  // namespace

UserFunction::UserFunction(std::shared_ptr<PyObject> object, const py::dict& declared)
    : Function(declared["name"].cast<std::string>(), declared_by(declared)),
      object_(std::move(object)),
      entrywise_(declared["entrywise"].cast<bool>()) {
  if (const auto shape = Convert<std::optional<Shape>>::from(declared["shape"], {name(), "shape"}))
    declare_shape(*shape);
}

AnyFunction UserFunction::lent_by(py::handle object) {
  return UserFunction({object.ptr(), [](PyObject* /*lent*/) {}}, object.attr("_declared")());
}

AnyFunction UserFunction::copied_from(py::handle object) {
  const auto release = [](PyObject* copy) {
    const py::gil_scoped_acquire locked;
    Py_DECREF(copy);
  };
  return UserFunction({deep_copy(object).release().ptr(), release}, object.attr("_declared")());
}

py::object UserFunction::copy_of_object() const { return deep_copy(object_.get()); }

template <class T, class... Rest>
void UserFunction::call(const char* method, const View<const T>& x, const View<T>& out,
                        const Rest&... rest) const {
  const std::string result = std::string("the result of ") + method;
  const Layout layout = shown_as(x);
  InputArray(py::handle(object_.get()).attr(method)(shown(x.data, x), rest...), {name(), result})
      .visit([&](const auto& array) {
        if (array.shape != layout.shape)
          fail(name(), result, " must have the shape of x, ", layout.shape, ", got ", array.shape);
        gather(array, View<T>(out.data, layout));
      });
}

template <class T>
double UserFunction::do_value(View<const T> x, double /*slack*/) const {
  const py::gil_scoped_acquire locked;
  const py::object value = py::handle(object_.get()).attr("_value")(shown(x.data, x));
  const Argument result{name(), "the result of _value"};
  if (!entrywise_) return Convert<double>::from(value, result);
  return InputArray(value, result).visit([&](const auto& terms) {
    if (terms.shape.rank() > 0 && terms.shape != shown_as(x).shape) {
      fail(name(), result.name, " must have the shape of x, ", shown_as(x).shape, ", got ",
           terms.shape);
    }
    return py::module_::import("numpy")
        .attr("sum")(value, py::arg("dtype") = "float64")
        .template cast<double>();
  });
}

template <class T>
void UserFunction::do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
  const py::gil_scoped_acquire locked;
  call("_prox", x, out,
       gamma.is_scalar() ? py::object(py::float_(gamma.scalar))
                         : py::object(shown(gamma.entries, x)));
}

template <class T>
void UserFunction::do_gradient(View<const T> x, View<T> out) const {
  const py::gil_scoped_acquire locked;
  call("_gradient", x, out);
}

template <class T>
void UserFunction::do_slope(View<const T> x, Side /*side*/, View<T> out) const {
  if (!is_smooth()) lacks("slopes, since it defines no _gradient");
  do_gradient(x, out);
}

void UserFunction::do_terms(View<const double> x, View<double> out) const {
  const py::gil_scoped_acquire locked;
  call("_value", x, out);
}

double UserFunction::do_lipschitz() const {
  const py::gil_scoped_acquire locked;
  return Convert<double>::from(py::handle(object_.get()).attr("_lipschitz")(),
                               {name(), "the result of _lipschitz"});
}

AnyFunction UserFunction::do_restrict(const Entries& /*kept*/) const {
  if (!is_separable() || shape()) lacks("restrict");
  return *this;
}

}  // namespace proxbase::python
