#pragma once

#include "proxbase/solvers/detail/rewrite.hpp"

namespace proxbase::solvers {

/// An objective: the shape of x, and terms that each know which entries they see.
class Problem {
 public:
  /// `who` is the caller, which errors name.
  template <class Any = AnyFunction>
  Problem(std::string_view who, std::span<const AnyFunction> given, const Parameter& x0)
      : who_(who) {
    if (given.empty()) fail<TypeError>(who, "there must be at least one term");
    for (const AnyFunction& f : given) require_real(f);
    std::vector<std::vector<AnyFunction>> parts(given.size());
    for (std::size_t k = 0; k < given.size(); ++k) split_into<Any>(parts[k], given[k]);
    find_shapes<Any>(parts, x0);
    for (const auto& of_one : parts) {
      for (const AnyFunction& f : of_one) {
        const Layout layout{shape_seen_by(f)};
        if (of_one.size() > 1 && layout.shape != shape_ && has_intercept<Any>(of_one)) {
          fail(who, "in a sum with a loss that has an intercept, ", f.name(),
               " would act on the intercept too; pass the terms one by one, as in ", who,
               "(loss, penalty)");
        }
        append_term<Any>(terms_, f, layout);
      }
    }
    for (const Term& term : terms_) require_an_oracle(term);
  }

  /// The shape of x, for terms that may hold complex numbers.
  template <class Any = AnyFunction>
  static Shape shape_for(std::string_view who, std::span<const AnyFunction> given,
                         const Parameter& x0) {
    Problem problem(who);
    problem.find_shapes<Any>({{given.begin(), given.end()}}, x0);
    for (const AnyFunction& f : given) static_cast<void>(problem.shape_seen_by(f));  // or throws
    return problem.shape_;
  }

  /// The terms of one more function of the same x.
  template <class Any = AnyFunction>
  [[nodiscard]] std::vector<Term> terms_of(const AnyFunction& given) const {
    require_real(given);
    std::vector<AnyFunction> parts;
    split_into<Any>(parts, given);
    std::vector<Term> terms;
    for (const AnyFunction& f : parts) append_term<Any>(terms, f, {shape_seen_by(f)});
    return terms;
  }

  [[nodiscard]] std::string_view who() const { return who_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// The shape of x without an intercept.
  [[nodiscard]] const Shape& coefficients() const {
    return coefficients_ ? *coefficients_ : shape_;
  }
  [[nodiscard]] Index size() const { return shape_.size(); }
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }

  /// The terms for which `holds`.
  template <class Predicate>
  [[nodiscard]] std::vector<Term> terms_where(Predicate holds) const {
    std::vector<Term> chosen;
    std::ranges::copy_if(terms_, std::back_inserter(chosen), holds);
    return chosen;
  }

 private:
  explicit Problem(std::string_view who) : who_(who) {}

  void require_real(const AnyFunction& f) const {
    if (f.traits().complex_data)
      fail<TypeError>(who_, "this ", f.name(), " holds complex numbers, which only minimize takes");
  }

  /// The shape of x without the intercept of f, if it has one.
  template <class Any>
  static std::optional<Shape> coefficients_of(const AnyFunction& f) {
    const AnyFunction core = affine_parts<Any>(f).core;
    if (const auto* const flat = as<Reshape<Any>>(core)) {
      const auto inner = coefficients_of<Any>(flat->f());
      return inner ? std::optional(Shape{inner->size()}) : std::nullopt;
    }
    if (!core.traits().intercept || !core.shape() || core.shape()->size() == 0) return std::nullopt;
    Shape shape;
    for (const Index extent : *core.shape())
      shape.push_back(shape.rank() == 0 ? extent - 1 : extent);
    return shape;
  }

  template <class Any>
  static bool has_intercept(const std::vector<AnyFunction>& fs) {
    return std::ranges::any_of(fs,
                               [](const auto& f) { return coefficients_of<Any>(f).has_value(); });
  }

  template <class Any>
  void find_shapes(const std::vector<std::vector<AnyFunction>>& parts, const Parameter& x0) {
    std::optional<Shape> declared;
    std::optional<Shape> of_parameters = Shape();
    Shape usual;
    for (const AnyFunction& f : parts | std::views::join) {
      if (!coefficients_) {
        coefficients_ = coefficients_of<Any>(f);
        if (coefficients_ || !declared) declared = f.shape();
      }
      if (f.parameter_shape().rank() == 0 && usual.rank() == 0) usual = f.usual_shape();
      if (of_parameters) of_parameters = broadcast(*of_parameters, f.parameter_shape());
    }
    if (x0.is_given()) {
      kFinite.check(who_, "x0", x0);
      if (declared && *declared != x0.shape())
        fail(who_, "x0 must have shape ", *declared, ", got ", x0.shape());
      shape_ = x0.shape();
    } else if (declared || (of_parameters && of_parameters->rank() > usual.rank())) {
      shape_ = declared ? *declared : *of_parameters;
    } else if (usual.rank() > 0) {
      shape_ = usual;
    } else {
      fail(who_, "no term tells the shape of x; pass x0");
    }
  }

  /// A term sees the coefficients alone, unless it takes only arrays with the intercept.
  [[nodiscard]] Shape shape_seen_by(const AnyFunction& f) const {
    if (coefficients_ && f.shape() != shape_) {
      try {
        f.check(Layout{*coefficients_});
        return *coefficients_;
      } catch (const std::logic_error&) {
        if (!fits(f, shape_)) throw;
      }
    }
    f.check(Layout{shape_});
    return shape_;
  }

  static bool fits(const AnyFunction& f, const Shape& shape) {
    try {
      f.check(Layout{shape});
      return true;
    } catch (const std::logic_error&) {
      return false;
    }
  }

  void require_an_oracle(const Term& term) const {
    if (term.f.is_proximable() || (term.f.is_smooth() && !term.A)) return;
    if (term.A)
      fail<TypeError>(who_, "no method takes this Precompose: its ", term.f.name(), " has no prox");
    fail<TypeError>(who_, "no method takes this ", term.f.name(),
                    ": it has no gradient and no prox");
  }

  std::string_view who_;
  Shape shape_;
  std::optional<Shape> coefficients_;
  std::vector<Term> terms_;
};

inline Total total_at(std::span<const Term> terms, const Vector& x) {
  Total total;
  for (const Term& term : terms) total.add(term(x));
  return total;
}

}  // namespace proxbase::solvers
