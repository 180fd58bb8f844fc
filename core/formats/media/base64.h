#pragma once

#include "stepwatch/base/result.h"

#include <string>
#include <string_view>

namespace stepwatch {

std::string toBase64(std::string_view bytes);
Result<std::string> fromBase64(const std::string& text);

} // namespace stepwatch
