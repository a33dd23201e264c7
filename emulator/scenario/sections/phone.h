#pragma once

#include <span>
#include <vector>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/phone_spec.h"
#include "emulator/scenario/sections/basis.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"

// Reads the key `phone`, and the keys that describe the phone as a whole.
//
// A phone file has some of a scenario's own keys. The scenario is read as the last of several layers, each of
// which changes only what it mentions: the phone that the phone file builds on, if any, then the phone file,
// and then the scenario.
namespace nnemu::reader {

// Returns the phone files that a document builds on, in the order in which they apply. There are none if it
// has no `phone`. Throws InputError.
std::vector<SharedNode> phone_files_of(const Node& document);

// Returns the document with an entry in `devices` for each of its phone's devices, in the phone's order and
// before any others. --set can then reach them, and a device's position is the same here as in the Scenario.
SharedNode with_phone_devices_listed(const SharedNode& document, std::span<const SharedNode> phone_files);

// Returns the entries that describe the same device as `entry` in the phone files, followed by `entry`
// itself.
std::vector<const Node*> layers_of_device(std::span<const SharedNode> phone_files, const Node& entry);

// Reads the whole-phone keys of the phone files that `reference`, the value of `phone`, leads to.
PhoneSpec read_phone(const Node& reference, std::span<const SharedNode> phone_files);
// Records the whole-phone numbers of a phone file or a scenario, with their basis.
void record_phone_figures(const Node& document, PhoneSpec& phone);

// Serves as the target of a key that is read elsewhere.
template <class Draft>
void skip_key(const Node& /*value*/, Draft& /*draft*/) {}

struct ThermalSection {
  static void read_into(const Node& node, Thermal& thermal);
  static void amend(const Node& node, Thermal& thermal);
  static ValueSchema schema();
};

template <class Draft, auto kPhoneOf, auto kField, class Syntax>
void read_phone_field(const Node& node, Draft& draft) {
  read_value<Syntax>(node, kPhoneOf(draft).*kField);
}

// These keys appear both in a phone file and at the top of a scenario. `kPhoneOf` finds a draft's PhoneSpec.
template <class Draft, auto kPhoneOf>
inline constexpr Key<Draft> kWholePhoneKeys[5] = {
    key<read_phone_field<Draft, kPhoneOf, &PhoneSpec::base_power, Wattage>, Wattage>(
        "base_power", "The power draw of everything but the devices, such as the screen."),
    key<read_phone_field<Draft, kPhoneOf, &PhoneSpec::battery, BatteryCapacity>, BatteryCapacity>(
        "battery", "The capacity of the battery."),
    key<read_phone_field<Draft, kPhoneOf, &PhoneSpec::thermal, ThermalSection>, ThermalSection>(
        "thermal", "How the phone's temperature follows its power, and throttles its devices."),
    key<read_phone_field<Draft, kPhoneOf, &PhoneSpec::memory_bandwidth, Bandwidth>, Bandwidth>(
        "memory_bandwidth", "The bandwidth of main memory, which all devices share."),
    key<skip_key<Draft>, BasisSection>("basis", "Marks the phone's numbers as fitted, published or guessed."),
};

}  // namespace nnemu::reader
