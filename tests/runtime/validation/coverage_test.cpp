#include <gtest/gtest.h>

#include <set>

#include "runtime/operations/analysis.h"
#include "runtime/operations/matching.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

TEST(Definitions, CoverEveryOperationCodeOnce) {
  const ops::Definitions& all = ops::all_definitions();
  ASSERT_GT(all.size(), position(OperationCode::kReverse));
  for (std::size_t code = 0; code < all.size(); ++code) {
    EXPECT_EQ(position(all[code].code), code);
    EXPECT_EQ(all[code].infer == nullptr, is_control_flow(all[code].code)) << all[code].name;
  }
}

TEST(Samples, CoverEveryOperationInEveryMainType) {
  std::set<std::pair<OperationCode, OperandCode>> covered;
  covered.emplace(OperationCode::kDiv, ops::kQS);  // As on Android, this can be built but not run.
  for (const Sample& sample : all_samples()) {
    const SharedModel model = *sample.model();
    const ops::DeclaredOperation operation(*model, model->operations.front());
    const ops::Signature& signature =
        ops::closest_signature(*ops::find_definition(sample.code), operation.view());
    covered.emplace(sample.code, ops::find_main_type(signature, operation.view())->code);
  }
  for (const ops::Definition& definition : ops::all_definitions()) {
    for (const ops::Signature& signature : definition.signatures) {
      for (const ops::MainType& type : signature.types) {
        EXPECT_TRUE(covered.contains({definition.code, type.code}))
            << definition.name << " in " << name_of(type.code);
      }
    }
  }
}

}  // namespace
}  // namespace nnemu::test
