// Times the dense linear algebra of the default build, which has no LAPACK, against Eigen's own
// routines and LAPACK's. It prints the table of docs/performance-linalg.md. A routine in linalg/
// stays only while its row here shows a lead of 1.3 over both.

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <Eigen/SparseCore>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <functional>
#include <random>
#include <vector>

#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/linalg/dense/svd.hpp"
#include "proxbase/linalg/dense/symmetric_eigen.hpp"
#include "proxbase/linalg/operators/diagonalized.hpp"

static_assert(!proxbase::linalg::lapack::kAvailable, "configure without PROXBASE_LAPACK");

extern "C" {
void dgemm_(...), dgemv_(...);
void dpotrf_(...), dpotri_(...), dgeqrf_(...), dorgqr_(...), dsytrd_(...);
void dgebrd_(...), dsterf_(...), dstedc_(...), dbdsdc_(...), dsyevd_(...), dgesdd_(...);
}

namespace {

using namespace proxbase::linalg;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using proxbase::Direction;
using proxbase::Index;

/// Calls LAPACK with 32-bit integers. Numbers and letters are given by value.
template <class... Arguments>
void fortran(void (*routine)(...), Arguments&&... arguments) {
  const auto address = []<class A>(A& argument) -> const void* {
    if constexpr (requires { argument.data(); }) {
      return argument.data();
    } else {
      return &argument;
    }
  };
  routine(address(arguments)..., std::size_t{1}, std::size_t{1});
}

MatrixView<double> view(MatrixXd& a) { return {a.data(), a.rows(), a.cols()}; }

/// Standard normal matrices. Small ones take turns, so that no branch predictor learns them.
class Inputs {
 public:
  Inputs(Index rows, Index cols, const std::function<void(MatrixXd&)>& prepare = {})
      : matrices_(1 + 20'000 / (rows * cols), MatrixXd(rows, cols)) {
    std::mt19937 engine;  // NOLINT(bugprone-random-generator-seed): runs must repeat
    std::normal_distribution<double> normal;
    for (MatrixXd& a : matrices_) {
      std::generate_n(a.data(), a.size(), [&] { return normal(engine); });
      if (prepare) prepare(a);
    }
  }

  MatrixXd& next() { return matrices_[turn_++ % matrices_.size()]; }

 private:
  std::vector<MatrixXd> matrices_;
  std::size_t turn_ = 0;
};

void make_symmetric(MatrixXd& a) { a += a.transpose().eval(); }

void make_definite(MatrixXd& a) {
  make_symmetric(a);
  a.diagonal().array() += 8 * std::sqrt(a.rows());
}

void make_graded(MatrixXd& a) {
  a *= Eigen::pow(10.0, Eigen::ArrayXd::LinSpaced(a.cols(), 0, -4)).matrix().asDiagonal();
}

void make_orthogonal(MatrixXd& a) {
  const Eigen::HouseholderQR<MatrixXd> qr(a);
  a = qr.householderQ();
}

double thread_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e6 * static_cast<double>(now.tv_sec) + 1e-3 * static_cast<double>(now.tv_nsec);
}

/// The least time of a call of ours, Eigen's and LAPACK's, which take turns in samples of 1 ms.
using Times = std::array<double, 3>;
constexpr double kNotTimed = 1e30;

Times race(const std::array<std::function<void()>, 3>& contenders) {
  Times best{kNotTimed, kNotTimed, kNotTimed};
  const double end = thread_microseconds() + 1e5;
  for (int round = 0; round < 3 || thread_microseconds() < end; ++round) {
    for (std::size_t c = 0; c < best.size(); ++c) {
      if (!contenders[c]) continue;
      const int calls = 1 + static_cast<int>(1e3 / best[c]);
      const double start = thread_microseconds();
      for (int call = 0; call < calls; ++call) contenders[c]();
      best[c] = std::min(best[c], (thread_microseconds() - start) / calls);
    }
  }
  return best;
}

/// The outputs and work arrays of LAPACK for a matrix of n columns and at most 2n rows.
struct Work {
  explicit Work(int n)
      : size(5 * n * n + 200 * n + 5000), reals(size), integers(8 * n + 8), u(n, n), v(n, n) {
    d = e = tau = other_tau = VectorXd(n);
  }

  /// A square matrix with the padded columns that our reductions need.
  MatrixView<double> padded(int n) {
    MatrixView<double> matrix;
    arena.lay_out([&] { matrix = arena.matrix<double>(n, n); });
    return matrix;
  }

  Arena arena;
  int size;
  int info = 0;
  VectorXd reals;
  Eigen::VectorXi integers;
  MatrixXd a, u, v;
  VectorXd d, e, tau, other_tau;
};

Times product(int n, int k) {
  Inputs a(n, n), b(n, k);
  MatrixXd c(n, k);
  return race(
      {[&] { multiply(view(c), view(a.next()), view(b.next())); },
       [&] { c.noalias() = a.next() * b.next(); },
       [&] { fortran(dgemm_, 'N', 'N', n, k, n, 1.0, a.next(), n, b.next(), n, 0.0, c, n); }});
}

