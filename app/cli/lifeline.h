#pragma once

namespace stepwatch::cli {

/// For `--end-with-input`, which the Python package puts before a command. From now on the program ends when its
/// standard input does, as when the caller is killed. Then, and on a signal that ends it, it takes its ssh and rclone
/// along: one that is still connecting would not notice by itself.
void endWithInput();

} // namespace stepwatch::cli
