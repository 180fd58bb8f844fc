#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"

#include <string>
#include <string_view>

namespace stepwatch {

/// Replaces with spaces what people add when they edit or paste JSON: comments, Markdown fences and trailing commas.
/// All other bytes keep their offsets, so positions in error messages stay correct.
std::string withoutJsonSlips(std::string_view text);

/// `parseJson` for a file that a person may have edited.
Result<Json> parseEditedJson(std::string_view text);

} // namespace stepwatch
