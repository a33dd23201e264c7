#include "emulator/scenario/sections/phone.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/phones.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kDeepestPhone = 8;

constexpr Key<Thermal::Throttle> kThrottleLevelKeys[] = {
    key<&Thermal::Throttle::above, Temperature>("above", "The temperature above which this level applies.")
        .required(),
    key<&Thermal::Throttle::slowdown, Number<1, 1000>>("slowdown", "The factor by which work takes longer.")
        .required(),
    key<&Thermal::Throttle::power, Fraction>("power",
                                             "The fraction of its active power that a device then draws.")
        .required(),
};

struct ThrottleLevels : EntriesOf<Section<kThrottleLevelKeys>> {
  static void read_into(const Node& node, std::vector<Thermal::Throttle>& levels) {
    EntriesOf::read_into(node, levels);
    std::ranges::sort(levels, {}, &Thermal::Throttle::above);
    if (std::ranges::adjacent_find(levels, {}, &Thermal::Throttle::above) != levels.end())
      node.fail("two levels of 'throttle' begin at the same temperature", "Give each a different 'above'.");
  }
};

constexpr Key<Thermal> kThermalKeys[] = {
    key<&Thermal::ambient, Temperature>("ambient", "The temperature of the air."),
    key<&Thermal::start, Temperature>("start", "The phone's temperature when the run starts."),
    key<&Thermal::resistance, ThermalResistance>(
        "resistance", "How far each watt raises the steady temperature above the ambient one.")
        .required(),
    key<&Thermal::time_constant, PositiveDuration>(
        "time_constant", "The time constant with which the temperature follows the power.")
        .required(),
    key<&Thermal::throttle, ThrottleLevels>("throttle",
                                            "The temperatures at which all devices slow down and draw less."),
};

constexpr Key<PhoneSpec> kPhoneFileOwnKeys[] = {
    key<skip_key<PhoneSpec>, Text>("phone", "A phone that this one builds on."),
    key<&PhoneSpec::description, Text>("description", "A one-line description of the phone."),
    key<skip_key<PhoneSpec>, Text>("source", "Where the numbers come from."),
    key<skip_key<PhoneSpec>, Anything>("cpu", "The CPU, as in a scenario."),
    key<skip_key<PhoneSpec>, Anything>("devices", "The devices, as in a scenario."),
};

PhoneSpec& phone_itself(PhoneSpec& phone) { return phone; }

constexpr auto kPhoneFileKeys = join_keys(kPhoneFileOwnKeys, kWholePhoneKeys<PhoneSpec, phone_itself>);

SharedNode parse_phone_file(const Node& reference) {
  const std::string name = Name::read(reference);
  if (const ProfileText* builtin = find_builtin_phone(name))
    return parse_document(builtin->text, {fmt::format("phone {}", builtin->name)});
  const std::filesystem::path file = Path::read(reference);
  std::error_code ignored;
  if (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(file, ignored)) {
    reference.fail("there is no built-in phone called " + in_quotes(name),
                   suggest(name, builtin_phone_names()) + " A phone may also be a .yaml file.");
  }
  const MappedFile mapped(file, "phone", kMaxDocumentBytes, reference.where());
  SharedNode phone = parse_document(mapped.text(), {printable(file.string()), file.parent_path()});
  if (phone->is_null())
    reference.fail(fmt::format("the phone {} is empty", in_quotes(name)), "Check that it was saved.");
  require_mapping(*phone);
  return phone;
}

std::vector<const Node*> device_entries_of(const Node& document) {
  const Node* devices = document.find("devices");
  return devices != nullptr ? devices->as_list() : std::vector<const Node*>();
}

bool has_same_name(const Node& entry, const Node& other) {
  const Node* name = entry.find("name");
  const Node* other_name = other.find("name");
  return name != nullptr && other_name != nullptr && equal_ignoring_case(name->text, other_name->text);
}