/// The prox of a quadratic with eigenvectors A, against the two products of A Aᵀ x alone.
Times basis_round_trip(int n) {
  MatrixXd a = Inputs(n, n).next();
  const VectorXd x = VectorXd::Ones(n);
  Work w(n);
  const std::vector<double> ones(n, 1);
  const proxbase::Diagonalized quadratic{proxbase::Basis(view(a)), ones, ones};
  const proxbase::EigenStepper ours;
  return race({[&] { ours.prox(quadratic, x.data(), 1, w.e.data()); },
               [&] {
                 w.d.noalias() = a.transpose() * x;
                 w.e.noalias() = a * w.d;
               },
               [&] {
                 fortran(dgemv_, 'T', n, n, 1.0, a, n, x, 1, 0.0, w.d, 1);
                 fortran(dgemv_, 'N', n, n, 1.0, a, n, w.d, 1, 0.0, w.e, 1);
               }});
}

/// A matrix in compressed columns, of 100 n columns with about 10 entries each, times a vector.
Times sparse_product(int n, Direction direction) {
  const Index side = Index{100} * n;
  std::mt19937 engine;  // NOLINT(bugprone-random-generator-seed): runs must repeat
  std::uniform_int_distribution<int> place(0, side - 1);
  std::vector<Eigen::Triplet<double>> entries(10 * side);
  for (auto& entry : entries) entry = {place(engine), place(engine), 1};
  Eigen::SparseMatrix<double> a(side, side);
  a.setFromTriplets(entries.begin(), entries.end());
  const proxbase::LinearOperator ours(a);
  const VectorXd x = VectorXd::Ones(side);
  VectorXd y(side);
  return race({[&] { ours.multiply(direction, x.data(), y.data()); },
               [&] {
                 direction == Direction::Forward ? y.noalias() = a * x
                                                 : y.noalias() = a.transpose() * x;
               },
               {}});
}

Times cholesky(int n, bool with_inverse) {
  Inputs a(n, n, make_definite);
  Work w(n);
  Cholesky<double> ours;
  Eigen::LLT<MatrixXd> eigen;
  return race({[&] {
                 if (ours.compute(view(a.next())) && with_inverse) ours.write_inverse(view(w.u));
               },
               [&] {
                 eigen.compute(a.next());
                 if (with_inverse) eigen.solveInPlace(w.u.setIdentity());
               },
               [&] {
                 fortran(dpotrf_, 'L', n, w.a = a.next(), n, w.info);
                 if (with_inverse) fortran(dpotri_, 'L', n, w.a, n, w.info);
               }});
}

Times qr(int n, bool with_q) {
  const int m = 2 * n;
  Inputs a(m, n);
  Work w(n);
  MatrixXd q(m, n);
  QR<double> ours;
  Eigen::HouseholderQR<MatrixXd> eigen;
  return race({[&] {
                 ours.compute(view(a.next()));
                 if (with_q) ours.write_q(view(q));
               },
               [&] {
                 eigen.compute(a.next());
                 if (with_q) q.setIdentity().applyOnTheLeft(eigen.householderQ());
               },
               [&] {
                 fortran(dgeqrf_, m, n, w.a = a.next(), m, w.tau, w.reals, w.size, w.info);
                 if (with_q) fortran(dorgqr_, m, n, n, w.a, m, w.tau, w.reals, w.size, w.info);
               }});
}

Times tridiagonal_reduction(int n) {
  Inputs a(n, n, make_symmetric);
  Work w(n);
  const MatrixView<double> reduced = w.padded(n);
  Eigen::Tridiagonalization<MatrixXd> eigen(n);
  return race({[&] {
                 copy(reduced, view(a.next()));
                 householder::tridiagonalize(reduced, w.tau.data(), w.reals.data());
               },
               [&] { eigen.compute(a.next()); },
               [&] {
                 fortran(dsytrd_, 'L', n, w.a = a.next(), n, w.d, w.e, w.tau, w.reals, w.size,
                         w.info);
               }});
}

Times bidiagonal_reduction(int n) {
  Inputs a(n, n);
  Work w(n);
  const MatrixView<double> reduced = w.padded(n);
  // Eigen has this step only inside BDCSVD.
  Eigen::internal::UpperBidiagonalization<MatrixXd> eigen(a.next());
  return race({[&] {
                 copy(reduced, view(a.next()));
                 householder::bidiagonalize(reduced, w.tau.data(), w.other_tau.data(),
                                            w.reals.data());
               },
               [&] { eigen.compute(a.next()); },
               [&] {
                 fortran(dgebrd_, n, n, w.a = a.next(), n, w.d, w.e, w.tau, w.other_tau, w.reals,
                         w.size, w.info);
               }});
}

