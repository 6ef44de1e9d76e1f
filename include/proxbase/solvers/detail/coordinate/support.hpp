#pragma once

#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/solvers/detail/coordinate/working_set.hpp"

namespace proxbase::solvers {

/// The entries along which the penalty is smooth, with its slopes and its Hessian there.
///
/// All of it is read off the last sweep, whatever the penalty. If x = prox(u) with the step γ, then
/// (u − x)/γ is a subgradient at x, and the Jacobian P of the prox is (I + γ Hessian)⁻¹.
class Support {
 public:
  /// The entries that the Hessian of the penalty couples: those of one block.
  struct Piece {
    Index first;
    Index size;
    /// Where its Hessian is kept.
    Index hessian;
    /// Whether the penalty has a kink where the piece is zero.
    bool stops_at_zero;
  };

  std::vector<Entry> entries;
  std::vector<Piece> pieces;
  std::vector<double> slopes;
  /// The values of x.
  Vector start;

  [[nodiscard]] Index size() const { return std::ssize(entries); }

  [[nodiscard]] Eigen::Map<const Matrix> hessian(const Piece& piece) const {
    return {hessians_.data() + piece.hessian, piece.size, piece.size};
  }

  void find(const WorkingSet& set, const Vector& x) {
    entries.clear();
    pieces.clear();
    slopes.clear();
    hessians_.clear();
    if (!set.all_blocks().are_groups()) find_entries(set, x);
    for (const auto& block : set.blocks()) {
      if (set.all_blocks().is_free(block.id)) {
        add_entry(set.entries()[block.first], 0, 0, false);
      } else if (set.all_blocks().are_groups() && !set.is_zero(block, x)) {
        find_in_group(set, block, x);
      }
    }
    read(x);
  }

  void read(const Vector& x) {
    start.resize(size());
    for (Index i = 0; i < size(); ++i) start[i] = x[entries[i].flat];
  }

  /// Whether a move takes a piece to its kink or beyond.
  [[nodiscard]] bool crosses(const Piece& piece, const Vector& move) const {
    double along = 0;
    for (Index i = piece.first; i < piece.first + piece.size; ++i)
      along += start[i] * (start[i] + move[i]);
    return piece.stops_at_zero && along <= 0;
  }

  /// The square of how far a move goes beyond the kinks, in the metric of `diagonal`.
  [[nodiscard]] double overshoot(const Vector& move, const Vector& diagonal) const {
    double squares = 0;
    for (const Piece& piece : pieces) {
      if (!crosses(piece, move)) continue;
      squares +=
          (start + move).cwiseAbs2().cwiseProduct(diagonal).segment(piece.first, piece.size).sum();
    }
    return squares;
  }

  /// The number of entries along which the penalty has no curvature.
  [[nodiscard]] Index flat_entries() const {
    return std::ranges::count_if(pieces,
                                 [&](const Piece& piece) { return hessians_[piece.hessian] == 0; });
  }

  /// out += Hessian · v
  void add_product(const Vector& v, double* out) const {
    for (const Piece& piece : pieces) {
      const double* row = hessians_.data() + piece.hessian;
      for (Index i = piece.first; i < piece.first + piece.size; ++i) {
        for (Index j = piece.first; j < piece.first + piece.size; ++j) out[i] += *row++ * v[j];
      }
    }
  }

  /// Keeps the pieces for which `is_kept(piece)`.
  void retain(FunctionRef<bool(const Piece&)> is_kept) {
    std::erase_if(pieces, [&](const Piece& piece) { return !is_kept(piece); });
    Index next = 0;
    for (Piece& piece : pieces) {
      for (Index i = 0, from = std::exchange(piece.first, next); i < piece.size; ++i, ++next) {
        entries[next] = entries[from + i];
        slopes[next] = slopes[from + i];
      }
    }
    entries.resize(next);
    slopes.resize(next);
  }

 private:
  void add_entry(const Entry& e, double slope, double curvature, bool stops_at_zero) {
    pieces.push_back({size(), 1, std::ssize(hessians_), stops_at_zero});
    entries.push_back(e);
    slopes.push_back(slope);
    hessians_.push_back(curvature);
  }

  void find_entries(const WorkingSet& set, const Vector& x) {
    const Term& penalty = set.penalty();
    chosen_.clear();
    flat_.clear();
    for (const auto& block : set.blocks()) {
      if (set.all_blocks().is_free(block.id) || x[block.id] == 0) continue;
      chosen_.push_back(&block);
      flat_.push_back(block.id);
    }
    const Index count = std::ssize(chosen_);
    enum Column : std::uint8_t { Argument, Zero, Steps, One, Rate, RateAtZero, Count };
    table_.resize(count, Count);
    for (Index i = 0; i < count; ++i)
      table_.row(i).head<4>() << set.arguments()[chosen_[i]->first], 0, chosen_[i]->step, 1;
    const auto view = [&](Column c) {
      return View<double>(table_.col(c).data(), Entries::listed(penalty.layout, flat_));
    };
    const Step<double> steps{1, view(Steps).data};
    penalty.f.do_prox_jvp<double>(view(Argument), view(One), steps, view(Rate));
    penalty.f.do_prox_jvp<double>(view(Zero), view(One), steps, view(RateAtZero));
    for (Index i = 0; i < count; ++i) {
      const double rate = table_(i, Rate);
      const double step = table_(i, Steps);
      if (!(rate > 0)) continue;
      add_entry(set.entries()[chosen_[i]->first], (table_(i, Argument) - x[flat_[i]]) / step,
                (1 - rate) / rate / step, table_(i, RateAtZero) == 0);
    }
  }

  void find_in_group(const WorkingSet& set, const WorkingSet::Block& block, const Vector& x) {
    const Blocks& all = set.all_blocks();
    const double* const argument = set.arguments().data() + block.first;
    const auto own = set.entries_of(block);
    table_.setZero(block.size, block.size + 1);
    auto direction = table_.col(block.size);
    flat_.clear();
    for (Index i = 0; i < block.size; ++i) {
      direction[i] = 1;
      set.penalty().f.do_prox_jvp<double>(all.group(block.id, argument),
                                          all.group(block.id, direction.data()), {block.step},
                                          all.group(block.id, &table_(0, i)));
      direction[i] = 0;
      if (table_(i, i) > 0) flat_.push_back(i);
    }
    const Index count = std::ssize(flat_);
    jacobian_ = table_(flat_, flat_);
    // A singular P holds some direction fixed, which a very large curvature then does.
    if (count == 0 ||
        !cholesky_.compute(linalg::MatrixView<double>{jacobian_.data(), count, count}, 1e-9))
      return;
    pieces.push_back({size(), count, std::ssize(hessians_), true});
    jacobian_ = (Matrix::Identity(count, count) - jacobian_) / block.step;
    for (Index i = 0; i < count; ++i) {
      cholesky_.solve(&jacobian_(0, i));
      entries.push_back(own[flat_[i]]);
      slopes.push_back((argument[flat_[i]] - x[entries.back().flat]) / block.step);
    }
    for (Index j = 0; j < count; ++j) {
      for (Index i = 0; i < count; ++i)
        hessians_.push_back((jacobian_(i, j) + jacobian_(j, i)) / 2);
    }
  }

  std::vector<double> hessians_;
  std::vector<const WorkingSet::Block*> chosen_;
  std::vector<Index> flat_;
  Matrix table_;
  Matrix jacobian_;
  linalg::Cholesky<double> cholesky_;
};

}  // namespace proxbase::solvers
