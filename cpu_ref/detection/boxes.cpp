// The kernels of AXIS_ALIGNED_BBOX_TRANSFORM, BOX_WITH_NMS_LIMIT and GENERATE_PROPOSALS, which are the stages
// of a two-stage detector.

#include <algorithm>

#include "cpu_ref/detection/groups.h"
#include "cpu_ref/detection/suppression.h"
#include "cpu_ref/movement/indices.h"

namespace nnemu::cpu::detection {
namespace {

// Appends rows to outputs whose length depends on the data: scores, boxes, optionally classes, and batch
// indices.
class BoxWriter {
 public:
  explicit BoxWriter(const KernelCall& call) : call_(call) {}

  void append(Candidates chosen, const float* corners, std::int32_t image) {
    const std::size_t batch_output = call_.outputs.size() - 1;
    for (const Candidate& candidate : chosen) {
      call_.output<float>(0)[rows_] = candidate.score;
      std::copy_n(corners + 4 * std::size_t{candidate.box}, 4, call_.output<float>(1) + 4 * rows_);
      if (batch_output > 2) call_.output<std::int32_t>(2)[rows_] = static_cast<std::int32_t>(candidate.label);
      call_.output<std::int32_t>(batch_output)[rows_] = image;
      ++rows_;
    }
  }

  void finish() const {
    for (Dimensions& shape : call_.output_dimensions) shape[0] = rows_;
  }

 private:
  const KernelCall& call_;
  std::size_t rows_ = 0;
};

// Returns the boxes to keep among rows [first, last), sorted by class. `candidates` has space for one
// candidate for each score. Class 0 is the background, and is skipped.
Candidates suppress_in_image(const KernelCall& call, const ops::BoxSuppressionParameters& parameters,
                             std::uint32_t first, std::uint32_t last, Candidate* candidates) {
  const std::uint32_t classes = call.inputs[0].dimension(1);
  std::size_t kept = 0;
  for (std::uint32_t label = 1; label < classes; ++label) {
    std::size_t found = 0;
    for (std::uint32_t row = first; row < last; ++row) {
      const std::uint32_t box = row * classes + label;
      const float score = call.input<float>(0)[box];
      if (score > parameters.score_threshold) candidates[kept + found++] = {score, label, box};
    }
    kept += suppress_by_decay({candidates + kept, found}, call.input<float>(1), parameters).size();
  }
  const Candidates best = keep_best({candidates, kept}, parameters.limit);
  std::ranges::sort(best, [](const Candidate& a, const Candidate& b) {
    return a.label != b.label ? a.label < b.label : ranks_higher(a, b);
  });
  return best;
}

// Returns the proposals for one image. `candidates` and `corners` have an entry for each anchor at each
// position.
Candidates propose_in_image(const KernelCall& call, const ops::ProposalParameters& parameters,
                            std::size_t image, Candidates candidates, float* corners) {
  const std::uint32_t width = call.inputs[0].dimension(2);
  const std::uint32_t anchors = call.inputs[0].dimension(3);
  const float* scores = call.input<float>(0) + image * candidates.size();
  const float* deltas = call.input<float>(1) + image * candidates.size() * 4;
  const float* image_size = call.input<float>(3) + image * 2;

  for (std::uint32_t index = 0; index < candidates.size(); ++index)
    candidates[index] = {scores[index], 0, index};
  if (parameters.limit_before < candidates.size())
    candidates = keep_best(candidates, parameters.limit_before);

  std::size_t kept = 0;
  for (const Candidate candidate : candidates) {
    const std::size_t index = candidate.box;
    const std::size_t row = index / anchors / width;
    const std::size_t column = index / anchors % width;
    const float x = static_cast<float>(column) * parameters.stride_width;
    const float y = static_cast<float>(row) * parameters.stride_height;
    const Box anchor = Box::at(call.input<float>(2) + 4 * (index % anchors));
    const Box box = Box{anchor.x1 + x, anchor.y1 + y, anchor.x2 + x, anchor.y2 + y}.moved_within(
        BoxDelta::at(deltas + 4 * index), image_size);
    box.write(corners + 4 * index);
    if (box.width() > parameters.min_size && box.height() > parameters.min_size &&
        box.centre_x() < image_size[1] && box.centre_y() < image_size[0])
      candidates[kept++] = candidate;
  }
  return suppress_overlaps(candidates.first(kept), corners, parameters.iou_threshold, parameters.limit_after);
}

}  // namespace

// The inputs are the boxes, four deltas for each box and class, each box's image index, and each image's
// (height, width).
Status transform_boxes(const KernelCall& call) {
  const auto images = values_of<std::int32_t>(call.inputs[2]);
  NNEMU_TRY(check_boxes(values_of<float>(call.inputs[0]), "boxes"));
  NNEMU_TRY(check_indices(images, call.inputs[3].dimension(0), "batch_indices"));
  const std::size_t columns = call.inputs[1].dimension(1);
  for (std::size_t row = 0; row < images.size(); ++row) {
    const Box box = Box::at(call.input<float>(0) + 4 * row);
    const float* image_size = call.input<float>(3) + 2 * static_cast<std::size_t>(images[row]);
    for (std::size_t at = row * columns; at < (row + 1) * columns; at += 4)
      box.moved_within(BoxDelta::at(call.input<float>(1) + at), image_size).write(call.output<float>() + at);
  }
  return {};
}

// The tensor inputs are the scores [rows, classes], the boxes [rows, 4 * classes] and each row's image index.
// Consecutive rows with the same index are processed together.
Result<Kernel> make_box_suppression(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::BoxSuppressionParameters::decode(spec));
  return [parameters](const KernelCall& call) {
    NNEMU_TRY(check_boxes(values_of<float>(call.inputs[1]), "boxes"));
    const auto images = values_of<std::int32_t>(call.inputs[2]);
    auto* candidates = call.scratch.take<Candidate>(call.inputs[0].elements());
    BoxWriter writer(call);
    for (std::uint32_t first = 0, last = 0; first < images.size(); first = last) {
      while (last < images.size() && images[last] == images[first]) ++last;
      writer.append(suppress_in_image(call, parameters, first, last, candidates), call.input<float>(1),
                    images[first]);
    }
    writer.finish();
    return Status();
  };
}

// The tensor inputs are the scores [images, height, width, anchors], four deltas for each score, the anchors
// [anchors, 4], and each image's (height, width).
Result<Kernel> make_proposals(const KernelSpec& spec) {
  return [parameters = ops::ProposalParameters::decode(spec)](const KernelCall& call) {
    NNEMU_TRY(check_boxes(values_of<float>(call.inputs[2]), "anchors"));
    const std::size_t images = call.inputs[0].dimension(0);
    const std::size_t count = call.inputs[0].elements() / images;
    const Candidates candidates(call.scratch.take<Candidate>(count), count);
    auto* corners = call.scratch.take<float>(4 * count);
    BoxWriter writer(call);
    for (std::size_t image = 0; image < images; ++image)
      writer.append(propose_in_image(call, parameters, image, candidates, corners), corners,
                    static_cast<std::int32_t>(image));
    writer.finish();
    return Status();
  };
}

}  // namespace nnemu::cpu::detection
