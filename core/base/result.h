#pragma once

#include <tl/expected.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace stepwatch {

/// An expected failure, worded for the person who has to fix it.
struct Error {
    /// The causes that code must tell apart. Never match on the message, whose words may change.
    enum class Code {
        Other,
        Missing, ///< There is no such file, program or table.
        OutOfMemory,
        RefusedLink, ///< Another user's link was not followed.
        AtColumn,    ///< The message starts with a column, and the caller knows the line.
    };

    std::string message;
    Code code = Code::Other;
    std::string_view option = {}; ///< The option at fault, if any: a string literal that the message starts with.

    /// `option` must be a string literal.
    static Error inOption(std::string_view option, const std::string& cause)
    {
        return {std::string(option) + ": " + cause, Code::Other, option};
    }

    /// The same code, with `context` before the message.
    Error prefixed(const std::string& context) const { return {context + message, code}; }

    bool operator==(const Error&) const = default;
};

template <typename T>
using Result = tl::expected<T, Error>;

/// Makes an error that converts to any Result.
inline tl::unexpected<Error> failure(std::string message, Error::Code code = Error::Code::Other)
{
    return tl::unexpected<Error>(Error{std::move(message), code});
}

inline tl::unexpected<Error> failure(Error error)
{
    return tl::unexpected<Error>(std::move(error));
}

} // namespace stepwatch
