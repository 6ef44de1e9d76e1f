#include "convert_matrices.hpp"

#include "loans.hpp"
#include "proxbase/linalg/operators/differences.hpp"

namespace proxbase::python {
namespace {

LinearOperator dense_operator(const InputArray& matrix, Argument argument) {
  return matrix.visit([&]<class S>(const Strided<const S>& array) {
    if (array.shape.rank() != 2) {
      fail(argument.who, argument.name, " must be a matrix, got shape ", array.shape,
           argument.name == "X" ? "; y comes before X" : "");
    }
    const Owner owner = shared_reference(matrix.array());
    return LinearOperator(std::make_shared<DenseStorage<S>>(array, owner), owner);
  });
}

template <class T>
std::span<const T> span_of(py::handle vector) {
  const auto array = py::reinterpret_borrow<py::array>(vector);
  return {static_cast<const T*>(array.data()), static_cast<std::size_t>(array.size())};
}

/// From what `_matrices.as_compressed` returns.
template <class S, class I>
LinearOperator sparse_operator(const py::tuple& parts, const Layout& layout) {
  const Compressed<S, I> matrix{layout, span_of<I>(parts[1]), span_of<I>(parts[2]),
                                span_of<S>(parts[3])};
  return LinearOperator(std::make_shared<SparseStorage<S, I>>(matrix, shared_reference(parts)),
                        shared_reference(parts[0]));
}

LinearOperator sparse_operator(const py::tuple& parts, Argument argument) {
  const py::object matrix = parts[0];
  const Layout layout{Convert<Shape>::from(matrix.attr("shape"), argument),
                      matrix.attr("format").cast<std::string>() == "csr" ? Order::C : Order::F};
  // A design matrix is borrowed, and any other is copied at once.
  if (Loans::current && argument.name == "X") Loans::current->add_matrix(matrix);
  const bool narrow = py::array(parts[1]).itemsize() == sizeof(std::int32_t);
  if (holds_float32(parts[3])) {
    return narrow ? sparse_operator<float, std::int32_t>(parts, layout)
                  : sparse_operator<float, Index>(parts, layout);
  }
  return narrow ? sparse_operator<double, std::int32_t>(parts, layout)
                : sparse_operator<double, Index>(parts, layout);
}

/// Adds the products of a Python operator to arrays of `Number`s, which are real or complex.
template <class Number>
auto implicit_product(const std::shared_ptr<const py::object>& reference, const Shape& shape,
                      Argument argument) {
  if (shape.rank() != 2) fail(argument.who, argument.name, " must be a matrix, got shape ", shape);
  return [reference, shape, who = std::string(argument.who), name = std::string(argument.name)](
             Direction direction, const Number* x, Number* out, Index width) {
    constexpr Index parts = std::same_as<Number, double> ? 1 : 2;
    const WithGil locked;
    const bool forward = direction == Direction::Forward;
    // A copy, since the operator may keep or change its argument.
    const py::array_t<double> factor({shape[forward ? 1 : 0], width, parts},
                                     reinterpret_cast<const double*>(x));
    const py::object result = package_helper("_matrices", "implicit_product")(
        *reference, factor, forward, shape[forward ? 0 : 1], who, name);
    const std::span<const Number> image = span_of<Number>(result);
    std::ranges::transform(image, std::span(out, image.size()), out, std::plus<>());
  };
}

bool is_implicit(py::handle given) {
  return py::hasattr(given, "matvec") && py::hasattr(given, "rmatvec");
}

template <class Number>
ComplexOperator implicit_operator(py::handle given, Argument argument) {
  const Shape shape = Convert<Shape>::from(given.attr("shape"), argument);
  const auto reference = shared_reference(py::reinterpret_borrow<py::object>(given));
  const auto product = implicit_product<Number>(reference, shape, argument);
  if constexpr (std::same_as<Number, double>) {
    return LinearOperator(std::make_shared<ImplicitStorage>(shape[0], shape[1], product),
                          reference);
  } else {
    return {shape[0], shape[1], product, reference};
  }
}

/// A matrix over the entries of a storage that C++ made, if it is of these types.
template <class S>
py::object as_python(const MatrixStorage& storage, py::handle owner) {
  if (const auto* dense = dynamic_cast<const DenseStorage<S>*>(&storage))
    return borrowed_array(dense->array(), owner);
  const auto compressed = [&](const auto& matrix) {
    return package_helper("_matrices", "from_compressed")(
        copied_array(strided(matrix.values)), copied_array(strided(matrix.indices)),
        copied_array(strided(matrix.starts)), Convert<Shape>::to(matrix.layout.shape),
        matrix.by_rows());
  };
  if (const auto* sparse = dynamic_cast<const SparseStorage<S, std::int32_t>*>(&storage))
    return compressed(sparse->matrix());
  if (const auto* sparse = dynamic_cast<const SparseStorage<S, Index>*>(&storage))
    return compressed(sparse->matrix());
  return {};
}

}  // namespace

LinearOperator Convert<LinearOperator>::from(py::handle given, Argument argument) {
  if (!py::isinstance<py::array>(given)) {
    const py::object parts =
        package_helper("_matrices", "as_compressed")(given, argument.who, argument.name);
    if (!parts.is_none()) return sparse_operator(py::tuple(parts), argument);
    if (is_implicit(given)) return implicit_operator<double>(given, argument);
    if (py::isinstance(given, package_helper("_differences", "Differences").object))
      return Differences(Convert<Shape>::from(given.attr("shape"), argument));
  }
  return dense_operator(InputArray(given, argument), argument);
}

py::object Convert<LinearOperator>::to(const LinearOperator& value) {
  if (value.origin()) return *static_cast<const py::object*>(value.origin().get());
  if (const auto map = value.storage().array_map())
    return package_helper("_differences", "Differences")(Convert<Shape>::to(map->domain));
  const py::capsule owner(new LinearOperator(value),
                          [](void* copy) { delete static_cast<LinearOperator*>(copy); });
  py::object matrix = as_python<double>(value.storage(), owner);
  return matrix ? matrix : as_python<float>(value.storage(), owner);
}

ComplexOperator Convert<ComplexOperator>::from(py::handle given, Argument argument) {
  if (!holds_complex(given)) return Convert<LinearOperator>::from(given, argument);
  if (is_implicit(given)) return implicit_operator<std::complex<double>>(given, argument);
  const py::tuple parts =
      package_helper("_matrices", "complex_parts")(given, argument.who, argument.name);
  const LinearOperator real = Convert<LinearOperator>::from(py::object(parts[0]), argument);
  const LinearOperator imag = Convert<LinearOperator>::from(py::object(parts[1]), argument);
  real.validate(argument.who, argument.name);  // before a copy reads its indices
  return {real, imag};
}

py::object Convert<ComplexOperator>::to(const ComplexOperator& value) {
  py::object real = Convert<LinearOperator>::to(value);
  const std::optional<LinearOperator>& imag = value.imag();
  return imag ? package_helper("_arrays", "from_parts")(real, Convert<LinearOperator>::to(*imag))
              : real;
}

template struct Bridge<LinearOperator>;
template struct Bridge<ComplexOperator>;

}  // namespace proxbase::python
