#include <mutex>
#include <shared_mutex>

#include "../cosine_index.h"
#include "arrays.h"

namespace edgefq::bindings {
namespace {

// The lock is taken without the GIL, so that neither waits for the other.
class SharedIndex {
 public:
  explicit SharedIndex(int dimensions) : index_(dimensions) {}

  size_t size() const {
    std::shared_lock lock(mutex_);
    return index_.size();
  }

  void add(const Array<float>& vectors) {
    const size_t count = rows(vectors);
    py::gil_scoped_release unlocked;
    std::unique_lock lock(mutex_);
    index_.add(vectors.data(), count);
  }

  void remove(size_t row) {
    std::unique_lock lock(mutex_);
    index_.remove(row);
  }

  std::pair<Array<int64_t>, Array<float>> search(const Array<float>& queries, size_t k, int threads) const {
    const size_t count = rows(queries);
    std::vector<Neighbour> nearest;
    {
      py::gil_scoped_release unlocked;
      std::shared_lock lock(mutex_);
      k = std::min(k, index_.size());
      nearest = index_.search(queries.data(), count, k, threads);
    }
    Array<int64_t> found({count, k});
    Array<float> cosines({count, k});
    for (size_t i = 0; i < nearest.size(); ++i)
      found.mutable_data()[i] = nearest[i].row, cosines.mutable_data()[i] = nearest[i].cosine;
    return {found, cosines};
  }

 private:
  size_t rows(const Array<float>& vectors) const {
    if (vectors.ndim() != 2 || vectors.shape(1) != index_.dimensions())
      throw py::value_error("expected rows of " + std::to_string(index_.dimensions()) + " values");
    return vectors.shape(0);
  }

  CosineIndex index_;
  mutable std::shared_mutex mutex_;
};

}  // namespace

void bind_index(py::module_& module) {
  py::class_<SharedIndex>(module, "CosineIndex")
      .def(py::init<int>())
      .def("__len__", &SharedIndex::size, py::call_guard<py::gil_scoped_release>())
      .def("add", &SharedIndex::add)
      .def("remove", &SharedIndex::remove, py::call_guard<py::gil_scoped_release>())
      .def("search", &SharedIndex::search);
}

}  // namespace edgefq::bindings
