#pragma once

#include "stepwatch/formats/parsed_run.h"

namespace stepwatch {

/// Reports a record that cannot be read, and counts it among the skipped lines. `message` gives its place and the
/// cause.
inline void skipRecord(Contents& contents, std::string message, std::string path = {})
{
    contents.tally.add({.skippedLines = {{"the record cannot be read", message, 1}}});
    contents.complain(std::move(message), std::move(path));
}

} // namespace stepwatch
