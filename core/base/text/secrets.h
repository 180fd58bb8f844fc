#pragma once

#include "stepwatch/base/types.h"

#include <string>
#include <string_view>
#include <vector>

/// The one place that decides what is a secret: by the words of its key (`hub_token` and `password`, but not
/// `eos_token` or `max_tokens`), and by the shape of its value.
namespace stepwatch {

constexpr std::string_view redactionMark = "[redacted]";

/// Redacts the secrets in a log line, an error, a command or an address. It recognises `key=value`, `key: value`,
/// `--key value`, a URL's password and query, and the tokens and private keys that services issue. Takes linear time.
std::string redactedText(std::string_view text);

/// How a language writes a literal text.
enum class Literals {
    Bare,   ///< Quotes are optional, as in a shell script or YAML.
    Quoted, ///< A word without quotes is code, as in Python.
};

/// Redacts the secrets in a source file. Code that only passes a secret on stays, and so does the number of lines.
std::string redactedSource(std::string_view text, Literals literals);

/// Redacts the secrets in a command's words, also where one word is the key of the next.
std::vector<std::string> redactedCommand(const std::vector<std::string>& words);

/// Redacts the secrets in a config. Keys are kept, as are values that only point to a secret (`$HF_TOKEN`, a path).
Json redactedJson(Json value);

} // namespace stepwatch
