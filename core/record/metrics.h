#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace stepwatch {

/// A logged number. An integer stays one, so that files spell it as Python would: `7`, not `7.0`.
class Number {
public:
    template <std::floating_point T>
    Number(T value) : m_value(static_cast<double>(value))
    {}

    template <std::integral T>
    Number(T value) : m_value(static_cast<std::int64_t>(value))
    {}

    double value() const
    {
        return std::visit([](auto number) { return static_cast<double>(number); }, m_value);
    }

    /// The value as an integer; null unless it was logged as one.
    const std::int64_t* integer() const { return std::get_if<std::int64_t>(&m_value); }

private:
    std::variant<double, std::int64_t> m_value;
};

/// Names and values, in the order in which they were logged.
using Metrics = std::vector<std::pair<std::string, Number>>;

/// Receives a warning. Where an option of this type is left empty, warnings go to standard error.
using WarningHandler = std::function<void(const std::string&)>;

} // namespace stepwatch
