#pragma once

#include <string>
#include <vector>

namespace stepwatch {

/// The host names without wildcards in the file `config` in `folder` (such as `~/.ssh`), and in the files it includes.
std::vector<std::string> hostsInSshConfig(const std::string& folder);

} // namespace stepwatch
