#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/notebooks/cell_trainings.h"

#include <array>

namespace stepwatch {
namespace {

bool isNotebookName(std::string_view name)
{
    return name.ends_with(".ipynb");
}

std::unique_ptr<Source> openNotebook(Candidate& file)
{
    if (!isNotebookName(file.name()) || file.isNested())
        return nullptr;
    Result<FileBytes> whole = readWholeFile(file.storage(), file.path(), limits::documentBytes);
    if (!whole) {
        file.refuse(whole.error().message);
        return nullptr;
    }
    const std::string text = decodeText(std::move(whole->bytes));
    const Result<std::vector<SavedCell>> cells = savedCellsOf(text);
    if (!cells) {
        if (file.chosen() || contains(text, "\"output_type\""))
            file.refuse(cells.error().message);
        return nullptr;
    }
    CellReading reading{file.patterns(), file.choice()};
    std::string unread;
    const auto showsTraining = [&](const SavedCell& cell) {
        // The start of a long output usually tells, and all of it is read later.
        constexpr std::size_t startBytes = 32 * limits::kibibyte;
        if (cell.text.size() > 2 * startBytes &&
            trainingsIn(std::array{SavedCell{cell.number, cell.text.substr(0, startBytes)}}, reading).hasMetrics())
            return true;
        const Contents found = trainingsIn({&cell, 1}, reading);
        unread = unread.empty() ? found.passedOver : unread;
        return found.hasMetrics();
    };
    if (std::ranges::none_of(*cells, showsTraining)) {
        reading.takesAnyCurve = true;
        if (!file.chosen() || std::ranges::none_of(*cells, showsTraining)) {
            file.refuse(!unread.empty() || !file.chosen() ? unread
                        : cells->empty() ? "no metrics found: the notebook was saved without its output"
                                         : "no metrics found: no cell's saved output shows a training");
            return nullptr;
        }
    }
    return followDocument(file.path(), limits::documentBytes, [reading](const std::string& saved, Contents& contents) {
        return savedCellsOf(saved).map(
            [&](const std::vector<SavedCell>& all) { contents = trainingsIn(all, reading); });
    });
}

} // namespace

Format notebookFormat()
{
    return {.name = "notebook",
            .role = FormatRole::Archive,
            .authority = Authority::Console,
            .open = openNotebook,
            .ownsName = isNotebookName};
}

} // namespace stepwatch
