#include "emulator/scenario/sections/stages.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/scenario/document/override.h"
#include "emulator/scenario/sections/expect.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kMaxStages = 100'000;
using RunCount = Integer<0, 1'000'000>;

struct StageDraft : StreamDraft {
  const Node* repeat_value = nullptr;
  const Node* prefill = nullptr;
  const Node* decode = nullptr;
  const Node* tokens = nullptr;
  std::optional<Distribution> cpu;
  std::optional<std::uint64_t> every_nth;
  std::optional<double> probability;
};

struct RepeatDraft : Repeat {
  const Node* other_stage = nullptr;
};

constexpr Key<RepeatDraft> kCountRangeKeys[] = {
    key<&Repeat::min, RunCount>("min", "The smallest count.").required(),
    key<&Repeat::max, RunCount>("max", "The largest count.").required(),
};

void read_count_range(const Node& node, RepeatDraft& repeat) {
  Section<kCountRangeKeys>::read_into(node, repeat);
  if (repeat.min > repeat.max) node.fail("'min' is above 'max'", "Swap them.");
}

void read_count_samples(const Node& node, RepeatDraft& repeat) {
  ListOf<RunCount>::read_into(node, repeat.samples);
  if (repeat.samples.empty()) node.fail("'samples' is empty", "List at least one count.");
}

constexpr Key<RepeatDraft> kRepeatKeys[] = {
    key<read_count_range, Section<kCountRangeKeys>>("uniform", "Every count in a range is equally likely."),
    key<read_count_samples, EntriesOf<RunCount>>("samples", "One of these counts, picked at random."),
    key<&RepeatDraft::other_stage, Deferred<Name>>("same_as",
                                                   "A stage whose count on each frame this one shares."),
};

// Either a fixed count or one that varies from frame to frame.
struct RepeatSyntax : Either<RunCount, Section<kRepeatKeys>> {
  static RepeatDraft read(const Node& node) {
    RepeatDraft repeat;
    if (node.is_scalar()) {
      repeat.min = repeat.max = static_cast<std::uint32_t>(RunCount::read(node));
      return repeat;
    }
    if (node.entries.size() != 1 || node.entries.front().value->is_null()) {
      node.fail(node.subject() + " must be a count, or exactly one way to vary it",
                "Write 2, {uniform: {min: 0, max: 3}}, {samples: [1, 1, 4]} or {same_as: STAGE}.");
    }
    Section<kRepeatKeys>::read_into(node, repeat);
    return repeat;
  }
};

using GenerationPart = Deferred<Either<Name, Section<kModelKeys<StreamDraft>>>>;

constexpr Key<StageDraft> kOwnStageKeys[] = {
    key<&StreamSpec::name, Name>("name", "The name that reports and other stages use for the stage."),
    key<&StageDraft::cpu, VaryingDuration>(
        "cpu", "How long the stage holds a slot of the CPU, in place of 'model'."),
    key<&StreamDraft::after_names, Deferred<ListOf<Name>>>(
        "after", "The stages that it waits for. By default that is the one before it, and [] means none."),
    key<&StageDraft::repeat_value, Deferred<RepeatSyntax>>(
        "repeat", "How many times it runs on each frame, one run after another."),
    key<&StageDraft::every_nth, Integer<1>>("every_nth",
                                            "It runs on the first frame, and then on one in this many."),
    key<&StageDraft::probability, Fraction>("probability", "The chance that it runs on a frame."),
    key<&StageDraft::prefill, GenerationPart>(
        "prefill", "The signature or model that reads a language model's prompt, once for each frame."),
    key<&StageDraft::decode, GenerationPart>("decode",
                                             "The signature or model that runs once for each token."),
    key<&StageDraft::tokens, Deferred<RepeatSyntax>>("tokens",
                                                     "How many tokens it generates for each frame."),
    key<&StreamDraft::stated_in_flight, Integer<1, 100'000>>("max_in_flight",
                                                             "How many frames it may work on at once."),
    key<&StreamSpec::deadline, DurationSyntax>("deadline", "A run slower than this counts as late."),
    key<&StreamDraft::bounds, Deferred<ExpectSection>>("expect", "Expectations about the stage's runs."),
};
constexpr auto kStageKeys = join_keys(kOwnStageKeys, kModelKeys<StageDraft>);

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view each) { return equal_ignoring_case(name, each); });
}

bool is_model_key(std::string_view name) {
  return std::ranges::any_of(kModelKeys<StreamDraft>,
                             [&](const auto& key) { return equal_ignoring_case(name, key.info.name); });
}

const Node* stated(const Node& mapping, std::string_view key) {
  const Node* value = mapping.find(key);
  return value != nullptr && !value->is_null() ? value : nullptr;
}

