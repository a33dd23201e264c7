/* Vendor extensions to Android's Neural Networks API. A scenario declares them for a device. */
#pragma once

#include "NeuralNetworks.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

int ANeuralNetworksDevice_getExtensionSupport(const ANeuralNetworksDevice* device, const char* extension,
                                              bool* supported);

/* These two turn a code within an extension into one for addOperand or addOperation. */
int ANeuralNetworksModel_getExtensionOperandType(ANeuralNetworksModel* model, const char* extension,
                                                 uint16_t code, int32_t* type);
int ANeuralNetworksModel_getExtensionOperationType(ANeuralNetworksModel* model, const char* extension,
                                                   uint16_t code, ANeuralNetworksOperationType* type);
int ANeuralNetworksModel_setOperandExtensionData(ANeuralNetworksModel* model, int32_t index, const void* data,
                                                 size_t length);

/* These two copy the data, and need a compilation for exactly one device. */
int ANeuralNetworksCompilation_addExtensionAttribute(ANeuralNetworksCompilation* compilation,
                                                     const char* extension, uint16_t code, const void* data,
                                                     size_t length);
int ANeuralNetworksExecution_addExtensionAttribute(ANeuralNetworksExecution* execution, const char* extension,
                                                   uint16_t code, const void* data, size_t length);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
