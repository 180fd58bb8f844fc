#include "stepwatch/export/layouts.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/format.h"

#include <array>

namespace stepwatch {

std::span<const Layout> allLayouts()
{
    using enum Layout::Files;
    static const std::array<Layout, 8> layouts{{
        {"series", "one JSON file: steps, values and times of each metric", "json", "", One, writeSeriesLayout, true},
        {"csv", "a table, a row for each step", "csv", "", One, writeCsvLayout, true},
        {"jsonl", "JSON Lines, a line for each step", "jsonl", "", One, writeJsonLinesLayout, true},
        {"tsv", "a table with tabs between its cells", "tsv", "", One, writeTsvLayout, true},
        {"media", "a folder of images, histograms, texts, tables and sounds, with an index", "", "", OnePerItem,
         writeMediaLayout, true},
        {"steps", "a folder of OLMo-core step files", "json", "", ManyPerRun, writeStepsLayout},
        {"final", "OLMo-core's metrics.json", "json", "The final layout keeps only each metric's last value.",
         OnePerRun, writeFinalLayout},
        {"disco", "disco's JSON file: a list of values for each metric", "json",
         "The disco layout keeps the values but drops their steps.", OnePerRun, writeDiscoLayout},
    }};
    return layouts;
}

const Layout* findLayout(std::string_view name)
{
    const auto found = std::ranges::find(allLayouts(), name, &Layout::name);
    return found == allLayouts().end() ? nullptr : &*found;
}

bool namesGzipFile(std::string_view path)
{
    return extensionOf(path) == "gz";
}

std::string contentExtensionOf(std::string_view path)
{
    const std::string extension = extensionOf(namesGzipFile(path) ? path.substr(0, path.rfind('.')) : path);
    return extension == "ndjson" ? "jsonl" : extension;
}

const Layout& layoutForFile(std::string_view path)
{
    const auto found = std::ranges::find(allLayouts(), contentExtensionOf(path), &Layout::extension);
    return found == allLayouts().end() || found->holdsMedia() ? allLayouts().front() : *found;
}

Result<void> checkOutputName(const std::string& path, bool isFolder)
{
    const std::string extension = contentExtensionOf(path);
    if (isFolder && (namesGzipFile(path) || isOneOf(extension, {"zip", "tar", "tgz", "zst", "xz", "bz2", "7z"})))
        return failure(path + ": this export is a folder, and cannot be an archive; name it without the extension");
    // What follows the dot in `lr0.001` or `llama3.1-8b` is no extension.
    const bool namesFormat =
        extension == "7z" || (!extension.empty() && isLetter(extension.front()) &&
                              std::ranges::all_of(extension, [](char c) { return isLetter(c) || isDigit(c); }));
    if (isFolder || !namesFormat || layoutForFile(path).extension == extension ||
        isOneOf(extension, {"txt", "out", "log", "dat", "tmp", "part"}))
        return {};
    return failure(path + ": cannot write ." + extension +
                   " files; name it .json, .jsonl, .csv or .tsv, and add .gz to compress it");
}

std::string describeLeftOut(const Selection& selection, const Layout& layout)
{
    std::size_t count = 0;
    for (const SelectedRun& selected : selection.runs)
        count += layout.holdsMedia() ? selection.itemsLeftOut(selected) : selection.pointsLeftOut(selected);
    if (count == 0)
        return {};
    return groupedNumber(static_cast<Step>(count)) + (layout.holdsMedia() ? " item" : " point") +
           (count == 1 ? " that a resume rolled back is left out" : "s that a resume rolled back are left out");
}

std::string describeLostGaps(const Selection& selection, const Layout& layout)
{
    if (isOneOf(layout.name, {"series", "final", "media"}))
        return {};
    for (const SelectedRun& selected : selection.runs) {
        for (const MetricPtr& metric : selected.metrics) {
            if (!metric->gaps.empty() && !metric->isSystem() &&
                splitAtGaps(selection.filter.range(metric->points), metric->gaps).size() > 1)
                return "'" + excerpt(metric->name) + "' has steps that were not recorded. The " +
                       std::string(layout.name) +
                       " layout cannot mark such gaps, so a chart of it draws across them; the series layout can.";
        }
    }
    return {};
}

std::string describeMisleadingName(const std::string& path, const Layout& layout)
{
    const std::string extension = contentExtensionOf(path);
    if (extension == layout.extension || layoutForFile(path).extension != extension)
        return {};
    return path + " is named like a ." + extension + " file, but gets the " + std::string(layout.name) + " layout";
}

std::string SafeFileNames::next(std::string_view wanted)
{
    std::string name = printable(wanted);
    std::size_t length = std::min<std::size_t>(name.size(), 200);
    while (length < name.size() && length > 0 && isUtf8Continuation(name[length]))
        --length;
    name.resize(length);
    std::ranges::replace_if(
        name,
        [](char c) {
            return contains("/\\:*?\"<>|", {&c, 1});
        },
        '_');
    // A folder named like a checkpoint would not be searched when the export is opened.
    if (name.empty() || contains(".-=+@~ ", name.substr(0, 1)) || checkpointStep(name))
        name.insert(0, "_");
    std::string numbered = name;
    for (int copy = 2; !m_taken.insert(lowerCase(numbered)).second; ++copy)
        numbered = name + "-" + std::to_string(copy);
    return numbered;
}

std::vector<std::string> safeFileNames(const Selection& selection)
{
    SafeFileNames safe;
    return transformed(selection.runs, [&](const SelectedRun& selected) { return safe.next(selected.run->name); });
}

} // namespace stepwatch
