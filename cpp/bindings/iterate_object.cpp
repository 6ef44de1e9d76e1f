#include "iterate_object.hpp"

#include "convert_matrices.hpp"
#include "fast_method.hpp"
#include "function_object.hpp"

namespace proxbase::python {
namespace {

Groups groups_from(py::handle given, Argument argument) {
  if (!py::isinstance<FunctionObject>(given)) return Convert<Groups>::from(given, argument);
  const auto f = FunctionObject::of(given).function();
  if (const auto& groups = f->coordinate_groups()) return *groups;
  if (!py::hasattr(given, "groups")) wrong_type(argument, "groups or a group penalty", given);
  return Convert<Groups>::from(given.attr("groups"), argument);
}

template <class T>
std::unique_ptr<Iterate<T>> empty_iterate(const std::string& kind, const Shape& shape,
                                          py::handle groups) {
  if (kind == "SparseIterate") return std::make_unique<SparseIterate<T>>(shape);
  if (kind == "SymmetricSparseIterate") return std::make_unique<SymmetricSparseIterate<T>>(shape);
  return std::make_unique<AtomIterate<T>>(shape, groups_from(groups, {kind, "groups"}));
}

IterateObject make_iterate(const std::string& kind, py::handle extents, bool single,
                           py::handle groups) {
  const Shape shape = Convert<Shape>::from(extents, {kind, "shape"});
  return single ? IterateObject(empty_iterate<float>(kind, shape, groups))
                : IterateObject(empty_iterate<double>(kind, shape, groups));
}

/// The flat index that an integer, or one for each axis, names. Negative ones count from the end.
std::optional<Index> entry_named(py::handle key, std::string_view who, const Shape& shape) {
  const auto along = [&](py::handle given, Index extent) {
    const Index i = Convert<Index>::from(given, {who, "index"});
    if (i < -extent || i >= extent)
      fail<IndexError>(who, "the index ", i, " is out of range for shape ", shape);
    return i < 0 ? i + extent : i;
  };
  if (is_integer(key)) return along(key, shape.size());
  if (!PyTuple_Check(key.ptr())) return std::nullopt;
  const std::span items(PySequence_Fast_ITEMS(key.ptr()), PyTuple_GET_SIZE(key.ptr()));
  if (!std::ranges::all_of(items, is_integer)) return std::nullopt;
  if (std::ssize(items) != shape.rank())
    fail<IndexError>(who, "got ", items.size(), " indices for shape ", shape);
  Index flat = 0;
  for (int axis = 0; axis < shape.rank(); ++axis)
    flat = flat * shape[axis] + along(items[axis], shape[axis]);
  return flat;
}

template <class T>
py::object dense_form(const Iterate<T>& x) {
  OutputArray<T> dense({}, {x.shape()}, {});
  x.write_dense(dense.strided().data);
  return dense.finish();
}

constexpr Signature kGetItem{"__getitem__",
                             {"key"},
                             1,
                             1,
                             "__getitem__($self, key)\n--\n\nAn entry, by its flat index or one "
                             "for each axis. Any other key reads the dense form."};

py::object get_item(py::handle self, const Given& given) {
  return IterateObject::in(self)->read([&](const auto& x) -> py::object {
    if (const auto i = entry_named(given[0], x.name(), x.shape())) return py::float_(x.get(*i));
    return dense_form(x)[given[0]];
  });
}

constexpr Signature kSetItem{"__setitem__",
                             {"key", "value"},
                             2,
                             2,
                             "__setitem__($self, key, value)\n--\n\nWrites an entry, which is "
                             "stored from its first nonzero value on."};

py::object set_item(py::handle self, const Given& given) {
  IterateObject::in(self)->write([&]<class T>(Iterate<T>& x) {
    const auto i = entry_named(given[0], x.name(), x.shape());
    if (!i)
      wrong_type({x.name(), "an index to write"}, "an integer, or one for each axis", given[0]);
    x.set(*i, static_cast<T>(Convert<double>::from(given[1], {x.name(), "value"})));
  });
  return py::none();
}

template <class X>
Index coordinate_from(const X& x, py::handle k) {
  return Convert<Index>::from(k, {x.name(), "k"});
}

template <class T>
void assign_dense(Iterate<T>& x, py::handle values) {
  InputArray(values, {x.name(), "values"}).visit([&](const auto& array) {
    if (array.shape != x.shape())
      fail(x.name(), "values must have shape ", x.shape(), ", got ", array.shape);
    const Workspace workspace;
    x.assign(copied(array, View<T>(workspace.take<T>(x.size()), x.layout())).data, x.name());
  });
}

py::object matvec_of(py::handle matrix, py::handle given_x, py::handle given_out) {
  const auto A = Convert<LinearOperator>::from(matrix, {"matvec", "A"});
  return visit_point(given_x, {"matvec", "x"}, [&](const auto& x) {
    OutputArray<PrecisionOf<decltype(x)>> out(given_out, {product_shape(A, layout_of(x).shape)},
                                              {"matvec", "out"});
    {
      const WithoutGil unlocked;
      matvec(A, x, out.strided());
    }
    return out.finish();
  });
}

/// A method of the Python object that calls `Use{}(x)`.
template <class Use>
auto reading(Use /*use*/) {
  return [](IterateObject& self) {
    return self.read([](const auto& x) -> py::object { return Use{}(x); });
  };
}

}  // namespace

py::object IterateObject::copy_of(py::handle self) {
  const py::handle kind = py::type::handle_of(self);
  py::object copy = kind.attr("__new__")(kind);
  py::handle(reinterpret_cast<PyObject*>(type)).attr("__init__")(copy, self);
  return copy;
}

void define_iterates(py::module_& module) {
  py::class_<IterateObject> type(module, "Storage", py::module_local());
  IterateObject::type = reinterpret_cast<PyTypeObject*>(type.ptr());
  type.def(py::init([](IterateObject& other) {
    return other.read([](const auto& x) { return IterateObject(x.clone()); });
  }));
  type.def(py::init(&make_iterate));
  define_fast_method<kGetItem, get_item>(type);
  define_fast_method<kSetItem, set_item>(type);

  const auto property = [&](const char* name, auto use, const char* doc) {
    type.def_property_readonly(name, reading(use), doc);
  };
  property(
      "shape", [](const auto& x) { return Convert<Shape>::to(x.shape()); },
      "The shape of the dense form.");
  property(
      "dtype", []<class T>(const Iterate<T>&) { return py::dtype::of<T>(); },
      "float32 or float64.");
  property(
      "ncoordinates", [](const auto& x) { return py::int_(x.ncoordinates()); },
      "The number of coordinates.");
  property(
      "nactive", [](const auto& x) { return py::int_(x.nactive()); },
      "The number of stored coordinates, zeros included.");
  property(
      "coordinates",
      [](const auto& x) {
        const auto all = x.coordinates();
        return copied_array(strided(all));
      },
      "All the coordinates.");
  property(
      "active_coordinates",
      [](const auto& x) { return copied_array(strided(x.active_coordinates())); },
      "A copy of the stored coordinates, in the order of their activation.");

  type.def(
      "is_active",
      [](IterateObject& self, py::handle k) {
        return self.read([&](const auto& x) { return x.is_active(coordinate_from(x, k)); });
      },
      py::arg("k"), "Whether coordinate k is stored.");
  type.def(
      "activate",
      [](IterateObject& self, py::handle k) {
        self.write([&](auto& x) { x.activate(coordinate_from(x, k)); });
      },
      py::arg("k"), "Store coordinate k, as zero if it was not stored.");
  type.def(
      "drop_zeros", [](IterateObject& self) { self.write([](auto& x) { x.drop_zeros(); }); },
      "Stop storing the coordinates that are zero.");
  type.def("copy", &IterateObject::copy_of,
           "An iterate of the same kind with the same stored entries.");

  type.def("_dense", reading([](const auto& x) { return dense_form(x); }));
  type.def("_groups", reading([](const auto& x) {
             return x.groups() ? Convert<Groups>::to(*x.groups()) : py::none();
           }));
  type.def("_stored", reading([](const auto& x) {
             const Staging staging;
             const auto entries = x.stored_entries(staging);
             return py::make_tuple(copied_array(strided(entries.listed_indices())),
                                   copied_array(strided(std::span(entries.data, entries.size))));
           }));
  type.def("_assign", [](IterateObject& self, py::handle values) {
    self.write([&](auto& x) { assign_dense(x, values); });
  });
  type.def("_atom", [](py::handle self, py::handle k) {
    return self.cast<IterateObject&>().write([&]<class T>(Iterate<T>& x) {
      return writable_array(strided(dynamic_cast<AtomIterate<T>&>(x).atom(coordinate_from(x, k))),
                            self);
    });
  });
  module.def("matvec", &matvec_of);
}

}  // namespace proxbase::python