/// Of a matrix that is already tridiagonal.
Times tridiagonal_eigen(int n, bool with_vectors) {
  Inputs a(n, n, [&](MatrixXd& each) {
    make_symmetric(each);
    each = MatrixXd(Eigen::Tridiagonalization<MatrixXd>(each).matrixT());
  });
  Work w(n);
  std::vector<Index> all(n);
  std::iota(all.begin(), all.end(), 0);
  Tridiagonal ours;
  ours.reserve(n);
  Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(n);
  const auto read = [&](const MatrixXd& t) {
    w.d = t.diagonal();
    w.e = t.diagonal(-1);
  };
  return race(
      {[&] {
         const MatrixXd& t = a.next();
         ours.assign([&](Index i) { return t(i, i); }, [&](Index i) { return t(i + 1, i); });
         ours.values(n);
         if (with_vectors) ours.write_vectors(all, view(w.v));
       },
       [&] {
         read(a.next());
         eigen.computeFromTridiagonal(
             w.d, w.e, with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
       },
       [&] {
         read(a.next());
         if (!with_vectors) return fortran(dsterf_, n, w.d, w.e, w.info);
         fortran(dstedc_, 'I', n, w.d, w.e, w.v, n, w.reals, w.size, w.integers, 8 * n, w.info);
       }});
}

Times symmetric_eigen(int n) {
  Inputs a(n, n, make_symmetric);
  Work w(n);
  SymmetricEigen<double> ours;
  Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(n);
  return race({[&] { ours.compute(view(a.next()), view(w.v)); }, [&] { eigen.compute(a.next()); },
               [&] {
                 fortran(dsyevd_, 'V', 'L', n, w.a = a.next(), n, w.d, w.reals, w.size, w.integers,
                         8 * n, w.info);
               }});
}

Times svd(int n, bool with_vectors, void (*prepare)(MatrixXd&) = nullptr) {
  Inputs a(n, n, prepare);
  Work w(n);
  SVD<double> ours;
  Eigen::BDCSVD<MatrixXd> eigen(n, n, with_vectors ? Eigen::ComputeThinU | Eigen::ComputeThinV : 0);
  return race({[&] {
                 if (!with_vectors) return void(ours.compute_values(view(a.next())));
                 ours.compute(view(a.next()));
                 ours.write_u(view(w.u));
                 ours.write_v(view(w.v));
               },
               [&] { eigen.compute(a.next()); },
               [&] {
                 fortran(dgesdd_, with_vectors ? 'S' : 'N', n, n, w.a = a.next(), n, w.d, w.u, n,
                         w.v, n, w.reals, w.size, w.integers, w.info);
               }});
}

struct Row {
  const char* name;
  Times (*run)(int n);
};

constexpr std::array kRows{
    Row{"Product, square", [](int n) { return product(n, n); }},
    Row{"Product, 10 columns", [](int n) { return product(n, 10); }},
    Row{"Round trip through a basis", basis_round_trip},
    Row{"Sparse product", [](int n) { return sparse_product(n, Direction::Forward); }},
    Row{"Sparse product, transposed",
        [](int n) { return sparse_product(n, Direction::Transposed); }},
    Row{"Cholesky", [](int n) { return cholesky(n, false); }},
    Row{"Cholesky and inverse", [](int n) { return cholesky(n, true); }},
    Row{"QR", [](int n) { return qr(n, false); }},
    Row{"QR and Q", [](int n) { return qr(n, true); }},
    Row{"Tridiagonal reduction", tridiagonal_reduction},
    Row{"Tridiagonal eigenvalues", [](int n) { return tridiagonal_eigen(n, false); }},
    Row{"Tridiagonal eigenvectors", [](int n) { return tridiagonal_eigen(n, true); }},
    Row{"Symmetric eigenvectors", symmetric_eigen},
    Row{"Bidiagonal reduction", bidiagonal_reduction},
    Row{"Singular values", [](int n) { return svd(n, false); }},
    Row{"Singular vectors", [](int n) { return svd(n, true); }},
    Row{"Singular vectors, graded", [](int n) { return svd(n, true, make_graded); }},
    Row{"Singular vectors, orthogonal", [](int n) { return svd(n, true, make_orthogonal); }},
};

}  // namespace

/// The optional arguments are a part of the names of the rows to run, and then the sizes.
int main(int count, char** arguments) {
  proxbase::set_num_threads(1);
  std::vector<int> sizes;
  for (int i = 2; i < count; ++i) sizes.push_back(std::stoi(arguments[i]));
  if (sizes.empty()) sizes = {3, 10, 32, 100, 300, 1000};

  std::printf("| µs (lead over Eigen, over LAPACK) |");
  for (const int n : sizes) std::printf(" n = %d |", n);
  std::printf("\n| --- |");
  for (std::size_t i = 0; i < sizes.size(); ++i) std::printf(" --: |");
  for (const auto& [name, run] : kRows) {
    if (count > 1 && std::strstr(name, arguments[1]) == nullptr) continue;
    std::printf("\n| %s |", name);
    for (const int n : sizes) {
      const auto [ours, eigen, lapack] = run(n);
      std::printf(" %.*f (%.2f", ours < 10 ? 2 : 0, ours, eigen / ours);
      lapack < kNotTimed ? std::printf(", %.2f) |", lapack / ours) : std::printf(") |");
    }
  }
  std::printf("\n");
}
