#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

class Extensions : public ::testing::Test {
 protected:
  Extensions() { registry.declare({"com.example.dsp", {{0, true, 2}, {1, false, 8}}}); }

  OperandCode type_code(std::uint16_t code, std::string_view name = "com.example.dsp") {
    return static_cast<OperandCode>(*registry.code_for(name, code));
  }
  OperationCode operation_code(std::string_view name) {
    return static_cast<OperationCode>(*registry.code_for(name, 0));
  }

  Result<SharedModel> model_using(OperationCode code) {
    Graph graph(&registry);
    return graph.finish({graph.add(code, {graph.input({kF32, {1}})})});
  }

  ExtensionRegistry registry;
};

TEST_F(Extensions, PrefixesFollowTheOrderOfFirstLookUp) {
  EXPECT_EQ(*registry.code_for("org.unheard_of", 7), 0x10007);
  EXPECT_EQ(*registry.code_for("com.example.dsp", 1), 0x20001);
  EXPECT_EQ(*registry.code_for("org.unheard_of", 0), 0x10000);
  EXPECT_EQ(registry.find(1), nullptr);
  EXPECT_EQ(registry.find(2)->name, "com.example.dsp");
  EXPECT_EQ(registry.name_for(3), nullptr);
}

TEST_F(Extensions, PrefixesRunOut) {
  for (int name = 0; name < 65535; ++name) ASSERT_TRUE(registry.code_for(std::to_string(name), 0).ok());
  EXPECT_TRUE(rejected(registry.code_for("one.more", 0), "no prefix left"));
}

TEST_F(Extensions, DriversThatDisagreeMakeANameUnknown) {
  const std::uint16_t prefix = extension_prefix(type_code(0));
  registry.declare({"com.example.dsp", {{1, false, 8}, {0, true, 2}}});
  EXPECT_NE(registry.find(prefix), nullptr);
  registry.declare({"com.example.dsp", {}});
  registry.declare({"com.example.dsp", {}});
  EXPECT_EQ(registry.find(prefix), nullptr);
}

TEST_F(Extensions, TypesAreAsTheDriverDeclares) {
  ModelBuilder builder = builder_with(2, &registry);
  EXPECT_TRUE(rejected(builder.add_operand({type_code(2)}), "no operand type 2"));
  EXPECT_TRUE(rejected(builder.add_operand({type_code(0, "org.unheard_of")}), "no extension"));
  EXPECT_TRUE(rejected(builder.add_operand({type_code(1), {3}}), "scalar"));
  EXPECT_TRUE(rejected(builder.add_operand({type_code(0), {3}, 1}), "both must be 0"));

  const OperandIndex tensor = *builder.add_operand({type_code(0), {3}});
  const std::vector<std::byte> bytes(6);
  EXPECT_TRUE(rejected(builder.set_value(tensor, bytes.data(), 3), "must have 6"));
  EXPECT_TRUE(accepted(builder.set_value(tensor, bytes.data(), 6)));
  EXPECT_TRUE(rejected(builder.set_extension_data(OperandIndex{0}, bytes), "only an extension type"));
  EXPECT_TRUE(accepted(builder.set_extension_data(tensor, bytes)));

  const SharedModel model = *finish_simply(builder, {tensor});
  EXPECT_EQ(model->operands[tensor].type.extension->data, bytes);
  EXPECT_EQ(first_operation(model).level, FeatureLevel::k3);
}

TEST_F(Extensions, UnknownOperationPassesUntilFinish) {
  ModelBuilder builder = builder_with(3, &registry);
  EXPECT_TRUE(
      accepted(builder.add_operation(operation_code("org.unheard_of"), operands({0}), operands({2}))));
  EXPECT_TRUE(rejected(finish_simply(builder), "no driver declares extension 'org.unheard_of'"));
}

TEST_F(Extensions, NamesMustBeWellFormed) {
  for (const char* name : {"nodot", "com.Example"}) {
    registry.declare({name});
    EXPECT_TRUE(rejected(model_using(operation_code(name)), "must hold a dot"));
  }
}

TEST_F(Extensions, ModelListsThoseUsedInItOrBelow) {
  ASSERT_TRUE(accepted(registry.code_for("org.unused", 0)));
  const SharedModel branch = *model_using(operation_code("com.example.dsp"));
  Graph graph(&registry);
  const SharedModel model =
      *graph.finish({graph.add(OperationCode::kIf, {true, branch, branch, graph.input({kF32, {1}})})});
  ASSERT_EQ(model->extensions.size(), 1);
  EXPECT_EQ(model->extensions[0].name, "com.example.dsp");
  EXPECT_EQ(model->extensions[0].prefix, 2);
}

}  // namespace
}  // namespace nnemu::test