// Returns false if a key about placement would contradict what the mapping says itself.
bool can_inherit(const Node& mapping, std::string_view key) {
  const Node* framework = stated(mapping, "framework");
  const bool calls_nnapi =
      framework != nullptr && equal_ignoring_case(framework->text, name_of(Framework::kNnapi));
  const bool has_devices = stated(mapping, "devices") != nullptr;
  const bool has_delegates = stated(mapping, "delegates") != nullptr;
  if (equal_ignoring_case(key, "framework")) return !has_devices && !has_delegates;
  if (equal_ignoring_case(key, "devices")) return !has_delegates && (framework == nullptr || calls_nnapi);
  return !equal_ignoring_case(key, "delegates") || (!has_devices && !calls_nnapi);
}

// Returns the mapping with those keys about models that only `outer` has.
Node with_inherited_keys(const Node& mapping, const Node& outer) {
  Node merged = mapping;
  for (const Entry& entry : outer.entries) {
    const std::string& key = entry.key->text;
    if (is_model_key(key) && mapping.find(key) == nullptr && can_inherit(mapping, key))
      merged.entries.push_back(entry);
  }
  return merged;
}

// Returns the `prefill` or `decode` of a stage as a mapping. A plain name is a signature of the stage's model
// or, if the stage has none, a model.
Node generation_part_as_mapping(const Node& part, const Node& stage) {
  if (!part.is_scalar()) return part;
  Node key = part;
  key.text = stated(stage, "model") != nullptr ? "signature" : "model";
  Node mapping{.kind = Node::Kind::kMapping, .line = part.line, .source = part.source, .key = part.key};
  mapping.entries.push_back(
      {std::make_shared<const Node>(std::move(key)), std::make_shared<const Node>(part)});
  return mapping;
}

// Follows `path` through mappings and lists to each stage, and spells out its `prefill` and `decode`. Returns
// the same node if there is nothing to change.
SharedNode with_parts_as_mappings(const SharedNode& node, std::span<const std::string_view> path) {
  std::shared_ptr<Node> copy;
  const auto changed = [&]() -> Node& { return *(copy ? copy : copy = std::make_shared<Node>(*node)); };
  for (std::size_t at = 0; at < node->items.size(); ++at) {
    if (SharedNode item = with_parts_as_mappings(node->items[at], path); item != node->items[at])
      changed().items[at] = std::move(item);
  }
  for (std::size_t at = 0; at < node->entries.size(); ++at) {
    const auto& [key, value] = node->entries[at];
    SharedNode result = value;
    if (!path.empty() && equal_ignoring_case(key->text, path.front())) {
      result = with_parts_as_mappings(value, path.subspan(1));
    } else if (path.empty() && value->is_scalar() && is_one_of(key->text, {"prefill", "decode"})) {
      result = std::make_shared<const Node>(generation_part_as_mapping(*value, *node));
    }
    if (result != value) changed().entries[at].value = std::move(result);
  }
  return copy ? copy : node;
}

class StageReader {
 public:
  StageReader(const StreamDraft& pipeline, const StreamContext& context)
      : pipeline_(pipeline), context_(context) {}

  StageList read(const Node& list) && {
    const std::vector<const Node*> items = list.as_list();
    check_pipeline(list, items.size());
    const std::vector<std::string> words = words_for_entries(list);
    for (std::size_t at = 0; at < items.size(); ++at)
      read_entry(*items[at], list.is_list() ? "stages." + words[at] : "stages");
    for (std::size_t at = 0; at < entries_.size(); ++at) {
      link(at);
      share_count(entries_[at]);
    }
    reject_cycles();
    return std::move(result_);
  }

 private:
  // One entry of the list. It becomes two stages if it has both `prefill` and `decode`.
  struct ListEntry {
    std::size_t first = 0;
    std::size_t last = 0;
    const Node* after_names = nullptr;
    const Node* same_count_as = nullptr;
  };

  void check_pipeline(const Node& list, std::size_t stages) const {
    if (stages == 0)
      list.fail("'stages' is empty", "Add a stage, as in stages: [{name: detect, model: NAME}].");
    if (stages > kMaxStages)
      list.fail(fmt::format("there are more than {} stages", kMaxStages), "Use fewer.");
    for (const std::string_view key : {"model", "signature", "inputs"}) {
      if (const Node* value = stated(*pipeline_.node, key))
        value->fail(fmt::format("a stream with 'stages' has no '{}' of its own", key),
                    "Move it into a stage.");
    }
    if (pipeline_.cache_token != nullptr && !parse_flag(pipeline_.cache_token->text))
      pipeline_.cache_token->fail("the stages cannot share one cache token",
                                  "Write cache: true, or give each stage its own.");
  }

