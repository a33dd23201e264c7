#include "tools/nnemu/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "emulator/base/output_file.h"
#include "emulator/base/temporary_folder.h"

namespace nnemu::cli {
namespace {

int descriptor_of(Channel channel) { return channel == Channel::kOutput ? STDOUT_FILENO : STDERR_FILENO; }

void end_by_signal(int signal) {
  discard_unfinished_outputs();
  discard_temporary_folders();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Ignores a signal. Unlike SIG_IGN, a handler is not inherited by the programs that nnemu starts.
void ignore_signal(int) {}

}  // namespace

bool is_terminal(Channel channel) {
  const char* kind = std::getenv("TERM");
  return ::isatty(descriptor_of(channel)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

TextStyle style_for(Channel channel) {
  TextStyle style;
  if (!is_terminal(channel)) return style;
  const char* no_color = std::getenv("NO_COLOR");
  style.color = no_color == nullptr || *no_color == '\0';
  winsize window = {};
  if (::ioctl(descriptor_of(channel), TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    style.width = std::min<std::size_t>(window.ws_col, 140);
  }
  return style;
}

void print(std::string_view text, Channel channel) {
  if (channel == Channel::kError) {
    std::fwrite(text.data(), 1, text.size(), stderr);
    return;
  }
  OutputFile output("-");
  output.stream() << text;
  output.commit();
}

void end_cleanly_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that was ignored, as under nohup, stays ignored.
    if (std::signal(signal, end_by_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // Exceeding the file size limit then makes the write fail, as a full disk does.
  std::signal(SIGXFSZ, ignore_signal);
}

}  // namespace nnemu::cli
