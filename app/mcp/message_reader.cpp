#include "app/mcp/message_reader.h"

#include "stepwatch/base/text/text.h"

#include <utility>

namespace stepwatch::mcp {

void MessageReader::feed(std::string_view chunk, const std::function<void(const Message&)>& onMessage)
{
    for (const char c : chunk) {
        if (c == '\n') {
            const Message message = std::exchange(*this, {}).m_message;
            if (message.isTooLong || !trimmed(message.text).empty())
                onMessage(message);
            continue;
        }
        m_message.isTooLong = m_message.text.size() == mostBytes;
        if (!m_message.isTooLong)
            m_message.text += c;
        addToOutline(c);
    }
}

void MessageReader::addToOutline(char c)
{
    if (!m_isInText && (c == '}' || c == ']'))
        --m_depth;
    if (m_depth <= 1 && m_message.outline.size() < mostBytes)
        m_message.outline += c;
    if (!m_isInText && (c == '{' || c == '['))
        ++m_depth;
    if (c == '"' && !m_isEscaped)
        m_isInText = !m_isInText;
    m_isEscaped = m_isInText && !m_isEscaped && c == '\\';
}

} // namespace stepwatch::mcp
