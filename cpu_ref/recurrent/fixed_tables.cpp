#include "cpu_ref/recurrent/fixed_tables.h"

#include <array>

#include "cpu_ref/math/fixed_point.h"

namespace nnemu::cpu::recurrent {
namespace {

template <std::int16_t (*kFunction)(std::int16_t)>
const FixedTable& table_of() {
  static const FixedTable kTable(kFunction);
  return kTable;
}

}  // namespace

FixedTable::FixedTable(std::int16_t (*function)(std::int16_t)) : results_(std::size_t{1} << 16) {
  for (std::size_t bits = 0; bits < results_.size(); ++bits)
    results_[bits] = function(static_cast<std::int16_t>(bits));
}

const FixedTable& FixedTable::logistic() { return table_of<fixed_logistic<kGateBits>>(); }

const FixedTable& FixedTable::tanh(int integer_bits) {
  constexpr std::array kTables = {table_of<fixed_tanh<0>>, table_of<fixed_tanh<1>>, table_of<fixed_tanh<2>>,
                                  table_of<fixed_tanh<3>>, table_of<fixed_tanh<4>>, table_of<fixed_tanh<5>>,
                                  table_of<fixed_tanh<6>>};
  return kTables.at(integer_bits)();
}

}  // namespace nnemu::cpu::recurrent
