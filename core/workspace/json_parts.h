#pragma once

#include "stepwatch/base/types.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <optional>
#include <span>

namespace stepwatch {

/// What the writers and readers of a workspace's file share. The readers throw nlohmann's exceptions.

template <typename T>
Json optionalJson(const std::optional<T>& value)
{
    return value ? Json(*value) : Json();
}

template <typename T>
std::optional<T> optionalIn(const Json& value)
{
    return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

template <typename Enum>
Json nameJson(Enum value, std::span<const std::string_view> names)
{
    return names[static_cast<std::size_t>(value)];
}

/// Reads an enum by its name. Returns `fallback` if the name is missing, or was added by a later release.
template <typename Enum>
Enum namedIn(const Json& name, std::span<const std::string_view> names, Enum fallback)
{
    const auto found = std::ranges::find(names, optionalIn<std::string>(name).value_or(""));
    return found == names.end() ? fallback : static_cast<Enum>(found - names.begin());
}

} // namespace stepwatch
