#pragma once

#include "stepwatch/base/types.h"

#include <string>
#include <string_view>

/// The one place that decides what is a secret: by the words of its key (`hub_token` and `password`, but not
/// `eos_token` or `max_tokens`), and by the shape of its value.
namespace stepwatch {

constexpr std::string_view redactionMark = "[redacted]";

/// For a log line, an error, a command or an address. It knows `key=value`, `key: value`, `--key value`, the password
/// and the query of a URL, and the tokens and private keys that services issue. Takes time linear in the text.
std::string redactedText(std::string_view text);

/// For a config. Keys, and values that only say where a secret is (`$HF_TOKEN`, a path), are kept.
Json redactedJson(Json value);

} // namespace stepwatch
