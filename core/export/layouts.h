#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/export/selection.h"

#include <functional>
#include <unordered_set>

namespace stepwatch {

/// The output of a layout. A layout appends to `text` and calls `passOn` often, so that little is held in memory.
class ExportStream {
public:
    virtual ~ExportStream() = default;

    std::string text;

    /// Starts the next file, and ends the previous one. `name` is relative to the output folder. Only layouts that
    /// write several files call this.
    virtual bool beginFile(const std::string& name) = 0;

    /// Counts `points` as written. False means stop: the export has failed or was cancelled.
    bool passOn(std::size_t points = 1)
    {
        m_points += points;
        return text.size() < m_threshold || flush();
    }

protected:
    virtual bool flush() = 0;

    std::size_t m_points = 0;
    std::size_t m_threshold = 256 * std::size_t{1024};
};

struct Layout {
    std::string_view name;
    std::string_view summary;
    std::string_view extension;
    /// Describes what the layout cannot hold; empty if its output reads back as exactly the same points.
    std::string_view loss;
    enum class Files { One, OnePerRun, ManyPerRun, OnePerItem } files;

    /// Returns false if the stream said to stop.
    bool (*write)(const Selection& selection, ExportStream& out);

    bool holdsAbandoned = false; ///< Whether the layout can hold several values for one step.

    bool holdsMedia() const { return files == Files::OnePerItem; }

    bool holdsConfigColumns() const { return isOneOf(name, {"csv", "jsonl", "tsv"}); }

    bool fillsFolder(std::size_t runs) const
    {
        return holdsMedia() || files == Files::ManyPerRun || (files == Files::OnePerRun && runs > 1);
    }
};

/// All export layouts, the most used first. The first is the default.
std::span<const Layout> allLayouts();
const Layout* findLayout(std::string_view name);

/// Whether `path` ends in `.gz`, so that what is written there is compressed.
bool namesGzipFile(std::string_view path);
/// The extension of `path`, or the one before its `.gz`. `ndjson` counts as `jsonl`.
std::string contentExtensionOf(std::string_view path);

/// The first layout whose files have that extension, or else the default.
const Layout& layoutForFile(std::string_view path);

/// Refuses a name such as `x.xlsx`, which promises a format that no layout writes.
Result<void> checkOutputName(const std::string& path, bool isFolder);

/// A notice such as "50 points that a resume rolled back are left out"; empty if all that passes the filters is
/// written.
std::string describeLeftOut(const Selection& selection, const Layout& layout);

/// Says that the layout cannot mark gaps, or is empty if it can or none lies between the points that are written.
std::string describeLostGaps(const Selection& selection, const Layout& layout);

/// Says that `path` ends like another layout's files, or is empty if it does not.
std::string describeMisleadingName(const std::string& path, const Layout& layout);

bool writeSeriesLayout(const Selection& selection, ExportStream& out);
bool writeStepsLayout(const Selection& selection, ExportStream& out);
bool writeFinalLayout(const Selection& selection, ExportStream& out);
bool writeDiscoLayout(const Selection& selection, ExportStream& out);
bool writeJsonLinesLayout(const Selection& selection, ExportStream& out);
bool writeCsvLayout(const Selection& selection, ExportStream& out);
bool writeTsvLayout(const Selection& selection, ExportStream& out);
bool writeMediaLayout(const Selection& selection, ExportStream& out);

/// Lists the first files that the media layout would write, one per line and without extensions. Reads no media.
std::string mediaLayoutPreview(const Selection& selection, std::size_t length);

/// Makes file names that are distinct, and cannot leave their folder or be hidden in it.
class SafeFileNames {
public:
    std::string next(std::string_view wanted);

private:
    std::unordered_set<std::string> m_taken;
};

/// A safe file name for each run of the selection.
std::vector<std::string> safeFileNames(const Selection& selection);

} // namespace stepwatch
