#pragma once

#include "stepwatch/formats/parsed_run.h"

namespace stepwatch {

/// Reads the HTML table that Transformers, Unsloth and fastai show while they train: a row for each step or epoch.
/// Any other HTML gives empty contents.
Contents readProgressTable(const std::string& html, const ReadingChoice& choice);

} // namespace stepwatch
