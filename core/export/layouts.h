#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/export/selection.h"

#include <functional>
#include <unordered_set>

namespace stepwatch {

/// Where a layout writes. It appends to `text`, and calls `passOn` often, so that little is ever held in memory.
class ExportStream {
public:
    virtual ~ExportStream() = default;

    std::string text;

    /// Ends the file before, if any. `name` is relative to the output folder. Only layouts of many files call it.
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
    std::string_view loss; ///< What it leaves out; empty if it opens again with exactly the points given.
    enum class Files { One, OnePerRun, ManyPerRun, OnePerItem } files;

    /// Returns false if the stream said to stop.
    bool (*write)(const Selection& selection, ExportStream& out);

    bool holdsAbandoned = false; ///< It can hold several values for one step.

    bool holdsMedia() const { return files == Files::OnePerItem; }

    bool fillsFolder(std::size_t runs) const
    {
        return holdsMedia() || files == Files::ManyPerRun || (files == Files::OnePerRun && runs > 1);
    }
};

/// The first is the default.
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

/// "50 points that a resume rolled back are left out", or empty if none that pass the filters are.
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

/// The files that the media layout would start with, one a line and without their extensions. It reads none.
std::string mediaLayoutPreview(const Selection& selection, std::size_t length);

/// Makes file names that are distinct, and cannot leave their folder or be hidden in it.
class SafeFileNames {
public:
    std::string next(std::string_view wanted);

private:
    std::unordered_set<std::string> m_taken;
};

/// One for each run.
std::vector<std::string> safeFileNames(const Selection& selection);

} // namespace stepwatch
