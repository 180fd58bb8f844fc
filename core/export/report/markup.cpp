#include "stepwatch/export/report/markup.h"

#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>

namespace stepwatch {

std::string escapedMarkup(std::string_view text)
{
    std::string out;
    for (const char c : printableLines(asUtf8(text))) {
        if (contains("<>&\"'", {&c, 1}))
            out += fmt::format("&#{};", static_cast<int>(c));
        else
            out += c;
    }
    return out;
}

std::string cssColour(Colour colour)
{
    return fmt::format("#{:06x}", colour & 0xFFFFFFU);
}

std::string Switches::add(std::span<const std::string> keys)
{
    std::string name = "r" + std::to_string(m_count++);
    for (const std::string& key : keys)
        m_classes[key] = name;
    return name;
}

std::string Switches::classOf(std::string_view key) const
{
    const auto found = m_classes.find(key);
    return found == m_classes.end() ? "" : found->second;
}

} // namespace stepwatch
