"""Print, as a CMake list, where the Python build requirements keep their CMake packages."""

from importlib.metadata import distribution

import pybind11

eigen = distribution("cmeel-eigen").locate_file("cmeel.prefix")
print(f"{eigen};{pybind11.get_cmake_dir()}".replace("\\", "/"))