  const Node& keep(Node node) {
    return *result_.nodes.emplace_back(std::make_shared<const Node>(std::move(node)));
  }

  void read_entry(const Node& item, const std::string& key) {
    if (item.is_null()) item.fail("an entry of 'stages' is empty", "Remove the stray '-'.");
    StageDraft draft;
    draft.node = &keep(item.is_mapping() ? with_inherited_keys(item, *pipeline_.node) : item);
    draft.where = item.where();
    Section<kStageKeys>::read_into(*draft.node, draft);
    draft.stage = StageSpec{.cpu = draft.cpu,
                            .every_nth = draft.every_nth.value_or(1),
                            .probability = draft.probability.value_or(1),
                            .key = key};
    ListEntry entry{.first = result_.stages.size(), .after_names = draft.after_names};
    const bool generates = draft.prefill != nullptr || draft.decode != nullptr || draft.tokens != nullptr;
    if (const Node* count = generates ? draft.tokens : draft.repeat_value) {
      const RepeatDraft repeat = RepeatSyntax::read(*count);
      draft.stage->repeat = static_cast<const Repeat&>(repeat);
      entry.same_count_as = repeat.other_stage;
    }

    if (draft.cpu) {
      check_cpu_stage(item);
      if (draft.name.empty())
        item.fail("this CPU stage has no name", "Add one, as in {name: resize, cpu: 4ms}.");
      add(draft);
    } else if (generates) {
      add_generation(draft);
    } else {
      if (draft.model_reference == nullptr)
        item.fail("this stage has nothing to do", "Give it 'model', or 'cpu' with a duration.");
      resolve_model_keys(draft, context_);
      add(draft);
    }
    names_.add(draft.name, item.value_or_self("name"));
    entry.last = result_.stages.size() - 1;
    entries_.push_back(entry);
  }

  static void check_cpu_stage(const Node& item) {
    for (const auto& [key, value] : item.entries) {
      const bool needs_model =
          is_model_key(key->text) || is_one_of(key->text, {"prefill", "decode", "tokens"});
      if (!needs_model || value->is_null() || equal_ignoring_case(key->text, "priority")) continue;
      key->fail(fmt::format("a stage with 'cpu' runs no model, so it cannot have {}", in_quotes(key->text)),
                "Remove one of the two keys, or split the stage in two.");
    }
  }

  void add_generation(StageDraft& draft) {
    if (draft.decode == nullptr || draft.tokens == nullptr) {
      draft.node->fail(fmt::format("a stage that generates text needs '{}'",
                                   draft.decode == nullptr ? "decode" : "tokens"),
                       "Write it as {model: NAME, prefill: SIGNATURE, decode: SIGNATURE, tokens: 64}.");
    }
    if (draft.repeat_value != nullptr)
      draft.repeat_value->fail("a stage that generates text cannot repeat",
                               "Remove 'repeat'. 'tokens' says how often 'decode' runs.");
    if (draft.name.empty())
      draft.name = draft.model_reference != nullptr ? Name::read(*draft.model_reference) : "generate";
    if (draft.prefill != nullptr) add_generation_part(draft, *draft.prefill, StageSpec::Role::kPrefill);
    add_generation_part(draft, *draft.decode, StageSpec::Role::kDecode);
  }

  void add_generation_part(const StageDraft& whole, const Node& part, StageSpec::Role role) {
    const bool decodes = role == StageSpec::Role::kDecode;
    const std::string_view suffix = decodes ? ".decode" : ".prefill";
    StreamDraft draft;
    draft.node = &keep(with_inherited_keys(generation_part_as_mapping(part, *whole.node), *whole.node));
    draft.where = part.where();
    draft.name = whole.name + std::string(suffix);
    Section<kModelKeys<StreamDraft>>::read_into(*draft.node, draft);
    resolve_model_keys(draft, context_);
    draft.stated_in_flight = whole.stated_in_flight;
    draft.stage = whole.stage;
    draft.stage->role = role;
    draft.stage->key += suffix;
    if (decodes) {
      draft.deadline = whole.deadline;
      draft.bounds = whole.bounds;
      if (whole.prefill != nullptr) draft.stage->after = {result_.stages.size() - 1};
    } else {
      draft.stage->repeat = {};
    }
    add(draft);
  }

