#pragma once

#include "stepwatch/model/source_reading.h"

#include <map>

namespace stepwatch {

/// A person's choices for many files.
struct ReadingChoices {
    ReadingChoice general = {};
    std::map<std::string, ReadingChoice> byFile = {}; ///< By the source's path. Each replaces `general` for that file.

    const ReadingChoice& of(const std::string& path) const
    {
        const auto own = byFile.find(path);
        return own == byFile.end() ? general : own->second;
    }

    void set(const std::string& path, ReadingChoice choice);

    /// Applies the fields of `choice` that are not empty to every file.
    void impose(const ReadingChoice& choice);

    bool operator==(const ReadingChoices&) const = default;
};

/// All that a person has told the readers. Changing it means reading the files again.
struct ReadingRules {
    std::vector<std::string> patterns = {}; ///< See LinePatterns.
    ReadingChoices choices = {};

    /// Adds what was given on a command line: its patterns, and its general choice, which outranks those here.
    void add(const ReadingRules& given);

    bool operator==(const ReadingRules&) const = default;
};

} // namespace stepwatch
