// What every area's bindings share. This folder alone knows Python.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "../geometry.h"

namespace edgefq::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

constexpr py::ssize_t kLongestSide = 1 << 15;  // keeps pixel counts within an int

inline Size plane_size(const py::array& plane) {
  if (plane.ndim() != 2 || plane.size() == 0) throw py::value_error("expected a non-empty 2-D array");
  if (plane.shape(0) > kLongestSide || plane.shape(1) > kLongestSide)
    throw py::value_error("an image's side may not exceed 32768 pixels");
  return {int(plane.shape(0)), int(plane.shape(1))};
}

}  // namespace edgefq::bindings
