// A driver whose start-up queries fail, or break a rule, is not listed.

#include "tests/mock_devices/driver_failures/sites.h"

namespace nnemu::mock {
namespace {

struct StartUp {
  std::string name;
  std::function<void(Answer<DeviceProperties>&)> edit;
  DriverStatus reported = DriverStatus::kGeneralFailure;
};

void PrintTo(const StartUp& start_up, std::ostream* out) { *out << start_up.name; }

std::vector<StartUp> start_ups() {
  using enum DriverStatus;
  using Said = Answer<DeviceProperties>&;
  std::vector<StartUp> all = {
      {"Transport", [](Said said) { said.status = kTransportFailure; }},
      {"StatusOutsideEnum", [](Said said) { said.status = static_cast<DriverStatus>(99); }},
      {"EmptyName", [](Said said) { said.value.name = ""; }, kInvalidArgument},
      {"TypeOutsideEnum", [](Said said) { said.value.type = static_cast<DeviceType>(9); }},
      {"ExtensionWithoutDot", [](Said said) { said.value.extensions = {{"acme"}}; }},
      {"ExtensionInCapitals", [](Said said) { said.value.extensions = {{"com.Acme"}}; }},
      {"ExtensionRepeated", [](Said said) { said.value.extensions = {{"com.acme"}, {"com.acme"}}; }},
      {"ExtensionTypeRepeated",
       [](Said said) { said.value.extensions = {{"com.acme", {{1, true, 4}, {1, true, 4}}}}; }},
      {"ExtensionTypeOfNoSize", [](Said said) { said.value.extensions = {{"com.acme", {{1, true, 0}}}}; }},
      {"SoundExtension", [](Said said) { said.value.extensions = {{"com.acme_2", {{1, true, 4}}}}; }, kNone},
      {"TimeOfZero", [](Said said) { said.value.performance.by_type[1].second.time = 0; }},
      {"NegativePower", [](Said said) { said.value.performance.by_type[1].second.power = -1; }},
      {"RelaxedTimeOfZero", [](Said said) { said.value.performance.relaxed.time = 0; }},
      {"IfTimeOfZero", [](Said said) { said.value.performance.if_operation.time = 0; }},
      {"WhileTimeOfZero", [](Said said) { said.value.performance.while_operation.time = 0; }},
      {"InvalidOperandType",
       [](Said said) { said.value.performance.by_type = {{static_cast<OperandCode>(77), {1, 1}}}; }},
      {"TypesOutOfOrder", [](Said said) { std::ranges::reverse(said.value.performance.by_type); }},
      {"TypeRepeated", [](Said said) { said.value.performance.by_type[1].first = OperandCode::kFloat32; }},
      {"TooManyModelFiles", [](Said said) { said.value.cache_files.model = 33; }},
      {"TooManyDataFiles", [](Said said) { said.value.cache_files.data = 33; }},
      {"MostCacheFiles", [](Said said) { said.value.cache_files = {32, 32}; }, kNone},
      {"Level2IsAskedOnlyForPerformance",
       [](Said said) {
         said.value.feature_level = FeatureLevel::k2;
         said.value.type = static_cast<DeviceType>(9);
         said.value.extensions = {{"acme"}};
         said.value.cache_files.model = 33;
       },
       kNone},
  };
  for (const auto& entry : names_of(DriverStatus())) {
    if (entry.value == kTransportFailure) continue;
    all.push_back({std::string(entry.name), [entry](Said said) { said.status = entry.value; }, entry.value});
  }
  return all;
}

class Connecting : public NnapiTest, public testing::WithParamInterface<StartUp> {};

TEST_P(Connecting, HappensOnceAndListsOnlyAWorkingDriver) {
  EXPECT_CALL(device("npu"), connect).WillOnce(tamper<DeviceProperties>(GetParam().edit));
  const bool listed = GetParam().reported == DriverStatus::kNone;

  std::uint32_t count = 0;
  EXPECT_EQ(ANeuralNetworks_getDeviceCount(&count), kOk);
  EXPECT_EQ(count, listed ? 2 : 1);
  EXPECT_EQ(find_device("npu") != nullptr, listed);
  EXPECT_THAT(calls().front(), is_call("npu", Call::kConnect, GetParam().reported));
  EXPECT_NE(compile(rectifier()), nullptr);
  EXPECT_THAT(last_compilation(), ran_on(listed ? "npu" : kCpu));
}

INSTANTIATE_TEST_SUITE_P(, Connecting, testing::ValuesIn(start_ups()), testing::PrintToStringParamName());

}  // namespace
}  // namespace nnemu::mock
