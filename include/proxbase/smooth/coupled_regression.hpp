#pragma once

#include "proxbase/smooth/linear_predictor.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"

namespace proxbase {

/// A convex loss of a whole predictor η, whose terms each depend on several entries. Its arrays
/// have a row for each observation, and lie column after column. It never changes.
///
/// A *memo* is `memo_size` numbers, in which `evaluate` leaves what the Hessian there needs.
class CoupledLoss {
 public:
  struct Profile {
    Shape shape;
    Index memo_size;
    /// The Hessian in each column is at most `curvature` times the diagonal matrix of the weights,
    /// and its diagonal at most `entry_curvature` times that.
    std::vector<double> weights;
    double curvature;
    double entry_curvature;
    /// Whether it stays the same when one number is added to all of η.
    bool is_shift_invariant;
  };

  explicit CoupledLoss(Profile profile) : profile_(std::move(profile)) {}
  CoupledLoss(const CoupledLoss&) = delete;
  CoupledLoss& operator=(const CoupledLoss&) = delete;
  virtual ~CoupledLoss() = default;

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] Index rows() const { return profile_.shape[0]; }
  [[nodiscard]] Index width() const { return profile_.shape.rank() == 2 ? profile_.shape[1] : 1; }

  /// Returns the value, and replaces η by the gradient.
  virtual double evaluate(double* eta, double* memo) const = 0;

  /// Replaces v by the Hessian times v.
  virtual void multiply(double* memo, double* v) const = 0;

  /// Writes a diagonal matrix that is at least the Hessian.
  virtual void majorize(const double* memo, double* diagonal) const = 0;

 private:
  Profile profile_;
};

/// A CoupledLoss at η = Xβ, and its derivatives in β.
class CoupledRegression : public LinearPredictor {
 public:
  CoupledRegression(std::string_view who, std::shared_ptr<const CoupledLoss> loss,
                    const LinearOperator& X, bool intercept)
      : LinearPredictor(X, intercept, loss->width()), loss_(std::move(loss)) {
    X.validate(who, "X");
  }

  [[nodiscard]] const std::shared_ptr<const CoupledLoss>& loss() const { return loss_; }
  [[nodiscard]] const Shape& predictor_shape() const { return loss_->profile().shape; }
  [[nodiscard]] static bool calls_back() { return false; }
  [[nodiscard]] static int depth() { return 0; }

  /// The loss, as the class that it is known to have.
  template <class Loss>
  [[nodiscard]] const Loss& loss_as() const {
    return static_cast<const Loss&>(*loss_);
  }

  /// Returns the value, and writes the gradient unless that is null.
  PROXBASE_NOINLINE double evaluate(const Coefficients& beta, bool /*with_value*/,
                                    double* gradient) const {
    double value = 0;
    by_columns(beta, [&](double* eta) { value = loss_->evaluate(eta, memo()); });
    if (gradient) pull_back(beta.single, gradient);
    return value;
  }

  /// η, which lasts until the next call.
  const double* predictor(const Coefficients& beta) const {  // NOLINT(modernize-use-nodiscard)
    through_rows(
        beta, nullptr, [](Index /*first*/, Index /*count*/, double* /*eta*/) { return 0.0; }, true);
    return image();
  }

  void gradient_entries(const Coefficients& beta, std::span<const Index> wanted,
                        double* out) const {
    evaluate(beta, false, nullptr);
    pull_back(wanted, out);
  }

  PROXBASE_NOINLINE void hessian_vec(const Coefficients& beta, const Coefficients& v,
                                     double* out) const {
    evaluate(beta, false, nullptr);
    by_columns(v, [&](double* along) { loss_->multiply(memo(), along); });
    pull_back(v.single, out);
  }

  [[nodiscard]] double lipschitz() const {
    return lipschitz_for(loss_->profile().curvature, loss_->profile().weights.data());
  }

  void coordinate_lipschitz(double* out) const {
    coordinate_lipschitz_for(loss_->profile().entry_curvature, loss_->profile().weights.data(),
                             out);
  }

  /// The regression on some columns of X, where an intercept is a column of ones.
  [[nodiscard]] CoupledRegression on_columns(std::string_view who,
                                             std::span<const Index> kept) const {
    return {who, loss_, X()->copy_columns(kept), false};
  }

 private:
  [[nodiscard]] double* memo() const { return memo_.take<double>(loss_->profile().memo_size); }

  /// Lets `change` rewrite the predictor of β, in the order that the loss takes.
  void by_columns(const Coefficients& beta, FunctionRef<void(double*)> change) const {
    predictor(beta);
    if (width() == 1) return change(image());
    auto eta = Eigen::MatrixXd::Map(image(), width(), rows());
    auto columns = Eigen::MatrixXd::Map(columns_.take<double>(eta.size()), rows(), width());
    columns = eta.transpose();
    change(columns.data());
    eta = columns.transpose();
  }

  std::shared_ptr<const CoupledLoss> loss_;
  Workspace memo_;
  Workspace columns_;
};

}  // namespace proxbase
