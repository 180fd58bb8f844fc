#pragma once

#include "stepwatch/export/layouts.h"
#include "stepwatch/model/reading_rules.h"
#include "stepwatch/query/derived.h"
#include "stepwatch/workspace/aliases.h"

namespace stepwatch {

/// The shell command that makes the same export, with every word quoted as needed. Choices for single files have no
/// option, and are left out.
std::string exportCommandLine(std::span<const std::string> paths, const ReadingRules& reading,
                              std::span<const Alias> aliases, std::span<const Definition> derived,
                              const ExportFilter& filter, const Layout& layout, const std::string& output);

} // namespace stepwatch
