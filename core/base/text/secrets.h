#pragma once

#include "stepwatch/base/types.h"

#include <string>
#include <string_view>

/// The one place that decides what is a secret: by the words of its key (`hub_token` and `password`, but not
/// `eos_token` or `max_tokens`), and by the shape of its value.
namespace stepwatch {

constexpr std::string_view redactionMark = "[redacted]";

/// Redacts the secrets in a log line, an error, a command or an address. It recognises `key=value`, `key: value`,
/// `--key value`, a URL's password and query, and the tokens and private keys that services issue. Takes linear time.
std::string redactedText(std::string_view text);

/// Redacts the secrets in a config. Keys are kept, as are values that only point to a secret (`$HF_TOKEN`, a path).
Json redactedJson(Json value);

} // namespace stepwatch
