#pragma once

// Takes functions apart into terms, and puts terms together that have one prox between them.
//
// What builds a wrapper is a template over `Any`, which is always AnyFunction, so that only a
// program that solves something compiles those wrappers.

#include "proxbase/calculus/constrained.hpp"
#include "proxbase/calculus/fiber_sum.hpp"
#include "proxbase/calculus/precompose.hpp"
#include "proxbase/calculus/scaled.hpp"
#include "proxbase/calculus/sum.hpp"
#include "proxbase/separable/linear_function.hpp"
#include "proxbase/separable/sqr_norm_l2.hpp"
#include "proxbase/separable/zero_function.hpp"
#include "proxbase/solvers/detail/term.hpp"

namespace proxbase::solvers {

using SumOfAny = Sum<std::vector<AnyFunction>>;

template <class Any = AnyFunction>
AnyFunction in_form(const AnyFunction& core, const AffineForm& form) {
  if (form.is_identity()) return core;
  return Affine<Any>(core.name(), core, form);
}

/// alpha · f(x − b), in one form with any that f has.
template <class Any>
AnyFunction scaled_and_shifted(const AnyFunction& f, double alpha, const Parameter& b) {
  const auto [core, form] = affine_parts<Any>(f);
  return in_form<Any>(core, form.translated(b).scaled(alpha));
}

/// f with each level of its structure erased by itself, as the functions of Python are, so that
/// the solvers can look inside.
template <FunctionType F>
AnyFunction erased(const F& f) {
  if constexpr (AffineType<F>) {
    return in_form(erased(f.core()), f.form());
  } else if constexpr (requires { []<class List>(const Sum<List>&) {}(f); }) {
    std::vector<AnyFunction> parts;
    for_each_part(f.fs(), [&](const auto& part, Index /*k*/) { parts.push_back(erased(part)); });
    return SumOfAny(std::move(parts));
  } else if constexpr (requires { []<class G>(const Precompose<G>&) {}(f); }) {
    if (f.is_smooth() || f.is_proximable()) return f;
    return Precompose<AnyFunction>(erased(f.f()), f.A());
  } else if constexpr (requires { []<class G>(const Reshape<G>&) {}(f); }) {
    return Reshape<AnyFunction>(erased(f.f()), f.inner_shape(), *f.shape());
  } else {
    return f;
  }
}

/// Appends the terms of f: those of a sum, and apart from a loss or from h(A x) whatever an affine
/// form adds to it.
template <class Any = AnyFunction>
void split_into(std::vector<AnyFunction>& terms, const AnyFunction& f) {
  const auto [core, form] = affine_parts<Any>(f);
  const auto* const sum = as<Sum<std::vector<Any>>>(core);
  const bool is_composite = (as<Precompose<Any>>(core) || as<Reshape<Any>>(core)) &&
                            !core.is_smooth() && !core.is_proximable();
  if (!sum && !(form.adds_terms() && (is_composite || core.predictor_shape())))
    return terms.push_back(f);

  for (const AnyFunction& part : sum ? sum->fs() : std::vector{core})
    split_into<Any>(terms, scaled_and_shifted<Any>(part, form.alpha, form.b));
  if (!form.adds_terms()) return;
  AffineForm added = form;
  added.alpha = 1;
  added.b = 0.0;
  // It was added to a function of the whole of x. An array of zeros makes it keep that shape, and
  // so see an intercept too.
  const Shape shape = core.shape().value_or(Shape());
  const LinearFunction zero(Parameter(shape, std::vector<double>(shape.size())));
  terms.push_back(in_form<Any>(zero, added));
}

/// Appends a term, as h and A if it is h(A x) with no gradient or prox of its own.
template <class Any = AnyFunction>
void append_term(std::vector<Term>& terms, const AnyFunction& f, const Layout& layout) {
  const auto [core, form] = affine_parts<Any>(f);
  if (const auto* const fibers = as<FiberSum<Any>>(core)) {
    if (const auto rows = fibers->as_group_penalty(layout.shape))
      return terms.push_back({in_form<Any>(*rows, form), layout});
  }
  if (f.is_smooth() || f.is_proximable()) return terms.push_back({f, layout});
  if (const auto* const flat = as<Reshape<Any>>(core); flat && !form.adds_terms()) {
    const Shape& inner = flat->inner_shape();
    const Parameter shift = form.b.take(Entries::all(layout));
    const Parameter b = shift.is_uniform()
                            ? shift.scalar()
                            : Parameter(inner, {shift.values().begin(), shift.values().end()});
    std::vector<AnyFunction> parts;
    split_into<Any>(parts, scaled_and_shifted<Any>(flat->f(), form.alpha, b));
    std::vector<Term> reshaped;
    for (const AnyFunction& part : parts) append_term<Any>(reshaped, part, {inner});
    for (const Term& term : reshaped) {
      terms.push_back({term.A ? term.f : Reshape<Any>(term.f, inner, layout.shape), layout, term.A,
                       term.image});
    }
    return;
  }
  const auto* const composite = as<Precompose<Any>>(core);
  if (!composite) return terms.push_back({f, layout});
  const LinearOperator& A = composite->A();
  const Term term{composite->f(), layout, A, composite->image_of(layout.shape)};
  Parameter b = 0.0;
  if (form.is_shifted()) {
    Vector shift(term.size());
    for (Index i = 0; i < term.size(); ++i) shift[i] = form.b.at(i, layout.shape);
    Vector moved;
    term.forward(shift, moved);
    b = Parameter(term.image.shape, {moved.begin(), moved.end()});
  }
  std::vector<AnyFunction> parts;
  split_into<Any>(parts, scaled_and_shifted<Any>(composite->f(), form.alpha, b));
  for (const AnyFunction& part : parts) terms.push_back({part, layout, A, term.image});
}

/// `sum` plus f, if f is a square or a linear function.
template <class Any = AnyFunction>
std::optional<AnyFunction> plus_quadratic(const AnyFunction& sum, const AnyFunction& f) {
  auto [core, form] = affine_parts<Any>(f);
  if (form.is_shifted()) return std::nullopt;
  const double alpha = std::exchange(form.alpha, 1);
  if (const auto* const square = as<SqrNormL2>(core)) {
    // A form has one factor for all its squares.
    const Parameter weights = square->weights().otherwise(1);
    if (!weights.is_uniform()) return std::nullopt;
    form = form.regularized(alpha * square->lam() * weights.scalar(), square->center());
  } else if (const auto* const linear = as<LinearFunction>(core)) {
    form = form.tilted(linear->c().map([=](double c) { return alpha * c; }), alpha * linear->d());
  } else if (!as<ZeroFunction>(core)) {
    return std::nullopt;
  }
  return in_form<Any>(sum, form);
}

/// The sum of two terms as one with an exact prox, if the calculus has one.
template <class Any = AnyFunction>
std::optional<Term> joined(const Term& a, const Term& b) {
  if (a.A || b.A || a.layout.shape != b.layout.shape) return std::nullopt;
  for (const auto& [f, g] : {std::pair(&a.f, &b.f), std::pair(&b.f, &a.f)}) {
    if (!f->is_proximable()) continue;
    if (const auto sum = plus_quadratic<Any>(*f, *g)) return Term{*sum, a.layout};
    if (!g->is_indicator()) continue;
    try {
      return Term{Constrained<Any, Any>(*f, *g), a.layout};
    } catch (const TypeError&) {
      continue;  // Constrained alone knows which pairs it takes
    }
  }
  return std::nullopt;
}

/// Joins terms for as long as any two can be joined. Sets come first, since a square that has
/// joined a set would hide it.
template <class Any = AnyFunction>
void join_terms(std::vector<Term>& terms) {
  std::ranges::stable_partition(terms, [](const Term& term) { return !term.f.is_smooth(); });
  for (std::size_t j = 1; j < terms.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      std::optional<Term> both = joined<Any>(terms[i], terms[j]);
      if (!both) continue;
      terms[i] = std::move(*both);
      terms.erase(terms.begin() + static_cast<Index>(j--));
      break;
    }
  }
}

}  // namespace proxbase::solvers
