#pragma once

// The GoogleMock kit, for testing NNAPI code against drivers that fail. docs/testing.md is its manual.
//
//   TEST_F(NnapiTest, SurvivesACrash) {
//     EXPECT_CALL(device("npu").model, execute).WillOnce(crash(500ms));
//     run_my_code();
//     EXPECT_THAT(last_execution(), AllOf(fell_back(), matches_reference()));
//   }

#include "mock_devices/client/handles.h"
#include "mock_devices/client/models.h"
#include "mock_devices/fixture/phone.h"
#include "mock_devices/matchers/matchers.h"
#include "mock_devices/mocks/actions.h"
#include "mock_devices/mocks/mocks.h"

// A test should use only this namespace, because `nnemu` itself has names that clash with those in NNAPI's
// header.
namespace nnemu::mock {

using namespace std::chrono_literals;

using nnemu::Answer;
using nnemu::Call;
using nnemu::Corrupt;
using nnemu::DeviceProperties;
using nnemu::DeviceSpec;
using nnemu::DriverStatus;
using nnemu::ExecutionResult;
using nnemu::Graph;
using nnemu::Malformed;
using nnemu::SharedModel;

}  // namespace nnemu::mock
