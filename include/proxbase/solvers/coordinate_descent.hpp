#pragma once

#include "proxbase/solvers/detail/solve.hpp"

namespace proxbase {

/// Cyclic coordinate descent on a loss of a design matrix or a quadratic, plus a separable or group
/// penalty. It keeps the predictor, so a step costs one column.
///
/// The coordinates are the entries of x. For a group penalty they are its groups, followed by the
/// entries in no group, an intercept among them.
class CoordinateDescent {
 public:
  template <FunctionType Loss, FunctionType Penalty>
  CoordinateDescent(const Loss& loss, const Penalty& penalty, const Parameter& x0 = {})
      : problem_(kWho, std::array{solvers::erased(loss), solvers::erased(penalty)}, x0),
        at_(start<decltype(solvers::erased(loss))>(problem_, x0)) {
    solvers::ensure_finite_start(problem_, at_);
  }

  /// The entries of an array of `shape()`, in C order.
  [[nodiscard]] const Eigen::VectorXd& x() const { return at_.x(); }
  [[nodiscard]] const Shape& shape() const { return problem_.shape(); }
  [[nodiscard]] Index ncoordinates() const { return at_.set().all_blocks().count(); }

  /// Steps the coordinates in the order given, or all of them, `passes` times. For other losses
  /// than squares, a pass runs on the expansion of the loss and ends with a line search.
  void sweep(std::optional<std::span<const Index>> coordinates = {}, Index passes = 1) {
    if (passes < 0) fail(kWho, "passes must not be negative, got ", passes);
    for (const Index k : coordinates.value_or(std::span<const Index>()))
      check_index(kWho, "coordinates", k, ncoordinates(), "coordinates");
    std::vector<Index> order(coordinates ? coordinates->size() : ncoordinates());
    coordinates ? void(std::ranges::copy(*coordinates, order.begin()))
                : std::iota(order.begin(), order.end(), 0);
    for (Index pass = 0; pass < passes && !order.empty(); ++pass) {
      poll_interrupt();
      // A working set holds a coordinate once, so a repeated one starts the next set.
      for (std::span<const Index> rest = order; !rest.empty();) {
        rest = rest.subspan(at_.work_on(rest));
        at_.expand(false);
        at_.set().sweep(at_.x(), false);
        at_.commit(false);
      }
    }
  }

  /// The steepest rate of descent of each coordinate at x. None is positive at a stationary point.
  [[nodiscard]] Eigen::VectorXd violations() {
    const solvers::Blocks& all = at_.set().all_blocks();
    const solvers::Term& penalty = all.penalty();
    Eigen::VectorXd gradient;
    at_.gradient(gradient);
    Eigen::VectorXd result(all.count());
    const Layout per_coordinate{penalty.f.coordinates_shape(penalty.layout.shape)};
    penalty.f.kkt_violation(Strided<const double>::contiguous(gradient.data(), penalty.layout),
                            Strided<double>::contiguous(result.data(), per_coordinate),
                            Strided<const double>::contiguous(x().data(), penalty.layout));
    for (Index k = all.count() - 1; k >= 0 && all.is_free(k); --k)
      result[k] = abs(gradient[all.members(k)[0]]);
    return result;
  }

 private:
  static constexpr std::string_view kWho = "CoordinateDescent";

  template <class Any>
  static solvers::ProximalNewton start(const solvers::Problem& problem, const Parameter& x0) {
    solvers::CoordinateForm form = solvers::coordinate_form<Any>(problem);
    if (!form.penalty) fail<TypeError>(kWho, form.obstacle);
    return {std::move(*form.model), std::move(*form.penalty), solvers::start_of(problem, x0),
            false};
  }

  solvers::Problem problem_;
  solvers::ProximalNewton at_;
};

}  // namespace proxbase
