#pragma once

#include "stepwatch/formats/console/console_line.h"
#include "stepwatch/formats/console/line_shape.h"

#include <deque>

namespace stepwatch {

struct DialectRule;

/// An index into LineShape::cutOut.
using Slot = std::size_t;
constexpr Slot noSlot = static_cast<Slot>(-1);

/// A part of a shape, such as the name `block # load`, whose blanks each line fills in.
struct ShapeText {
    std::string text;
    Slot firstSlot = noSlot; ///< That of the first blank in `text`; noSlot if it has none.
};

/// Finds the slots of a shape's blanks, while its template is being learnt.
class SlotFinder {
public:
    explicit SlotFinder(std::string_view shape);

    /// The slot of the first blank in `part`, which points into the shape; noSlot if it has none.
    Slot slotIn(std::string_view part) const;

    ShapeText textOf(std::string_view part) const { return {std::string(part), slotIn(part)}; }

private:
    std::vector<const char*> m_blanks;
};

/// What each blank of one shape means. It is learnt from the shape alone, so it never depends on a line's values.
struct LineTemplate : LineTraits {
    struct Value {
        ShapeText name;
        Slot slot = noSlot;
        PrintedUnit unit = {};
        Slot mean = noSlot;
        std::size_t listLength = 1;     ///< The value is a list, in this many slots.
        std::vector<double> parts = {}; ///< The value is a duration such as `1m 2s`. These are its units in seconds.

        double numberIn(std::span<const std::string_view> slots) const;
    };

    struct Count {
        PrintedCounter::Form form = PrintedCounter::Form::Named;
        std::string name;
        Slot slot = noSlot; ///< noSlot if the line has no such counter.
        Slot total = noSlot;

        explicit operator bool() const { return slot != noSlot; }
    };

    std::vector<Value> values;
    std::vector<std::pair<std::string, ShapeText>> labels;
    Count counter;
    Count innerCounter;
    Count epoch; ///< Its name is set if it stands among the values.
    Slot time = noSlot;
    Slot rank = noSlot;
    std::string words;
    std::string laterWords;
    ShapeText unreadName;
    ShapeText unclear;
    /// Each value is one number under a fixed name, and would be if it were printed with or without decimals.
    bool isRepeatable = false;

    std::vector<std::string> columns; ///< The names, if the line is the header of a table.
    std::vector<Value> cells;         ///< The cells, if the line could be a row of a table. Empty ones have noSlot.
    Slot totalOfFirstCell = noSlot;   ///< The 9 of `1/9`.

    const DialectRule* rule = nullptr; ///< The rule that matched the shape, if any did.
    ShapeText captured;                ///< What that rule captured as `<name>`.
    std::size_t depth = 0;             ///< The column at which `captured` starts.
};

/// Learns the template of a shape. `block` is the block of a dialect that the line is in, or is empty.
LineTemplate learnTemplate(std::string_view shape, std::string_view block);

/// Puts the numbers of lines where their templates say.
class TemplateFiller {
public:
    /// Replaces the contents of `line`, whose views are valid until the next call.
    void fill(const LineTemplate& form, std::span<const std::string_view> slots, ConsoleLine& line);

    /// These apply to the slots that `fill` was last given.
    std::string_view textOf(const ShapeText& text);
    void addValue(std::string_view name, const LineTemplate::Value& value, ConsoleLine& line);

private:
    std::optional<PrintedCounter> counterOf(const LineTemplate::Count& count, ConsoleLine& line) const;
    void addList(std::string_view name, const LineTemplate::Value& value, ConsoleLine& line);
    double timeOf(std::string_view date);

    std::span<const std::string_view> m_slots;
    std::deque<std::string> m_texts;
    std::string m_minute; ///< The last date up to its minute, which most lines share.
    double m_minuteStart = notANumber;
};

} // namespace stepwatch
