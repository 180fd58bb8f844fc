#pragma once

#include "stepwatch/base/result.h"

#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace stepwatch {

struct Tally;

/// Why the numbers in a JSON list that stands where one value belongs are left out.
constexpr std::string_view numbersInLists = "they are in a list, where one value is expected";

/// A number or a string in a JSON object.
struct JsonField {
    std::string_view name; ///< Nested keys are joined with `/`.
    std::string_view text; ///< A string's content, or a number as written.
    double number = 0;
    bool isText = false;

    /// The number, even if it was written as a string.
    std::optional<double> value() const;
};

/// Flattens JSON objects quickly, accepting Python's dialect. Nulls, booleans and lists are validated and skipped.
class JsonFieldReader {
public:
    JsonFieldReader();
    ~JsonFieldReader();

    /// Returns this thread's reader. Readers are reused, since their buffers are large.
    static JsonFieldReader& forThisThread();

    /// Parses `text`, which must be exactly one object. The fields are valid until the next call.
    Result<std::span<const JsonField>> read(std::string_view text);

    struct Reading {
        std::string_view text; ///< A copy of the input, possibly rewritten, which the numbers' texts point into.
        std::span<const JsonField> fields;
    };

    /// The text and the fields of the last `read`, which must have succeeded.
    Reading last() const;

    /// Whether the last `read` met numbers in lists, which are not among its fields.
    bool hasListedNumbers() const;

    /// Counts the numbers in the lists of the last `read` as left out.
    void countListedNumbers(Tally& tally) const;

private:
    class State;
    std::unique_ptr<State> m_state;
};

} // namespace stepwatch
