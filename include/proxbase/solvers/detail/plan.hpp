#pragma once

#include "proxbase/solvers/detail/coordinate/blocks.hpp"
#include "proxbase/solvers/detail/linear_model.hpp"
#include "proxbase/solvers/detail/problem.hpp"
#include "proxbase/solvers/options.hpp"

namespace proxbase::solvers {

/// A problem as the coordinate method takes it, or else what stands in the way.
struct CoordinateForm {
  std::optional<LinearModel> model;
  std::optional<Term> penalty;
  std::string obstacle;
};

/// The terms as one penalty with coordinates, on x of `shape` if there are none.
template <class Any = AnyFunction>
std::optional<Term> as_one_penalty(std::vector<Term> terms, const Shape& shape,
                                   std::string& obstacle) {
  join_terms<Any>(terms);
  if (terms.empty()) return Term{in_form<Any>(ZeroFunction(), {}), {shape}};
  const auto unfit = std::ranges::find_if_not(terms, Blocks::takes);
  if (unfit != terms.end()) {
    obstacle = (unfit->A ? "Precompose" : unfit->f.name()) + " is not separable or a group penalty";
  } else if (terms.size() > 1) {
    obstacle = terms[0].f.name() + " and " + terms[1].f.name() + " have no prox together";
  }
  return obstacle.empty() ? std::optional(terms[0]) : std::nullopt;
}

template <class Any = AnyFunction>
CoordinateForm coordinate_form(const Problem& problem) {
  CoordinateForm form;
  std::vector<Term> others;
  for (const Term& term : problem.terms()) {
    const bool may_be_loss = !form.model && !term.A && term.size() == problem.size();
    if (may_be_loss) form.model = LinearModel::of<Any>(term.f);
    if (!may_be_loss || !form.model) others.push_back(term);
  }
  if (!form.model) {
    form.obstacle = problem.terms()[0].f.name() +
                    " is no loss of a design matrix or quadratic, nor is another term";
  } else if (const LinearOperator& X = form.model->X(); X.is_implicit()) {
    form.obstacle = "a LinearOperator has no columns";
  } else if (X.is_sparse() &&
             std::max(X.stored(), X.rows()) > std::numeric_limits<std::int32_t>::max()) {
    form.obstacle = "a sparse X may have at most 2³¹ − 1 rows and entries";
  } else {
    form.penalty = as_one_penalty<Any>(std::move(others), problem.coefficients(), form.obstacle);
  }
  return form;
}

/// Whether the coordinate method is the best for a penalty that it takes. It would call Python for
/// each entry, and it keeps the Hessian of each group.
inline bool suits_coordinates(const Term& penalty) {
  constexpr Index kLargestGroup = 256;
  const auto& groups = penalty.f.coordinate_groups();
  for (Index k = 0; groups && k < (groups->common_size() > 0 ? 1 : groups->count(0)); ++k) {
    if (groups->size(k) > kLargestGroup) return false;
  }
  return !penalty.f.traits().calls_back;
}

/// The terms that are not smooth, joined where they can be.
template <class Any = AnyFunction>
std::vector<Term> rough_terms(const Problem& problem) {
  auto rough = problem.terms_where([](const Term& term) { return term.A || !term.f.is_smooth(); });
  join_terms<Any>(rough);
  return rough;
}

/// The best method of those that need no coordinates.
inline Method method_for(std::span<const Term> rough) {
  if (std::ranges::any_of(rough, [](const Term& term) { return term.A.has_value(); }))
    return Method::PrimalDual;
  return rough.size() > 1 ? Method::Admm : Method::Gradient;
}

[[noreturn]] inline void refuse(const Problem& problem, Method method,
                                const std::string& obstacle) {
  fail<TypeError>(problem.who(), "the method \"", method,
                  "\" does not take these terms: ", obstacle);
}

inline void require_method_takes(const Problem& problem, Method method,
                                 std::span<const Term> rough) {
  const Method needed = method_for(rough);
  if (needed == Method::PrimalDual && method != needed)
    refuse(problem, method, "Precompose has no gradient and no prox");
  if (needed == Method::Admm && method == Method::Gradient) {
    refuse(problem, method,
           rough[0].f.name() + " and " + rough[1].f.name() +
               " have no gradient, and no prox together");
  }
}

}  // namespace proxbase::solvers
