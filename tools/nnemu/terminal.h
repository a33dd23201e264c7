#pragma once

#include <string_view>

#include "emulator/report/text/style.h"

namespace nnemu::cli {

enum class Channel { kOutput, kError };

bool is_terminal(Channel channel);
// Colour and the window's width on a terminal, unless NO_COLOR is set. Elsewhere always the same plain style.
TextStyle style_for(Channel channel);

// Throws InputError if standard output cannot take it.
void print(std::string_view text, Channel channel = Channel::kOutput);

// Ctrl-C, a closed pipe and the like still end the program by their signal, but leave no unfinished file
// behind.
void end_cleanly_on_signals();

}  // namespace nnemu::cli
