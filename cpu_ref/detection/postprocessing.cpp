// The kernel of DETECTION_POSTPROCESSING, the last stage of a single-shot detector (SSD). Its boxes put y
// before x. That affects neither decoding nor overlaps, so Box is used with the two axes swapped.
//
// Inputs 0 to 2 are scores [images, anchors, classes], box deltas [images, anchors, 4 or more], and anchors
// [anchors, 4] as centre y, centre x, height and width. Class 0 is the background, and is never chosen.

#include <algorithm>
#include <numeric>

#include "cpu_ref/detection/groups.h"
#include "cpu_ref/detection/suppression.h"

namespace nnemu::cpu::detection {
namespace {

// Holds the state of one run, and processes one image at a time. The tensor inputs are the scores [images,
// anchors, classes], the box deltas, and the anchors as (centre y, centre x, height, width). Class 0 is the
// background, and is never chosen.
class Postprocessor {
 public:
  Postprocessor(const KernelCall& call, const ops::PostprocessingParameters& parameters)
      : call_(call),
        parameters_(parameters),
        anchors_(call.inputs[0].dimension(1)),
        classes_(call.inputs[0].dimension(2)),
        corners_(call.scratch.take<float>(4 * anchors_)),
        found_(call.scratch.take<Candidate>(anchors_)),
        chosen_(call.scratch.take<Candidate>(anchors_ * classes_)) {}

  void process(std::size_t image) {
    decode_boxes(image);
    const float* scores = call_.input<float>(0) + image * anchors_ * classes_;
    write(image, parameters_.regular ? choose_in_each_class(scores) : choose_by_best_class(scores));
  }

 private:
  void decode_boxes(std::size_t image) {
    const std::size_t columns = call_.inputs[1].dimension(2);
    for (std::size_t index = 0; index < anchors_; ++index) {
      const float* anchor = call_.input<float>(2) + 4 * index;
      const float* delta = call_.input<float>(1) + (image * anchors_ + index) * columns;
      Box::decoded(anchor[0], anchor[1], anchor[2], anchor[3],
                   {delta[0] / parameters_.scale_y, delta[1] / parameters_.scale_x,
                    delta[2] / parameters_.scale_height, delta[3] / parameters_.scale_width})
          .write(corners_ + 4 * index);
    }
  }

  // Returns the anchors that survive non-maximum suppression. `score_of` maps an anchor to its score.
  template <class Score>
  Candidates suppress(const Score& score_of, std::uint32_t label, std::size_t limit) {
    std::size_t count = 0;
    for (std::uint32_t anchor = 0; anchor < anchors_; ++anchor) {
      const float score = score_of(anchor);
      if (score > parameters_.score_threshold) found_[count++] = {score, label, anchor};
    }
    return suppress_overlaps({found_, count}, corners_, parameters_.iou_threshold, limit);
  }

  Candidates choose_in_each_class(const float* scores) {
    Candidate* end = chosen_;
    for (std::uint32_t label = 1; label < classes_; ++label) {
      const auto score_of = [&](std::size_t anchor) { return scores[anchor * classes_ + label]; };
      end = std::ranges::copy(suppress(score_of, label, parameters_.max_per_class), end).out;
    }
    return keep_best({chosen_, end}, parameters_.max_detections);
  }

  Candidates choose_by_best_class(const float* scores) {
    const auto best_score = [&](std::size_t anchor) {
      const std::span row(scores + anchor * classes_ + 1, classes_ - 1);
      return std::reduce(row.begin(), row.end(), row[0], [](float a, float b) { return std::max(a, b); });
    };
    Candidate* end = chosen_;
    for (const Candidate& detection : suppress(best_score, 0, parameters_.max_detections)) {
      for (std::uint32_t label = 1; label < classes_; ++label)
        end[label - 1] = {scores[detection.box * classes_ + label], label, detection.box};
      end += keep_best({end, classes_ - 1}, parameters_.max_classes).size();
    }
    return {chosen_, end};
  }

  void write(std::size_t image, Candidates chosen) const {
    const std::size_t entries = std::size_t{parameters_.max_detections} * parameters_.max_classes;
    float* scores = call_.output<float>(0) + image * entries;
    float* boxes = call_.output<float>(1) + image * entries * 4;
    std::int32_t* labels = call_.output<std::int32_t>(2) + image * entries;
    std::fill_n(scores, entries, 0);
    std::fill_n(boxes, entries * 4, 0);
    std::fill_n(labels, entries, 0);
    for (std::size_t entry = 0; entry < chosen.size(); ++entry) {
      const auto [score, label, box] = chosen[entry];
      scores[entry] = score;
      std::copy_n(corners_ + 4 * std::size_t{box}, 4, boxes + 4 * entry);
      labels[entry] = static_cast<std::int32_t>(parameters_.background_label ? label : label - 1);
    }
    call_.output<std::int32_t>(3)[image] = static_cast<std::int32_t>(chosen.size());
  }

  const KernelCall& call_;
  const ops::PostprocessingParameters& parameters_;
  std::size_t anchors_;
  std::size_t classes_;
  float* corners_;
  // The candidates of the current call to suppress().
  Candidate* found_;
  // The detections that have been chosen for the current image.
  Candidate* chosen_;
};

Status check_anchor_sizes(std::span<const float> anchors) {
  for (std::size_t index = 0; index < anchors.size() / 4; ++index) {
    const float height = anchors[4 * index + 2];
    const float width = anchors[4 * index + 3];
    if (height >= 0 && width >= 0) continue;
    return op_failed("anchor {} is {} x {}; its sides must be 0 or more", index, height, width);
  }
  return {};
}

}  // namespace

Result<Kernel> make_postprocessing(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(parameters, ops::PostprocessingParameters::decode(spec));
  return [parameters](const KernelCall& call) {
    NNEMU_TRY(check_anchor_sizes(values_of<float>(call.inputs[2])));
    Postprocessor postprocessor(call, parameters);
    for (std::size_t image = 0; image < call.inputs[0].dimension(0); ++image) postprocessor.process(image);
    return Status();
  };
}

}  // namespace nnemu::cpu::detection
