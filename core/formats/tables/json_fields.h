#pragma once

#include "stepwatch/base/result.h"

#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace stepwatch {

/// A number or a string in a JSON object.
struct JsonField {
    std::string_view name; ///< Nested keys are joined with `/`.
    std::string_view text; ///< A string's content, or a number as written.
    double number = 0;
    bool isText = false;

    /// The number, even if it was written as a string.
    std::optional<double> value() const;
};

/// Flattens JSON objects at speed, in Python's dialect. Nulls, booleans and lists are checked and left out.
class JsonFieldReader {
public:
    JsonFieldReader();
    ~JsonFieldReader();

    /// One for each thread, since its buffers are large.
    static JsonFieldReader& forThisThread();

    /// `text` must be one object and nothing more. The fields die with the next call.
    Result<std::span<const JsonField>> read(std::string_view text);

    struct Reading {
        std::string_view text; ///< A copy, in which the numbers' texts lie. It may have been rewritten.
        std::span<const JsonField> fields;
    };

    /// After a `read` that succeeded.
    Reading last() const;

private:
    class State;
    std::unique_ptr<State> m_state;
};

} // namespace stepwatch
