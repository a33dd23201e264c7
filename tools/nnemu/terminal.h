#pragma once

#include <string_view>

#include "emulator/report/text/style.h"

namespace nnemu::cli {

enum class Channel { kOutput, kError };

bool is_terminal(Channel channel);
// On a terminal, returns a style with the window's width, and with colour unless NO_COLOR is set. Otherwise
// it returns a fixed plain style.
TextStyle style_for(Channel channel);

// Throws InputError if standard output cannot be written.
void print(std::string_view text, Channel channel = Channel::kOutput);

// Installs handlers so that Ctrl-C, a closed pipe and similar signals remove unfinished files before they end
// the program.
void end_cleanly_on_signals();

}  // namespace nnemu::cli
