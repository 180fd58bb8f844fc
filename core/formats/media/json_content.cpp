#include "stepwatch/formats/media/json_content.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace stepwatch {
namespace {

std::vector<double> numberList(const Json& list)
{
    std::vector<double> numbers;
    numbers.reserve(list.size());
    for (const Json& number : list)
        numbers.push_back(numberEvenIfQuoted(number).value_or(notANumber));
    return numbers;
}

Table::Cell cellOf(const Json& value)
{
    if (value.is_null())
        return {};
    return {displayText(value), value.is_number() ? value.get<double>() : notANumber};
}

} // namespace

Result<MediaContent> histogramContent(std::vector<double> edges, std::vector<double> counts)
{
    const auto isFinite = [](double value) { return std::isfinite(value); };
    if (counts.empty())
        edges.clear();
    else if (edges.size() != counts.size() + 1)
        return failure("a histogram needs one edge more than it has counts");
    if (!std::ranges::all_of(edges, isFinite))
        return failure("the histogram's edges are not finite, so its values held NaN or infinity");
    if (!std::ranges::is_sorted(edges))
        return failure("the histogram's edges do not rise");
    if (!std::ranges::all_of(counts, [&](double count) { return count >= 0 && isFinite(count); }))
        return failure("one of the histogram's counts is negative or no number");
    return MediaContent{.extension = "json", .histogram = {std::move(edges), std::move(counts)}};
}

Result<MediaContent> histogramContentIn(const Json& edges, const Json& counts)
{
    if (!edges.is_array() || !counts.is_array())
        return failure("a histogram needs a list of edges and one of counts");
    return histogramContent(numberList(edges), numberList(counts));
}

Result<MediaContent> tableContent(const Json& columns, const Json& rows)
{
    if (!columns.is_array() || !rows.is_array() || !std::all_of(rows.begin(), rows.end(), std::mem_fn(&Json::is_array)))
        return failure("a table needs a list of columns, and a list for each row");
    std::size_t width = columns.size();
    for (const Json& row : rows)
        width = std::max(width, row.size());
    if (width * rows.size() > limits::treeValues)
        return failure("the table has more than " + groupedNumber(limits::treeValues) + " cells, which is the limit");
    MediaContent content{"{\"columns\": " + jsonText(columns, JsonDialect::Strict) +
                             ", \"data\": " + jsonText(rows, JsonDialect::Strict) + "}\n",
                         "json"};
    for (const Json& column : columns)
        content.table.columns.push_back(displayText(column));
    content.table.columns.resize(width);
    for (const Json& row : rows) {
        std::vector<Table::Cell>& cells = content.table.rows.emplace_back(width);
        std::transform(row.begin(), row.end(), cells.begin(), cellOf);
    }
    return content;
}

MediaContent textContent(std::string_view text)
{
    return {redactedText(asUtf8(text)), "txt"};
}

std::string fileBytesOf(const MediaContent& content)
{
    if (!content.bytes.empty() || content.extension != "json")
        return content.bytes;
    return jsonText({{"edges", content.histogram.edges}, {"counts", content.histogram.counts}}, JsonDialect::Strict) +
           "\n";
}

} // namespace stepwatch
