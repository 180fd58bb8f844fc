#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/tables/json_rows.h"
#include "stepwatch/formats/tables/json_slips.h"
#include "stepwatch/formats/tables/row_collector.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Rows in a JSON list, or indented objects one after another. Read one by one, so no tree of the whole is built.
Result<void> readJsonRows(const std::string& text, RowCollector& rows, Contents& contents)
{
    std::string_view rest = trimmed(text);
    const bool isList = skipPrefix(rest, "[");
    for (std::size_t row = 1; !rows.betterOptions(); ++row) {
        rest.remove_prefix(std::min(rest.find_first_not_of(", \t\r\n"), rest.size()));
        if (rest == (isList ? "]" : ""))
            return text.empty() ? failure("the file is empty") : Result<void>();
        if (skipPrefix(rest, "null"))
            continue;
        const auto length = rest.starts_with('{') ? bracketedLength(rest) : std::nullopt;
        if (!length)
            return failure(
                fmt::format("row {}: {}", row,
                            rest.empty() || rest.starts_with('{') ? "the JSON is cut short" : "not a JSON object"));
        const std::string_view object = rest.substr(0, *length);
        const auto fields = JsonFieldReader::forThisThread().read(object);
        if (const std::string remark = fields ? rows.addRow(*fields, object) : fields.error().message; !remark.empty())
            contents.complain(fmt::format("row {}: {}", row, remark));
        if (!fields)
            contents.tally.skipLine("they are not valid JSON", row, object);
        rest.remove_prefix(*length);
    }
    return {};
}

Result<void> parseJsonArray(const std::string& text, Contents& contents, const RowCollector::Options& options)
{
    RowCollector rows(contents, options);
    rows.deferSortedPoints();
    Result<void> read = readJsonRows(text, rows, contents);
    rows.flush();
    return rows.betterOptions() ? parseJsonArray(text, contents = {}, *rows.betterOptions()) : read;
}

std::unique_ptr<Source> openJsonArray(Candidate& file)
{
    if (file.isNested() || file.text().find_first_of("[{") != 0)
        return nullptr;
    const std::string tidy = withoutJsonSlips(file.text());
    std::string_view text = tidy;
    const auto firstLength = bracketedLength(text);
    const bool isSequence = text.starts_with('{') && firstLength && trimmed(text.substr(*firstLength)).starts_with('{');
    const bool isList = skipPrefix(text, "[") && trimmed(text).starts_with('{');
    if (!(isList || isSequence) || !looksLikeMetricRows(text, file))
        return nullptr;
    return followDocument(file.path(), limits::documentBytes,
                          [choice = file.choice()](const std::string& whole, Contents& contents) {
                              return parseJsonArray(withoutJsonSlips(whole), contents, {.choice = choice});
                          });
}

} // namespace

Format jsonArrayFormat()
{
    return {.name = "json", .authority = Authority::Table, .open = openJsonArray};
}

} // namespace stepwatch
