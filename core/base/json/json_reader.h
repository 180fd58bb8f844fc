#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"

#include <optional>
#include <string>
#include <string_view>

namespace stepwatch {

/// Parses JSON as Python writes it: bare `NaN`, `Infinity` and `-Infinity` are numbers. See asUtf8 for the encoding.
/// An error gives the line, the column and the cause.
Result<Json> parseJson(std::string_view text);

/// The length of the object or list that `text` starts with, judged by brackets alone; nullopt if it never closes.
std::optional<std::size_t> bracketedLength(std::string_view text);

/// The number in `value`, even if it was written as a string.
std::optional<double> numberEvenIfQuoted(const Json& value);

/// These read a member of an object that may be missing or of another type. `member` returns JSON null for a missing
/// one.
const Json& member(const Json& object, std::string_view key);
std::optional<std::int64_t> integerMember(const Json& object, std::string_view key);
std::optional<double> numberMember(const Json& object, std::string_view key);
std::string textMember(const Json& object, std::string_view key);
bool flagMember(const Json& object, std::string_view key, bool fallback);

/// Adds a member in constant time. The caller knows that `key` is new: `operator[]` would search every key.
Json& appendMember(Json& object, std::string key, Json value);

/// Fails if the format version of `document` is newer than `supported`.
Result<void> checkFormatVersion(const Json& document, std::int64_t supported);

} // namespace stepwatch
