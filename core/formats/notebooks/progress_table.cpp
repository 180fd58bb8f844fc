#include "stepwatch/formats/notebooks/progress_table.h"

#include "stepwatch/formats/tables/row_collector.h"

#include <fmt/format.h>
#include <gumbo.h>

namespace stepwatch {
namespace {

struct ShownTable {
    std::vector<std::vector<std::string>> rows; ///< The first is the header.
    bool hasRowLabels = false;                  ///< Rows start with a header cell, as a DataFrame's do.
    std::optional<Step> done;                   ///< These two come from the progress bar above the table.
    std::optional<Step> total;
};

/// Whether the HTML has only a progress table's few tags. This also bounds its nesting, over which Gumbo recurses.
bool hasOnlyTableTags(std::string_view html)
{
    constexpr std::size_t mostContainers = 64;
    std::size_t containers = 0;
    for (std::size_t at = html.find('<'); at != std::string_view::npos; at = html.find('<', at + 1)) {
        const std::string_view rest = html.substr(at + 1);
        const std::string_view tag = rest.substr(0, std::ranges::find_if_not(rest, isLetter) - rest.begin());
        if (isOneOf(tag, {"div", "progress", "table", "thead", "tbody", "p", "style", "span"}))
            ++containers;
        else if (!isOneOf(tag, {"", "tr", "th", "td", "br"}))
            return false;
    }
    return containers <= mostContainers;
}

std::span<GumboNode* const> childrenOf(const GumboNode& node)
{
    if (node.type != GUMBO_NODE_ELEMENT)
        return {};
    return {reinterpret_cast<GumboNode* const*>(node.v.element.children.data), node.v.element.children.length};
}

std::string textWithin(const GumboNode& node)
{
    std::string text = node.type == GUMBO_NODE_TEXT ? node.v.text.text : "";
    for (const GumboNode* const child : childrenOf(node))
        text += textWithin(*child);
    return text;
}

void collectTable(const GumboNode& node, ShownTable& table)
{
    const GumboTag tag = node.type == GUMBO_NODE_ELEMENT ? node.v.element.tag : GUMBO_TAG_UNKNOWN;
    const auto attribute = [&](const char* name) {
        const GumboAttribute* const found = gumbo_get_attribute(&node.v.element.attributes, name);
        return found == nullptr ? std::nullopt : parseInteger(found->value);
    };
    if (tag == GUMBO_TAG_PROGRESS && !table.total) {
        table.done = attribute("value");
        table.total = attribute("max");
    } else if (tag == GUMBO_TAG_TR) {
        table.rows.emplace_back();
    } else if ((tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH) && !table.rows.empty()) {
        table.hasRowLabels = table.hasRowLabels || (tag == GUMBO_TAG_TH && table.rows.size() > 1);
        table.rows.back().emplace_back(trimmed(textWithin(node)));
        return;
    }
    for (const GumboNode* const child : childrenOf(node))
        collectTable(*child, table);
}

ShownTable tableShownBy(const std::string& html)
{
    GumboOptions options = kGumboDefaultOptions;
    options.max_errors = 0;
    const auto destroy = [&](GumboOutput* output) { gumbo_destroy_output(&options, output); };
    const std::unique_ptr<GumboOutput, decltype(destroy)> page(
        gumbo_parse_with_options(&options, html.data(), html.size()), destroy);
    ShownTable table;
    collectTable(*page->root, table);
    return table;
}

Contents collectRows(const ShownTable& table, RowCollector::Options options)
{
    Contents contents;
    RowCollector collector(contents, std::move(options));
    std::vector<RowCollector::Column> columns;
    for (const std::string& header : table.rows.front())
        columns.push_back(collector.column(header));
    for (std::size_t number = 1; number < table.rows.size(); ++number) {
        const std::vector<std::string>& row = table.rows[number];
        for (std::size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
            if (const std::optional<double> value = parseDouble(row[i]))
                collector.setNumber(columns[i], *value, row[i]);
            else
                collector.setText(columns[i], row[i]);
        }
        for (const std::string& cell : std::span(row).subspan(std::min(row.size(), columns.size())))
            contents.tally.leaveOut("their column has no header", excerpt(cell), parseDouble(cell) ? 1 : 0);
        if (const std::string remark = collector.endRow(); !remark.empty())
            contents.complain(fmt::format("row {} of the table: {}", number, remark));
        if (collector.betterOptions())
            return collectRows(table, *collector.betterOptions());
    }
    return contents;
}

} // namespace

Contents readProgressTable(const std::string& html, const ReadingChoice& choice)
{
    if (!hasOnlyTableTags(html))
        return {};
    const ShownTable table = tableShownBy(html);
    if (table.rows.size() < 2 || table.hasRowLabels || table.rows[0].empty() || !isAxisColumn(table.rows[0][0]) ||
        std::ranges::none_of(table.rows[0], soundsMeasured))
        return {};
    Contents contents = collectRows(table, {.choice = choice});
    for (ParsedRun& parsedRun : contents.parsedRuns) {
        // Transformers' bar counts steps, even above a table of epochs.
        if (table.total && lowerCase(table.rows[0][0]) == "step")
            parsedRun.editDetails().totalSteps = table.total;
        if (table.total && table.done >= table.total)
            parsedRun.editDetails().outcome = Outcome::Finished;
    }
    return contents;
}

} // namespace stepwatch
