#pragma once

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

/// The names and format versions of the files that a recorder keeps in a save folder.
namespace stepwatch::folder_layout {

constexpr std::string_view hiddenFolder = ".stepwatch";
constexpr std::string_view policyFile = ".stepwatch/policy.json";
constexpr std::string_view statusFile = ".stepwatch/status.json";
constexpr std::string_view lockFile = ".stepwatch/recorder.lock";
constexpr std::string_view commandsFolder = ".stepwatch/commands";
constexpr std::string_view ranksFolder = ".stepwatch/ranks";
constexpr std::string_view outputFolder = ".stepwatch/output";
constexpr std::string_view savedFilesList = ".stepwatch/saved-files";
/// Relative to `hiddenFolder`, as are the paths of media files in the journal.
constexpr std::string_view mediaFolder = "media";

constexpr std::int64_t journalVersion = 1;
/// A policy with no `metrics_to_exclude` is still written as version 1, so that older recorders obey it.
constexpr std::int64_t policyVersion = 2;
constexpr std::int64_t statusVersion = 1;
constexpr std::int64_t commandVersion = 1;
constexpr std::int64_t savedFilesVersion = 1;
constexpr std::int64_t rankClaimVersion = 1;

inline std::string journalFile(std::int64_t launch)
{
    return ".stepwatch/launch-" + std::to_string(launch) + ".jsonl";
}

inline std::optional<std::int64_t> launchOf(std::string_view fileName)
{
    if (!skipPrefix(fileName, "launch-") || !fileName.ends_with(".jsonl"))
        return std::nullopt;
    return parseInteger(fileName.substr(0, fileName.size() - 6));
}

/// The journal of a guest: a process that adds to a run beside the recorder that has the folder.
inline std::string guestJournalFile(std::int64_t number)
{
    return ".stepwatch/guest-" + std::to_string(number) + ".jsonl";
}

inline std::optional<std::int64_t> guestOf(std::string_view fileName)
{
    if (!skipPrefix(fileName, "guest-") || !fileName.ends_with(".jsonl"))
        return std::nullopt;
    return parseInteger(fileName.substr(0, fileName.size() - 6));
}

/// The number in a file name `<number>-<letters and digits>.json`: a command's sequence number, or a claim's rank.
/// Returns nullopt for other names.
inline std::optional<std::int64_t> leadingNumberOf(std::string_view fileName)
{
    const std::size_t dash = fileName.find('-');
    if (dash == std::string_view::npos || !fileName.ends_with(".json") || fileName.size() > 64)
        return std::nullopt;
    return parseInteger(fileName.substr(0, dash));
}

} // namespace stepwatch::folder_layout
