#include "emulator/report/text/pipelines.h"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "emulator/base/text.h"
#include "emulator/report/stages.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/slowness.h"
#include "emulator/report/text/table.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxStagesShown = 16;
// A device with at least this load limits the frame rate by itself.
constexpr double kSaturatedLoad = 0.9;

std::string describe_rate(const StreamReport& stream) {
  if (!stream.fps) return {};
  std::string text = rate_text(*stream.fps) + " fps";
  if (stream.min_fps && *stream.min_fps + 1 < *stream.fps)
    text += fmt::format(", and {:.0f} in the worst second", *stream.min_fps);
  if (stream.dropped == 0) return text;
  return fmt::format("{}; {} of the frames were dropped", text,
                     percent(static_cast<double>(stream.dropped) / static_cast<double>(stream.executions)));
}

std::string describe_rate_over_time(const StreamReport& stream) {
  constexpr std::size_t kFewestPeriods = 4;
  if (stream.frame_rate.size() < kFewestPeriods) return {};
  const auto [least, most] = std::ranges::minmax(stream.frame_rate, {}, &FrameRatePeriod::fps);
  // One frame more or less in a period is only a matter of where the period ends.
  if (most.fps - least.fps <= most.fps / 10 || most.results <= least.results + 2) return {};
  // Each bar shows the worst of as many periods as it takes to fit the bars on a line. The lowest bar is the
  // lowest rate, because a drop of a tenth would not show on a scale that starts at 0.
  constexpr std::size_t kMaxBars = 48;
  const std::size_t in_a_bar = (stream.frame_rate.size() + kMaxBars - 1) / kMaxBars;
  std::vector<double> heights;
  for (std::size_t at = 0; at < stream.frame_rate.size(); ++at) {
    if (at % in_a_bar == 0) heights.push_back(1);
    heights.back() =
        std::min(heights.back(), (stream.frame_rate[at].fps - least.fps) / (most.fps - least.fps));
  }
  return fmt::format("over time ({} to {} fps): {}", rate_text(least.fps), rate_text(most.fps),
                     bars(heights));
}

std::string describe_tokens(const TokenReport& tokens) {
  std::string text = "first token after " + to_string(tokens.first_token.mean);
  if (tokens.first_token.p99 != tokens.first_token.mean)
    text += fmt::format(" (p99 {})", to_string(tokens.first_token.p99));
  return tokens.per_second > 0
             ? fmt::format("{}, then {} tokens per second", text, rate_text(tokens.per_second))
             : text;
}

std::string describe_bottleneck(const Bottleneck& bottleneck) {
  const std::string stage =
      fmt::format("{} takes {} of the latency", bottleneck.stage, percent(bottleneck.stage_share));
  // The table of devices gives the load over the whole run, which also includes compiling.
  const std::string device =
      fmt::format("{} is busy {} of the time from the first frame to the last",
                  device_label(bottleneck.device, Framework::kTflite), percent(bottleneck.device_load));
  if (bottleneck.stage.empty() || bottleneck.device.empty())
    return "bottleneck: " + (bottleneck.stage.empty() ? device : stage);
  return bottleneck.device_load >= kSaturatedLoad
             ? fmt::format("bottleneck: {}, and {}", device, stage)
             : fmt::format("bottleneck: {}; {}, the most of the stream's devices", stage, device);
}

}  // namespace

std::string rate_text(double rate) { return fmt::format("{:.{}f}", rate, rate > 0 && rate < 1 ? 3 : 1); }

std::vector<std::string> describe_frames(const StreamReport& stream) {
  if ((stream.stages.empty() && stream.dropped == 0) || stream.latency.samples == 0) return {};
  std::vector<std::string> lines;
  // The requests of a language model are prompts, whose rate is of no interest unless some were dropped.
  if (!stream.tokens || stream.dropped > 0) lines = {describe_rate(stream), describe_rate_over_time(stream)};
  if (stream.tokens) lines.push_back(describe_tokens(*stream.tokens));
  if (stream.bottleneck) lines.push_back(describe_bottleneck(*stream.bottleneck));
  if (stream.energy_per_frame_joules)
    lines.push_back(fmt::format("{} for each {}", energy_text(*stream.energy_per_frame_joules),
                                stream.tokens ? "request" : "frame"));
  if (stream.throttling && stream.throttling->after)
    lines.push_back("heat first slowed it down after " + to_string(*stream.throttling->after));
  std::erase(lines, "");
  return lines;
}

std::string describe_stage_devices(const StreamReport& stage) {
  if (is_cpu_stage(stage)) return "cpu";
  std::string text;
  for (const std::string& device : devices_in(stage.plan)) append_part(text, device, " + ");
  return text;
}

double critical_share(const StreamReport& pipeline, const StreamReport& stage) {
  return share_of(stage.share->critical, pipeline.latency.mean);
}

std::string stages_table(const StreamReport& pipeline, const TextStyle& style) {
  constexpr TextTable::Align kRight = TextTable::Align::kRight;
  TextTable table({{"Stages of " + printable(pipeline.name)},
                   {"on"},
                   {"runs", kRight},
                   {"wrong", kRight},
                   {"failed", kRight},
                   {"stuck", kRight},
                   {"mean", kRight},
                   {"p99", kRight},
                   {"per frame", kRight},
                   {"critical path", kRight}});
  const auto problems = [](std::uint64_t count) {
    return TextTable::Cell(count > 0 ? with_commas(count) : "", Tone::kBad);
  };
  for (const StreamReport& stage : pipeline.stages) {
    const auto time = [&](Duration duration) { return stage.latency.samples > 0 ? to_string(duration) : ""; };
    const bool repeats = stage.share->per_frame != stage.latency.mean && stage.share->frames > 0;
    table.add({stage.name, describe_stage_devices(stage), with_commas(stage.executions),
               problems(stage.wrong), problems(stage.failed), problems(stage.stuck), time(stage.latency.mean),
               time(stage.latency.p99), repeats ? time(stage.share->per_frame) : "",
               stage.share->critical > Duration::zero() ? percent(critical_share(pipeline, stage)) : ""});
  }
  return table.render(style, kMaxStagesShown);
}

}  // namespace nnemu
