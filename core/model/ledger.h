#pragma once

#include <string>
#include <vector>

namespace stepwatch {

/// Numbers, or lines, that were left out for one reason.
struct Omission {
    std::string reason;  ///< Completes the sentence "They were left out because …".
    std::string example; ///< The first of them, as an excerpt.
    std::size_t count = 0;

    bool operator==(const Omission&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(reason, example, count);
    }
};

/// A reader's count of what it saw and did not store. Steps, times and settings are not counted as numbers.
struct Tally {
    std::size_t repeated = 0; ///< Equal copies, other ranks' values, and a progress bar's earlier redraws.
    std::vector<Omission> unused = {};
    /// Lines or records that gave no number, though they have digits or are damaged.
    std::vector<Omission> skippedLines = {};

    /// Counts numbers that were recognised and are not stored. Each distinct `reason` is kept, so it must not quote the
    /// file. `example` is used only the first time.
    void leaveOut(std::string_view reason, std::string_view example, std::size_t count = 1);
    /// Like the above, with `name = value` as the example.
    void leaveOutValue(std::string_view reason, std::string_view name, double value);
    /// Counts a line that gave no number. The example is the first such line, with its number.
    void skipLine(std::string_view reason, std::size_t lineNumber, std::string_view text);

    void add(const Tally& other);

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(repeated, unused, skippedLines);
    }
};

/// Where each number of one source ended up in its run.
struct Ledger : Tally {
    std::size_t numbers = 0; ///< Counted as they were read. The other counts add up to it.
    std::size_t onCurves = 0;
    std::size_t abandoned = 0;
    std::size_t superseded = 0;
    std::size_t finalValues = 0;

    void add(const Ledger& other);
    using Tally::add;

    std::size_t unusedCount() const;

    bool balances() const
    {
        return numbers == onCurves + abandoned + superseded + repeated + finalValues + unusedCount();
    }
};

} // namespace stepwatch
