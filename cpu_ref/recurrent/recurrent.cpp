#include "cpu_ref/adapters.h"
#include "cpu_ref/families.h"
#include "cpu_ref/recurrent/groups.h"

namespace nnemu::cpu {

void add_recurrent(KernelMakers& all) {
  using enum OperationCode;
  for (const OperationCode code : {kRnn, kUnidirectionalSequenceRnn, kBidirectionalSequenceRnn, kLstm,
                                   kUnidirectionalSequenceLstm, kBidirectionalSequenceLstm})
    all[code] = via_float32(recurrent::make_float_layers);
  all[kSvdf] = via_float32(recurrent::make_svdf);
  all[kQuantizedLstm] = recurrent::make_quantized_lstm;
  all[kQuantized16bitLstm] = recurrent::make_lstm16;
}

}  // namespace nnemu::cpu
