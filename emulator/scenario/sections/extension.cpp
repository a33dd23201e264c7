#include "emulator/scenario/sections/extension.h"

#include <set>

#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {
namespace {

using ExtensionCode = Whole<0, 0xffff>;

constexpr Key<Extension::Type> kExtensionTypeKeys[] = {
    key<&Extension::Type::code, ExtensionCode>("code", "The type's number within the extension.").required(),
    key<&Extension::Type::is_tensor, Flag>("is_tensor",
                                           "Whether the type is a tensor (true) or a scalar (false)."),
    key<&Extension::Type::element_bytes, Whole<1, 0xffffffff>>("element_bytes",
                                                               "The size of one element in bytes.")
        .required(),
};

void read_extension_name(const Node& node, ExtensionSpec& spec) {
  spec.extension.name = Name::read(node);
  if (is_valid_extension_name(spec.extension.name)) return;
  node.fail_wanting("an extension's name", "Use a-z, 0-9, '_' and at least one dot, as in com.example.fft.");
}

void read_extension_types(const Node& node, ExtensionSpec& spec) {
  ListOf<Section<kExtensionTypeKeys>>::read_into(node, spec.extension.operand_types);
  std::set<std::uint16_t> codes;
  for (const Extension::Type& type : spec.extension.operand_types) {
    if (!codes.insert(type.code).second)
      node.fail("two operand types have the same code", "Give each type its own code.");
  }
}

constexpr Key<ExtensionSpec> kExtensionKeys[] = {
    key<read_extension_name, Name>("name", "A reversed domain name, such as com.example.fft.").required(),
    key<read_extension_types, EntriesOf<Section<kExtensionTypeKeys>>>(
        "operand_types", "The operand types that the extension adds."),
    key<&ExtensionSpec::operations, MappingOf<ExtensionCode, VaryingInterval>>(
        "operations", "The execution time of each of the extension's operations, by code."),
};

}  // namespace

std::vector<ExtensionSpec> ExtensionsSection::read(const Node& node) {
  std::vector<ExtensionSpec> specs;
  NameIndex names("vendor extension", "'extensions'");
  for (const Node* item : node.as_list()) {
    Section<kExtensionKeys>::read_into(*item, specs.emplace_back());
    names.add(specs.back().extension.name, *item);
  }
  return specs;
}

Form ExtensionsSection::form() { return EntriesOf<Section<kExtensionKeys>>::form(); }

}  // namespace nnemu::reader