// Returns `{name: NAME}` for one of a phone's devices.
SharedNode name_only(const Node& entry) {
  const Node* name = entry.find("name");
  if (name == nullptr) entry.fail("a phone's device needs a name", "Add 'name', as in {name: npu}.");
  Node copy = entry;
  std::erase_if(copy.entries, [&](const Entry& key) { return key.value.get() != name; });
  return std::make_shared<const Node>(std::move(copy));
}

}  // namespace

void ThermalSection::read_into(const Node& node, Thermal& thermal) {
  Section<kThermalKeys>::read_into(node, thermal);
}
void ThermalSection::amend(const Node& node, Thermal& thermal) {
  Section<kThermalKeys>::amend(node, thermal);
}
ValueSchema ThermalSection::schema() { return Section<kThermalKeys>::schema(); }

std::vector<SharedNode> phone_files_of(const Node& document) {
  std::vector<SharedNode> files;
  for (const Node* reference = document.find("phone"); reference != nullptr && !reference->is_null();
       reference = files.front()->find("phone")) {
    if (files.size() == kDeepestPhone) {
      reference->fail(fmt::format("phones build on one another more than {} deep", kDeepestPhone),
                      "Check that no phone refers to itself.");
    }
    files.insert(files.begin(), parse_phone_file(*reference));
  }
  return files;
}

SharedNode with_phone_devices_listed(const SharedNode& document, std::span<const SharedNode> phone_files) {
  if (phone_files.empty()) return document;
  Node top = *document;
  auto devices = std::ranges::find_if(
      top.entries, [](const Entry& entry) { return equal_ignoring_case(entry.key->text, "devices"); });
  if (devices == top.entries.end()) {
    const auto key = std::make_shared<const Node>(
        Node{.kind = Node::Kind::kScalar, .source = top.source, .text = "devices"});
    devices = top.entries.insert(devices, {key, std::make_shared<const Node>(Node{.source = top.source})});
  }
  const SharedNode& written = devices->value;
  std::vector<SharedNode> own = written->items;
  if (!written->is_list() && !written->is_null()) own.push_back(written);

  Node list{.kind = Node::Kind::kList, .line = written->line, .source = written->source, .key = devices->key};
  for (const SharedNode& file : phone_files) {
    NameIndex names("device", "'devices'");
    for (const Node* entry : device_entries_of(*file)) {
      SharedNode listed = name_only(*entry);
      names.add(Name::read(*entry->find("name")), *entry);
      const auto is_same = [&](const SharedNode& other) { return has_same_name(*entry, *other); };
      if (std::ranges::any_of(list.items, is_same)) continue;
      if (const auto changes = std::ranges::find_if(own, is_same); changes != own.end()) {
        listed = *changes;
        own.erase(changes);
      }
      list.items.push_back(std::move(listed));
    }
  }
  list.items.insert(list.items.end(), own.begin(), own.end());
  devices->value = std::make_shared<const Node>(std::move(list));
  return std::make_shared<const Node>(std::move(top));
}

std::vector<const Node*> layers_of_device(std::span<const SharedNode> phone_files, const Node& entry) {
  std::vector<const Node*> layers;
  for (const SharedNode& file : phone_files) {
    for (const Node* candidate : device_entries_of(*file)) {
      if (has_same_name(*candidate, entry)) layers.push_back(candidate);
    }
  }
  layers.push_back(&entry);
  return layers;
}

void record_phone_figures(const Node& document, PhoneSpec& phone) {
  static constexpr std::string_view kNumbers[] = {"base_power", "battery", "thermal", "memory_bandwidth"};
  BasisSection::record(document, kNumbers, phone.figures);
}

PhoneSpec read_phone(const Node& reference, std::span<const SharedNode> phone_files) {
  const ProfileText* builtin = find_builtin_phone(reference.text);
  PhoneSpec phone{.name = builtin != nullptr ? std::string(builtin->name)
                                             : std::filesystem::path(reference.text).stem().string()};
  for (const SharedNode& file : phone_files) {
    Section<kPhoneFileKeys>::read_into(*file, phone);
    record_phone_figures(*file, phone);
  }
  return phone;
}

}  // namespace nnemu::reader
