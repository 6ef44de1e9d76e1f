#include "user_function.hpp"

#include "proxbase/algorithms/reductions.hpp"

namespace proxbase::python {
namespace {

py::object deep_copy(py::handle object) {
  return Callable{py::module_::import("copy").attr("deepcopy")}(object);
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
          .intercept = is("intercept"),
          .many_steps = is("is_separable"),
          .calls_back = true,
          .sloped = is("is_separable") && (is("has_slopes") || is("is_smooth"))};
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
      entrywise_(declared["entrywise"].cast<bool>()),
      has_slopes_(declared["has_slopes"].cast<bool>()) {
  if (const auto shape = Convert<std::optional<Shape>>::from(declared["shape"], {name(), "shape"}))
    declare_shape(*shape);
  advise_for_prox(
      is_smooth() ? "define _prox(self, x, gamma), or use minimize, which needs only its gradient"
                  : "define _prox(self, x, gamma)");
}

AnyFunction UserFunction::lent_by(py::handle object) {
  return UserFunction({object.ptr(), [](PyObject* /*lent*/) {}}, object.attr("_declared")());
}

AnyFunction UserFunction::copied_from(py::handle object) {
  const auto release = [](PyObject* copy) {
    const WithGil locked;
    Py_DECREF(copy);
  };
  return UserFunction({deep_copy(object).release().ptr(), release}, object.attr("_declared")());
}

py::object UserFunction::copy_of_object() const { return deep_copy(object_.get()); }

py::object UserFunction::restriction(const Entries& x) const {
  std::vector<Index> indices(x.size);
  for (Index i = 0; i < x.size; ++i) indices[i] = x.flat_index(i);
  const py::object shape =
      x.shape().size() == kAnyLength ? py::none() : Convert<Shape>::to(x.shape());
  return package_helper("_restriction", "Restriction")(
      py::handle(object_.get()), copied_array(strided(std::as_const(indices))), shape);
}

Callable UserFunction::method(const char* name, const Entries& x) const {
  const bool as_they_are = x.is_whole() || is_permutation_invariant() || x.shape().size() == 1;
  return {(as_they_are ? py::reinterpret_borrow<py::object>(object_.get()) : restriction(x))
              .attr(name)};
}

template <class T>
void UserFunction::write(const char* method, py::handle result, const View<T>& out) const {
  const std::string what = std::string("the result of ") + method;
  const Layout layout = shown_as(out);
  InputArray(result, {name(), what}).visit([&](const auto& array) {
    if (array.shape != layout.shape)
      fail(name(), what, " must have the shape of x, ", layout.shape, ", got ", array.shape);
    gather(array, View<T>(out.data, layout));
  });
}

template <class T>
double UserFunction::do_value(View<const T> x, double slack) const {
  const WithGil locked;
  const py::object result = method("_value", x)(shown(x.data, x));
  const Argument named{name(), "the result of _value"};
  const bool is_total = !entrywise_ || InputArray(result, named).array().ndim() == 0;
  const Workspace workspace;
  const View<double> terms(workspace.take<double>(x.size), x);
  if (!is_total) write("_value", result, terms);
  const double value =
      is_total ? Convert<double>::from(result, named) : sum_of(terms, std::identity());
  if (value != kInfinity || slack == 0 || !is_indicator() || !is_proximable()) return value;
  // The object knows nothing of a wrapper's rounding, but its projection shows how far off x is.
  const View<T> moves(workspace.take<T>(x.size), x);
  do_prox<T>(x, {}, moves);
  transform(moves, std::minus<>(), moves, x);
  return indicator_of(norm_l2<T>(moves) - slack * std::sqrt(x.size));
}

template <class T>
void UserFunction::do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
  const WithGil locked;
  const py::object step = gamma.is_scalar() ? py::object(py::float_(gamma.scalar))
                                            : py::object(shown(gamma.entries, x));
  write("_prox", method("_prox", x)(shown(x.data, x), step), out);
}

template <class T>
void UserFunction::do_gradient(View<const T> x, View<T> out) const {
  const WithGil locked;
  write("_gradient", method("_gradient", x)(shown(x.data, x)), out);
}

template <class T>
void UserFunction::do_slope(View<const T> x, Side side, View<T> out) const {
  if (!traits().sloped)
    lacks("slopes; define _slopes(x) to return the derivatives from left and right");
  if (!has_slopes_) return do_gradient(x, out);
  const WithGil locked;
  const py::object slopes = method("_slopes", x)(shown(x.data, x));
  if (!py::isinstance<py::sequence>(slopes) || py::len(slopes) != 2)
    wrong_type({name(), "the result of _slopes"}, "a pair of arrays, (left, right)", slopes);
  write("_slopes", py::object(py::sequence(slopes)[side == Side::Left ? 0 : 1]), out);
}

void UserFunction::do_terms(View<const double> x, View<double> out) const {
  const WithGil locked;
  const py::object result = method("_value", x)(shown(x.data, x));
  const bool is_total = InputArray(result, {name(), "the result of _value"}).array().ndim() == 0;
  is_total ? Function::do_terms(x, out) : write("_value", result, out);
}

double UserFunction::do_lipschitz() const {
  const WithGil locked;
  return Convert<double>::from(Callable{py::handle(object_.get()).attr("_lipschitz")}(),
                               {name(), "the result of _lipschitz"});
}

AnyFunction UserFunction::do_restrict(const Entries& kept) const {
  if (!is_separable()) lacks("restrict");
  if (is_permutation_invariant() && !shape()) return *this;
  return copied_from(restriction(kept));
}

double UserFunction::do_omitted_terms(const Entries& kept) const {
  if (preserves_zeros() || is_permutation_invariant()) return Function::do_omitted_terms(kept);
  // The restriction knows the shape of the object's arrays, where nobody else has told it.
  const auto shape =
      Convert<std::optional<Shape>>::from(restriction(kept).attr("whole_shape"), {name(), "shape"});
  const Layout whole{shape.value_or(kept.shape())};
  return Function::do_omitted_terms(Entries::listed(whole, kept.listed_indices()));
}

}  // namespace proxbase::python
