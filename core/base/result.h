#pragma once

#include <tl/expected.hpp>

#include <string>
#include <utility>

namespace stepwatch {

/// An expected failure, worded for the person who has to fix it.
struct Error {
    std::string message;
};

template <typename T>
using Result = tl::expected<T, Error>;

/// The failing value of any Result.
inline tl::unexpected<Error> failure(std::string message)
{
    return tl::unexpected<Error>(Error{std::move(message)});
}

inline tl::unexpected<Error> failure(Error error)
{
    return tl::unexpected<Error>(std::move(error));
}

} // namespace stepwatch
