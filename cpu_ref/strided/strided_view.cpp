#include "cpu_ref/strided/strided_view.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace nnemu::cpu {

StridedView::StridedView(const Dimensions& shape) : axes_(shape.size()) {
  // An empty tensor gets strides of 0, because the product of its other dimensions could overflow.
  std::ptrdiff_t stride = std::ranges::find(shape, 0U) == shape.end() ? 1 : 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    axes_[axis] = {shape[axis], stride};
    stride *= shape[axis];
  }
}

StridedView StridedView::sliced(std::size_t axis, std::ptrdiff_t begin, std::size_t count,
                                std::ptrdiff_t step) const {
  StridedView view = *this;
  view.offset_ += begin * axes_[axis].stride;
  view.axes_[axis] = {count, count > 1 ? axes_[axis].stride * step : 0};
  return view;
}

StridedView StridedView::permuted(const std::vector<std::size_t>& order) const {
  StridedView view = *this;
  std::ranges::transform(order, view.axes_.begin(), [&](std::size_t axis) { return axes_[axis]; });
  return view;
}

StridedView StridedView::split(std::size_t axis, std::size_t inner) const {
  StridedView view = *this;
  const auto [size, stride] = axes_[axis];
  view.axes_[axis].size = inner;
  view.axes_.insert(view.axes_.begin() + axis, {size / inner, stride * static_cast<std::ptrdiff_t>(inner)});
  return view;
}

StridedView StridedView::uniform() const {
  StridedView view(axes_);
  for (Axis& axis : view.axes_) axis.stride = 0;
  return view;
}

StridedView nhwc_view(const Dimensions& shape, bool nchw) {
  const StridedView view(shape);
  return nchw ? view.permuted({0, 2, 3, 1}) : view;
}

StridedView view_around(const Dimensions& shape, std::size_t axis) {
  const auto product = [](auto first, auto last) {
    return std::accumulate(first, last, std::uint32_t{1}, std::multiplies());
  };
  const auto middle = shape.begin() + axis;
  return StridedView(Dimensions{product(shape.begin(), middle), *middle, product(middle + 1, shape.end())});
}

}  // namespace nnemu::cpu
