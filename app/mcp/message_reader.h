#pragma once

#include "stepwatch/base/limits.h"

#include <functional>
#include <string>

namespace stepwatch::mcp {

/// Cuts the input into messages, a line each, in bounded memory. The messages never depend on how the input was split
/// into chunks.
class MessageReader {
public:
    static constexpr std::size_t mostBytes = limits::mebibyte;

    struct Message {
        std::string text; ///< Only its start, if it is too long.
        bool isTooLong = false;
        /// The text with every nested list and object emptied. It has the id of a message that is too long or too deep
        /// to parse, so that the client can tell which request has failed.
        std::string outline;
    };

    /// Calls `onMessage` for each line that `chunk` completes, unless the line is blank.
    void feed(std::string_view chunk, const std::function<void(const Message&)>& onMessage);

private:
    void addToOutline(char c);

    Message m_message;
    std::ptrdiff_t m_depth = 0;
    bool m_isInText = false;
    bool m_isEscaped = false;
};

} // namespace stepwatch::mcp
