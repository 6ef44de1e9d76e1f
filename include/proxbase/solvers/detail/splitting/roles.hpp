#pragma once

#include "proxbase/solvers/detail/splitting/metric.hpp"

namespace proxbase::solvers {

/// What a splitting method does with each term.
struct Roles {
  /// Taken by their gradient.
  std::vector<Term> smooth;
  /// Taken by its prox, in the step of x.
  std::optional<Term> primal;
  /// Each has a dual variable, and is taken by its prox in the step of that.
  std::vector<Term> duals;
  bool has_dense_metric = false;
};

template <class Any = AnyFunction>
Roles assign_roles(std::vector<Term> terms, Index size, Method method,
                   Index largest_dense = PrimalMetric::kLargestDense) {
  Roles roles;
  const auto has_matrix = [](const Term& term) { return term.A || LinearModel::of<Any>(term.f); };
  roles.has_dense_metric = size <= largest_dense && std::ranges::any_of(terms, has_matrix);
  for (Term& term : terms) {
    const auto model = term.A ? std::nullopt : LinearModel::of<Any>(term.f);
    // The prox of a loss keeps a dense decomposition of its matrix, which must be small to pay.
    const bool may_decompose = model && method == Method::Admm && !roles.has_dense_metric &&
                               !model->X().is_sparse() && model->X().stored() <= 1 << 22;
    const bool by_prox = term.f.is_proximable() && !term.has_slow_prox() &&
                         (model ? may_decompose : !term.f.is_smooth() || !term.f.is_separable());
    (term.A || by_prox ? roles.duals : roles.smooth).push_back(std::move(term));
  }
  // The primal term holds exactly at every iterate, which helps the hardest terms most.
  const auto rank = [](const Term& term) {
    return term.A                  ? 0
           : term.f.is_smooth()    ? 4
           : !term.f.is_convex()   ? 3
           : term.f.is_indicator() ? 2
                                   : 1;
  };
  const auto best = std::ranges::max_element(roles.duals, {}, rank);
  if (!roles.has_dense_metric && best != roles.duals.end() && !best->A) {
    roles.primal = std::move(*best);
    roles.duals.erase(best);
  }
  return roles;
}

}  // namespace proxbase::solvers
