#include "stepwatch/export/layouts.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/format.h"

#include <array>

namespace stepwatch {

std::span<const Layout> allLayouts()
{
    using enum Layout::Files;
    static const std::array<Layout, 7> layouts{{
        {"series", "one JSON file: steps, values and times of each metric", "json", "", One, writeSeriesLayout},
        {"steps", "a folder of OLMo-core step files", "json", "", ManyPerRun, writeStepsLayout},
        {"final", "OLMo-core's metrics.json", "json", "The final layout keeps only each metric's last value.",
         OnePerRun, writeFinalLayout},
        {"disco", "disco's JSON file: a list of values for each metric", "json",
         "The disco layout keeps the values but drops their steps.", OnePerRun, writeDiscoLayout},
        {"jsonl", "JSON Lines, a line for each step", "jsonl", "", One, writeJsonLinesLayout},
        {"csv", "a table, a row for each step", "csv", "", One, writeCsvLayout},
        {"media", "a folder of images, histograms, texts, tables and sounds, with an index", "", "", OnePerItem,
         writeMediaLayout},
    }};
    return layouts;
}

const Layout* findLayout(std::string_view name)
{
    const auto found = std::ranges::find(allLayouts(), name, &Layout::name);
    return found == allLayouts().end() ? nullptr : &*found;
}

const Layout& layoutForFile(std::string_view path)
{
    const auto found = std::ranges::find(allLayouts(), extensionOf(path), &Layout::extension);
    return found == allLayouts().end() || found->holdsMedia() ? allLayouts().front() : *found;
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
    std::vector<std::string> names;
    names.reserve(selection.runs.size());
    for (const SelectedRun& selected : selection.runs)
        names.push_back(safe.next(selected.run->name));
    return names;
}

} // namespace stepwatch
