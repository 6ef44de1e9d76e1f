#pragma once

#include "convert.hpp"
#include "proxbase/core/plus_constant.hpp"

namespace proxbase::python {

/// A Python subclass of Function, as the wrappers and oracles see it. Its methods get copies of the
/// arrays, which they may keep or change.
class UserFunction : public Function<UserFunction> {
 public:
  /// For the object's own use. It holds no reference, which would be a cycle.
  static AnyFunction lent_by(py::handle object);
  /// For a wrapper, which later changes to the object must not reach.
  static AnyFunction copied_from(py::handle object);

  [[nodiscard]] py::object copy_of_object() const;

  template <class T>
  double do_value(View<const T> x, double slack) const;
  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const;
  template <class T>
  void do_gradient(View<const T> x, View<T> out) const;
  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const;
  void do_terms(View<const double> x, View<double> out) const;
  [[nodiscard]] double do_lipschitz() const;
  [[nodiscard]] AnyFunction do_restrict(const Entries& kept) const;
  [[nodiscard]] double do_omitted_terms(const Entries& kept) const;

 private:
  UserFunction(std::shared_ptr<PyObject> object, const py::dict& declared);

  /// The method to call at these entries. The object may hold arrays that broadcast against x, so
  /// unless all its terms are alike, a part of x reaches it inside a whole array.
  [[nodiscard]] Callable method(const char* name, const Entries& x) const;
  [[nodiscard]] py::object restriction(const Entries& x) const;

  /// Writes the result of a method, which must have the shape of its argument.
  template <class T>
  void write(const char* method, py::handle result, const View<T>& out) const;

  std::shared_ptr<PyObject> object_;
  bool entrywise_;
  bool has_slopes_;
};

}  // namespace proxbase::python
