// Tuples of arrays, for SeparableSum and NormL1Fused.

#include "call.hpp"

namespace proxbase::python {
namespace {

/// A Python tuple whose every leaf is a clean array.
template <bool Writable>
struct ArrayTuple {
  py::tuple items;
  Argument argument;

  template <class Branch, class Leaf>
  friend void unfold(const ArrayTuple& tuple, const Branch& branch, const Leaf& leaf) {
    branch(tuple.items.size());
    for (const py::handle item : tuple.items) {
      if (PyTuple_Check(item.ptr())) {
        unfold(ArrayTuple{py::reinterpret_borrow<py::tuple>(item), tuple.argument}, branch, leaf);
      } else if constexpr (!Writable) {
        InputArray(item, tuple.argument).visit(leaf);
      } else if (holds_float32(item)) {
        write<float>(item, tuple.argument, leaf);
      } else {
        write<double>(item, tuple.argument, leaf);
      }
    }
  }

  template <class T, class Leaf>
  static void write(py::handle item, Argument argument, const Leaf& leaf) {
    OutputArray<T> array(item, argument);
    leaf(array.strided());
    array.finish();
  }
};

template <class Map>
py::object map_leaves(py::handle given, Argument argument, const Map& map, int depth = 0) {
  if (!PyTuple_Check(given.ptr())) return map(given);
  if (depth > 64) fail(argument.who, argument.name, " is nested too deeply");
  const auto items = py::reinterpret_borrow<py::tuple>(given);
  py::tuple mapped(items.size());
  for (std::size_t i = 0; i < items.size(); ++i)
    mapped[i] = map_leaves(items[i], argument, map, depth + 1);
  return mapped;
}

/// Refuses an `out` that is not built like x, or not of its dtypes. Returns whether all its arrays
/// are written directly, and none through a clean copy.
bool check_like(py::handle out, py::handle x, Argument argument) {
  if (!PyTuple_Check(x.ptr())) {
    return holds_float32(x) ? OutputArray<float>(out, argument).is_direct()
                            : OutputArray<double>(out, argument).is_direct();
  }
  if (!PyTuple_Check(out.ptr())) wrong_type(argument, "a tuple of arrays, like x", out);
  if (py::len(out) != py::len(x))
    fail(argument.who, "out must hold ", py::len(x), " arrays, got ", py::len(out));
  bool direct = true;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(x.ptr()); ++i)
    direct &= check_like(PyTuple_GET_ITEM(out.ptr(), i), PyTuple_GET_ITEM(x.ptr(), i), argument);
  return direct;
}

}  // namespace

py::object call_on_tuple(const Call& f, Oracle oracle, py::handle x, py::handle gamma,
                         py::handle out) {
  const Argument input = f.named("x");
  const Argument output = f.named("out");
  const py::object arrays = map_leaves(
      x, input, [&](py::handle leaf) -> py::object { return InputArray(leaf, input).array(); });
  const double step = f.with_step(gamma, [&](const auto& given) -> double {
    if constexpr (std::is_arithmetic_v<std::remove_cvref_t<decltype(given)>>) {
      return given;
    } else {
      if (given.shape.size() != 1)
        fail(f->name(), "gamma must be one number for a tuple, got shape ", given.shape);
      return *given.data;
    }
  });
  const auto run = [&](Index size, const auto& work) { return f.run(size, work); };
  const ArrayTuple<false> point{arrays, input};
  if (oracle == Oracle::Value) return py::float_(on_tuple(*f, oracle, point, step, point, run));

  const bool fresh = !out || out.is_none();
  py::object result =
      fresh ? map_leaves(arrays, output,
                         py::module_::import("numpy").attr("empty_like").cast<py::function>())
            : py::reinterpret_borrow<py::object>(out);
  const bool direct = check_like(result, arrays, output);
  const double value =
      on_tuple(*f, oracle, point, step, ArrayTuple<true>{result, output}, run, direct);
  // Numbers come back as numbers.
  const auto unwrap = [](py::handle leaf) -> py::object {
    const auto array = py::reinterpret_borrow<py::array>(leaf);
    return array.ndim() == 0 ? array.attr("__getitem__")(py::tuple()) : py::object(array);
  };
  if (fresh) result = map_leaves(result, output, unwrap);
  return gives_value_and_array(oracle) ? py::object(py::make_tuple(value, result)) : result;
}

}  // namespace proxbase::python
