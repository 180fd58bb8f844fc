#include "stepwatch/engine/answers/show/digest.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/engine/answers/escaped_text.h"

namespace stepwatch {
namespace {

std::vector<const DigestItem*> itemsInPlace(const DigestSection& section)
{
    std::vector<const DigestItem*> items = transformed(section.items, [](const DigestItem& item) { return &item; });
    std::ranges::stable_sort(items, {}, &DigestItem::place);
    return items;
}

} // namespace

std::string elided(std::string_view text, std::size_t bytes)
{
    constexpr std::string_view ellipsis = "…";
    std::string line = printable(asUtf8(text));
    if (line.size() <= bytes)
        return line;
    const std::size_t kept = bytes - ellipsis.size();
    std::size_t from = kept - kept / 2;
    std::size_t to = line.size() - kept / 2;
    while (from > 0 && isUtf8Continuation(line[from]))
        --from;
    while (to < line.size() && isUtf8Continuation(line[to]))
        ++to;
    return line.replace(from, to - from, ellipsis);
}

void DigestSection::addLine(std::string_view line)
{
    if (!line.empty())
        items.push_back({{briefSentence(line)}});
}

void DigestSection::keep(std::size_t count)
{
    leftOut += items.size() - std::min(items.size(), count);
    items.resize(std::min(items.size(), count));
}

TextBlock DigestSection::block() const
{
    TextBlock text;
    if (!heading.empty())
        text.lines.push_back(heading);
    if (!header.empty())
        text.rows.push_back(header);
    for (const DigestItem* const item : itemsInPlace(*this)) {
        if (header.empty())
            text.lines.push_back((heading.empty() ? "" : "  ") + item->cells.front());
        else
            text.rows.push_back(item->cells);
    }
    return text;
}

void Digest::fitInto(std::size_t bytes)
{
    const auto excess = [](const DigestSection& section) {
        return std::pair(std::min<std::size_t>(section.items.size(), 2),
                         static_cast<double>(plainText({section.block()}).size()) / section.share);
    };
    while (plainText(table()).size() >= bytes) {
        const auto longest = std::ranges::max_element(sections, {}, excess);
        if (longest == sections.end() || longest->items.empty())
            return;
        longest->keep(longest->items.size() - 1);
    }
}

Json Digest::json() const
{
    Json document = facts;
    Json omitted = Json::array();
    for (const DigestSection& section : sections) {
        if (!section.key.empty())
            document[section.key] = transformed(itemsInPlace(section), &DigestItem::json);
        if (section.leftOut > 0)
            omitted.push_back({{"what", section.noun + "s"}, {"count", section.leftOut}, {"see", section.command}});
    }
    document["omitted"] = std::move(omitted);
    return document;
}

TableForm Digest::table() const
{
    TableForm form{{.lines = opening}};
    std::vector<std::string> omitted;
    for (const DigestSection& section : sections) {
        if (!section.items.empty())
            form.push_back(section.block());
        if (section.leftOut > 0)
            omitted.push_back(counted(section.leftOut, section.noun) + " (" + section.command + ")");
    }
    if (!omitted.empty())
        form.push_back({.lines = {"Left out: " + joined(omitted, ", ") + "."}});
    return form;
}

} // namespace stepwatch