  void add(const StreamDraft& draft) {
    StreamDraft& stage = result_.stages.emplace_back(draft);
    stage.count = kUnknownCount;
    stage.expect = ExpectSection::read(stage.bounds, stage.count);
    if (!stage.model) stage.mode = Mode::kSync;
    // An interpreter and a burst each run one execution at a time.
    const bool is_serial =
        stage.model && (stage.framework != Framework::kNnapi || stage.mode == Mode::kBurst);
    if (is_serial && stage.stated_in_flight > 1)
      stage.node->value_or_self("max_in_flight")
          .fail("this stage can run only one execution at a time", "Remove 'max_in_flight' from it.");
    stage.max_in_flight = is_serial ? 1 : stage.stated_in_flight.value_or(pipeline_.max_in_flight);
    stage_names_.add(stage.name, stage.node->value_or_self("name"));
  }

  void link(std::size_t at) {
    const ListEntry& entry = entries_[at];
    std::vector<std::size_t>& after = result_.stages[entry.first].stage->after;
    if (entry.after_names == nullptr) {
      if (at > 0) after = {entries_[at - 1].last};
      return;
    }
    for (const Node* name : entry.after_names->as_list()) after.push_back(entries_[names_.at(*name)].last);
    std::ranges::sort(after);
    after.erase(std::unique(after.begin(), after.end()), after.end());
  }

  void share_count(const ListEntry& entry) {
    if (entry.same_count_as == nullptr) return;
    const ListEntry& other = entries_[names_.at(*entry.same_count_as)];
    if (other.same_count_as != nullptr) {
      entry.same_count_as->fail(
          fmt::format("{} has no count of its own", in_quotes(entry.same_count_as->text)),
          "Name the stage that states the count.");
    }
    Repeat& repeat = result_.stages[entry.last].stage->repeat;
    repeat = result_.stages[other.last].stage->repeat;
    repeat.same_as = result_.stages[other.last].name;
  }

  // Searches depth first without recursion, because a chain of stages may be very long.
  void reject_cycles() const {
    enum class State { kNew, kOpen, kDone };
    struct Visit {
      std::size_t stage;
      std::size_t links_followed = 0;
    };
    const std::vector<StreamDraft>& stages = result_.stages;
    std::vector<State> states(stages.size(), State::kNew);
    std::vector<Visit> path;
    const auto open = [&](std::size_t stage) {
      if (states[stage] == State::kOpen) {
        std::vector<std::size_t> cycle;
        for (auto visit = std::ranges::find(path, stage, &Visit::stage); visit != path.end(); ++visit)
          cycle.push_back(visit->stage);
        fail_cycle(cycle);
      }
      if (states[stage] == State::kDone) return;
      states[stage] = State::kOpen;
      path.push_back({stage});
    };
    for (std::size_t first = 0; first < stages.size(); ++first) {
      for (open(first); !path.empty();) {
        Visit& visit = path.back();
        const std::vector<std::size_t>& after = stages[visit.stage].stage->after;
        if (visit.links_followed < after.size()) {
          open(after[visit.links_followed++]);
        } else {
          states[visit.stage] = State::kDone;
          path.pop_back();
        }
      }
    }
  }

  // Each stage of `cycle` waits for the next, and the last one for the first.
  [[noreturn]] void fail_cycle(std::vector<std::size_t> cycle) const {
    constexpr std::size_t kStagesNamed = 6;
    // The earliest stage of the cycle waits for one that is not before it, so it must have an `after`.
    std::ranges::rotate(cycle, std::ranges::min_element(cycle));
    const std::string& name = result_.stages[cycle.front()].name;
    std::string chain = printable(name);
    for (std::size_t at = 1; at < std::min(cycle.size(), kStagesNamed); ++at)
      chain += " after " + printable(result_.stages[cycle[at]].name);
    std::ranges::find(entries_, cycle.front(), &ListEntry::first)
        ->after_names->fail(
            fmt::format("{} ends up waiting for itself: {}{} after {}", in_quotes(name), chain,
                        cycle.size() > kStagesNamed ? " ..." : "", printable(name)),
            "Change one 'after' to break the cycle. A stage without 'after' follows the one before it.");
  }

  const StreamDraft& pipeline_;
  const StreamContext& context_;
  StageList result_;
  std::vector<ListEntry> entries_;
  NameIndex names_{"stage", "'stages'"};  // The index is a position in `entries_`.
  // These names must be unique too, and differ from those above only for stages that generate text.
  NameIndex stage_names_{"stage", "'stages'"};
};

}  // namespace

StageList StageList::read(const Node& list, const StreamDraft& pipeline, const StreamContext& context) {
  return StageReader(pipeline, context).read(list);
}

SharedNode with_stages_spelled_out(const SharedNode& document) {
  static constexpr std::string_view kPathToStages[] = {"workload", "stages"};
  return with_parts_as_mappings(document, kPathToStages);
}

ValueSchema StageList::schema() { return EntriesOf<Section<kStageKeys>>::schema(); }

}  // namespace nnemu::reader
