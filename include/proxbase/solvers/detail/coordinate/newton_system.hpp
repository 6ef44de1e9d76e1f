#pragma once

#include "proxbase/solvers/detail/coordinate/support.hpp"
#include "proxbase/solvers/detail/coordinate/updated_cholesky.hpp"

namespace proxbase::solvers {

/// Newton's equations on a support, solved by conjugate gradients.
///
/// The preconditioner is the diagonal, or a Cholesky factor that follows the support as it changes.
/// That is exact for the lasso. Where the Hessian changes too it grows stale, and it is made afresh
/// once the extra iterations have cost as much.
class NewtonSystem {
 public:
  explicit NewtonSystem(Index size) : places_(size, kNowhere) {}

  /// The cost of bringing the factor to a support of this size, `missing` of which it lacks.
  [[nodiscard]] double factor_cost(Index size, Index missing) const {
    return min(fresh_cost(size), update_cost(size, missing));
  }

  [[nodiscard]] bool is_factored(const Entry& e) const { return places_[e.flat] != kNowhere; }

  /// Brings the factor to the support. The expansion must have its Gram matrix.
  void update_factor(const Support& support, const Expansion& expansion) {
    members_.assign(order_.size(), kNowhere);
    Index missing = 0;
    for (Index i = 0; i < support.size(); ++i) {
      const Index place = places_[support.entries[i].flat];
      place == kNowhere ? void(++missing) : void(members_[place] = i);
    }
    if (waste_ + update_cost(support.size(), missing) >= fresh_cost(support.size()))
      refactor(support, expansion);
    for (Index k = factor_.size(); k-- > 0;) {
      if (members_[k] == kNowhere) factor_.remove(k);
    }
    for (const Index flat : order_) places_[flat] = kNowhere;
    std::erase(members_, kNowhere);
    order_.clear();
    for (const Index i : members_) place(support.entries[i]);
    for (const auto& piece : support.pieces) {
      for (Index i = 0; i < piece.size; ++i) {
        if (!is_factored(support.entries[piece.first + i])) append(support, piece, i, expansion);
      }
    }
  }

  /// Finds the move that brings `gradient` to zero, or down to `target` in the norm of the
  /// residual. Returns the number of products with the Hessian.
  int solve(const Support& support, Expansion& expansion, bool has_factor, const Vector& gradient,
            double target, Vector& move) {
    diagonal_.resize(support.size());
    for (Index i = 0; i < support.size(); ++i)
      diagonal_[i] = expansion.diagonal(support.entries[i]);
    if (!has_factor) find_jacobi(support);
    move.setZero(support.size());
    residual_ = -gradient;
    double last = 0;
    double gain = 0;
    int round = 0;
    for (; round < (has_factor ? 12 : 60); ++round) {
      has_factor ? apply_factor() : void(solved_ = residual_.cwiseQuotient(jacobi_));
      const double product = residual_.dot(solved_);
      if (round > 0 && product <= target * target) break;
      round == 0 ? void(direction_ = solved_)
                 : void(direction_ = solved_ + product / last * direction_);
      last = product;
      expansion.multiply(support.entries, direction_, image_);
      support.add_product(direction_, image_.data());
      image_ += kDamping * diagonal_.cwiseProduct(direction_);
      const double curvature = direction_.dot(image_);
      if (!(curvature > 0)) {
        if (round == 0 && direction_.allFinite()) move = direction_;
        break;
      }
      move += product / curvature * direction_;
      gain += product * product / curvature;
      // Once stopping at the kinks would cost what the move has gained, the support is wrong.
      if (!has_factor && round > 0 && support.overshoot(move, diagonal_) > 0.5 * gain) {
        move -= product / curvature * direction_;
        break;
      }
      residual_ -= product / curvature * image_;
      // A small residual may hide a long way along a flat direction, which a factor would show.
      const double flattest = has_factor ? kDamping : 1;
      if (residual_.cwiseAbs2().cwiseQuotient(diagonal_).sum() <= flattest * target * target) break;
    }
    if (has_factor)
      waste_ += std::max(round - 1, 0) * 2.0 * static_cast<double>(support.size() * support.size());
    return round + 1;
  }

 private:
  static constexpr Index kNowhere = -1;
  /// Keeps the equations of dependent columns solvable. It is less than the factor needs, since
  /// conjugate gradients make up for the difference.
  static constexpr double kDamping = UpdatedCholesky::kDamping / 100;

  static double fresh_cost(Index size) {
    const auto n = static_cast<double>(size);
    return n * n * (n / 24 + 4);
  }

  [[nodiscard]] double update_cost(Index size, Index missing) const {
    const Index surplus = factor_.size() - (size - missing);
    return static_cast<double>(size * size) * static_cast<double>(missing + 2 * surplus) / 2;
  }

  /// Makes the factor that of the whole support, or empty if rounding or a concave penalty forbids.
  void refactor(const Support& support, const Expansion& expansion) {
    const auto& entries = support.entries;
    Matrix system(support.size(), support.size());
    for (Index j = 0; j < support.size(); ++j) {
      for (Index i = 0; i < support.size(); ++i) system(i, j) = expansion(entries[j], entries[i]);
      system(j, j) += UpdatedCholesky::kDamping * expansion.diagonal(entries[j]);
    }
    for (const auto& piece : support.pieces)
      system.block(piece.first, piece.first, piece.size, piece.size) += support.hessian(piece);
    factor_.compute(system);
    members_.resize(factor_.size());
    std::iota(members_.begin(), members_.end(), 0);
    waste_ = 0;
  }

  void place(const Entry& e) {
    places_[e.flat] = std::ssize(order_);
    order_.push_back(e.flat);
  }

  void append(const Support& support, const Support::Piece& piece, Index i,
              const Expansion& expansion) {
    const Entry& e = support.entries[piece.first + i];
    solved_.resize(support.size());
    for (Index k = 0; k < factor_.size(); ++k)
      solved_[k] = expansion(e, support.entries[members_[k]]);
    const auto hessian = support.hessian(piece);
    for (Index j = 0; j < piece.size; ++j) {
      const Entry& other = support.entries[piece.first + j];
      if (is_factored(other)) solved_[places_[other.flat]] += hessian(j, i);
    }
    const double scale = expansion.diagonal(e);
    factor_.append(solved_, expansion(e, e) + hessian(i, i) + UpdatedCholesky::kDamping * scale,
                   scale);
    place(e);
    members_.push_back(piece.first + i);
  }

  void find_jacobi(const Support& support) {
    jacobi_ = diagonal_;
    for (const auto& piece : support.pieces)
      jacobi_.segment(piece.first, piece.size) += support.hessian(piece).diagonal().cwiseMax(0);
  }

  void apply_factor() {
    image_.resize(residual_.size());
    solved_.resize(residual_.size());
    for (Index k = 0; k < image_.size(); ++k) image_[k] = residual_[members_[k]];
    factor_.solve(image_);
    for (Index k = 0; k < image_.size(); ++k) solved_[members_[k]] = image_[k];
  }

  UpdatedCholesky factor_;
  /// The flat index of each row of the factor, its place in the support, and the row of each index.
  std::vector<Index> order_;
  std::vector<Index> members_;
  std::vector<Index> places_;
  /// What the iterations beyond the first have cost since the factor was fresh.
  double waste_ = 0;
  Vector diagonal_;
  Vector jacobi_;
  Vector residual_;
  Vector solved_;
  Vector direction_;
  Vector image_;
};

}  // namespace proxbase::solvers
