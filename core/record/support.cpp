#include "stepwatch/record/support.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace stepwatch {

std::optional<int> countInEnvironment(const char* name)
{
    const char* const text = std::getenv(name);
    const std::int64_t count = (text == nullptr ? std::nullopt : parseInteger(text)).value_or(-1);
    return count < 0 ? std::nullopt
                     : std::optional(static_cast<int>(std::min<std::int64_t>(count, std::numeric_limits<int>::max())));
}

int rankFromEnvironment()
{
    // The innermost launcher first: torchrun under Slurm sets RANK for each process, and Slurm one id for each node.
    for (const char* name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        if (const std::optional<int> rank = countInEnvironment(name))
            return *rank;
    }
    return 0;
}

Result<void> checkFileName(std::string_view option, std::string_view name)
{
    const auto isOdd = [](std::string_view part) { return isOneOf(part, {"", ".", ".."}) || part.size() > 255; };
    if (std::ranges::any_of(split(name, '/'), isOdd) || name.find('\0') != std::string_view::npos)
        return failure(
            Error::inOption(option, fmt::format("'{}' is not a file name inside the folder", excerpt(name))));
    return {};
}

Result<OpenFolder> makeHiddenSubfolder(const std::string& saveFolder, std::string_view subfolder)
{
    return OpenFolder::make(saveFolder, folderOf(subfolder)).and_then([&](const OpenFolder& hidden) {
        return hidden.subfolder(std::string(fileNameOf(subfolder)), OpenFolder::Links::None);
    });
}

Result<void> replaceFileIn(const std::string& folder, const std::string& name, std::string_view bytes)
{
    return OpenFolder::make(folder, folderOf(name)).and_then([&](const OpenFolder& opened) {
        return writeFileAtomically(opened, std::string(fileNameOf(name)), bytes, Durability::Cached);
    });
}

void removeFileIn(const std::string& folder, std::string_view name)
{
    if (const Result<OpenFolder> opened = OpenFolder::make(folder, folderOf(name)))
        ::unlinkat(opened->get(), std::string(fileNameOf(name)).c_str(), 0);
}

void appendMetric(std::string& out, std::string_view name, Number value)
{
    if (!out.ends_with('{'))
        out += ", ";
    appendJsonText(out, name, JsonDialect::Python);
    out += ": ";
    if (const std::int64_t* const integer = value.integer())
        appendInteger(out, *integer);
    else
        appendPythonNumber(out, value.value());
}

void warn(const WarningHandler& handler, const std::string& message)
{
    if (handler)
        handler(message);
    else
        writeFully(STDERR_FILENO, "stepwatch: " + printable(message) + "\n");
}

void reportWriting(const WarningHandler& handler, const Result<void>& outcome, bool& failing)
{
    if (!outcome && !failing)
        warn(handler, outcome.error().message + ". Training goes on, and saving resumes when it can.");
    else if (outcome && failing)
        warn(handler, "saving works again.");
    failing = !outcome;
}

} // namespace stepwatch
