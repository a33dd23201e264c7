#pragma once

#include <cstdint>
#include <optional>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu {

// Returns the power that the phone draws while no device works.
Power idle_power_of(const Scenario& scenario);

// Returns how long a constant power takes to warm the phone from one temperature to another. Returns nothing
// if it never gets that warm.
std::optional<Duration> time_to_warm(const Thermal& thermal, Power power, double from, double to);

// The one temperature that all devices share. It is a first-order model, which is solved exactly between
// changes of power, so it schedules nothing on the loop.
class PhoneTemperature {
 public:
  // The scenario must have `thermal`. Both arguments must outlive this object.
  PhoneTemperature(const Scenario& scenario, const EventStream& events);

  // Changes the phone's total power from `now` on.
  void add_power(Time now, double watts) {
    advance(now);
    watts_ += watts;
  }
  // Returns the highest level of throttling that applies now, or null if there is none.
  const Thermal::Throttle* throttle(Time now);
  // Sends TemperatureSampled for the present moment.
  void sample(Time now);

 private:
  void advance(Time now);
  void integrate(Time until);
  std::uint32_t level() const;
  void send_sample() const { events_.send(TemperatureSampled{since_, celsius_, peak_, level()}); }

  const Thermal& spec_;
  const EventStream& events_;
  double watts_;
  Time since_;  // The temperature is known up to this time.
  double celsius_;
  double peak_;
  std::uint32_t highest_level_ = 0;
  Time next_sample_;
};

}  // namespace nnemu
