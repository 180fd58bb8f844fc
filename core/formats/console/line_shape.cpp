#include "stepwatch/formats/console/line_shape.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/printed_words.h"

#include <fast_float/fast_float.h>

#include <charconv>

namespace stepwatch {
namespace {

constexpr bool isWordLetter(char c)
{
    return static_cast<unsigned>((c | 0x20) - 'a') < 26 || c == '_';
}

/// Copies one line to its shape. Every byte of a log passes through it.
class ShapeScanner {
public:
    ShapeScanner(std::string_view line, char* out, std::vector<std::string_view>& slots)
        : m_line(line), m_out(out), m_slots(slots)
    {}

    /// Returns the end of the shape.
    [[gnu::flatten]] char* scan()
    {
        const std::size_t indent = std::min(m_line.find_first_not_of(' '), m_line.size());
        if (!startsNumber(indent))
            copyUpTo(indent);
        while (m_at < m_line.size()) {
            const char c = m_line[m_at];
            if (isWordLetter(c))
                takeWord();
            else if (c == ' ')
                takeSpaces();
            else if (startsNumber(m_at))
                takeNumber();
            else if (c == '\xE2' || c == '[')
                takeDrawing();
            else
                *m_out++ = static_cast<unsigned char>(m_line[m_at++]) < '\t' ? ' ' : c;
        }
        return m_out;
    }

private:
    char at(std::size_t place) const { return place < m_line.size() ? m_line[place] : '\0'; }

    bool isWordByte(std::size_t place) const { return isWordLetter(at(place)) || isDigit(at(place)); }

    std::size_t endOfDigits(std::size_t place) const
    {
        while (isDigit(at(place)))
            ++place;
        return place;
    }

    /// Whether the text at `place` is `form`, in which `0` is any digit, and no digit follows.
    bool fits(std::size_t place, std::string_view form) const
    {
        for (const char c : form) {
            if (const char found = at(place++); c == '0' ? !isDigit(found) : found != c)
                return false;
        }
        return !isDigit(at(place));
    }

    void copyUpTo(std::size_t end)
    {
        while (m_at < end)
            *m_out++ = m_line[m_at++];
    }

    void cutUpTo(std::size_t end, char kind)
    {
        m_slots.emplace_back(m_line.data() + m_at, end - m_at);
        *m_out++ = kind;
        m_at = end;
    }

    /// The end of `nan`, `inf` or `infinity` at `place`; zero if the word is another, such as `info`.
    std::size_t endOfNonFinite(std::size_t place) const
    {
        const auto lower = [&](std::size_t offset) { return at(place + offset) | 0x20; };
        if (!(lower(0) == 'n' && lower(1) == 'a' && lower(2) == 'n') &&
            !(lower(0) == 'i' && lower(1) == 'n' && lower(2) == 'f'))
            return 0;
        std::size_t end = place + 3;
        while (isWordByte(end))
            ++end;
        const std::string_view ending = m_line.substr(place + 3, end - place - 3);
        return isOneOf(ending, {"s", "ms"})          ? place + 3
               : isOneOf(ending, {"", "E", "inity"}) ? end + (fits(end, ".0") ? 2 : 0)
                                                     : 0;
    }

    bool startsNumber(std::size_t place) const
    {
        const char c = at(place);
        if (c != '-' && c != '.')
            return isDigit(c);
        if (place > 0 && (isWordByte(place - 1) || at(place - 1) == c))
            return false;
        return isDigit(at(place + 1)) || (c == '-' && (startsNumber(place + 1) || endOfNonFinite(place + 1) != 0));
    }

    void takeSpaces()
    {
        *m_out++ = ' ';
        if (at(++m_at) != ' ')
            return;
        while (at(m_at) == ' ')
            ++m_at;
        if (!startsNumber(m_at))
            *m_out++ = ' ';
    }

    void takeWord()
    {
        const std::size_t start = m_at;
        if (const std::size_t end = endOfNonFinite(start); end != 0)
            return cutUpTo(end, blank::decimal);
        while (isWordLetter(at(m_at)))
            *m_out++ = m_line[m_at++];
        if (const std::size_t digits = m_at + (at(m_at) == '-' ? 1 : 0); isDigit(at(digits))) {
            // The digits are a number of their own in `1m30s` and `Epoch3`.
            const bool isUnit = start > 0 && isDigit(m_line[start - 1]) && digits == start + 1;
            if (isUnit || (!isWordByte(endOfDigits(digits)) && takesNumber(m_line.substr(start, m_at - start)))) {
                m_at = digits;
                return;
            }
        }
        // `mAP50-95`, `Acc@1` and `mAP@.5:.95` are one word each.
        const auto joins = [&](char c) {
            return c == '@' || ((c == '.' || c == '-' || c == '/') && isWordByte(m_at + 1)) ||
                   (c == ':' && at(m_at + 1) == '.' && isDigit(m_line[m_at - 1]));
        };
        while (isWordByte(m_at) || joins(at(m_at)))
            *m_out++ = m_line[m_at++];
    }

    /// The end of a date or a time that starts with the digits before `end`; zero if there is none.
    std::size_t endOfTime(std::size_t end) const
    {
        for (const std::string_view day : {"0000-00-00", "0000/00/00", "00/00/0000", "00/00/00", "00/00"}) {
            const std::size_t after = m_at + day.size();
            if (!fits(m_at, day))
                continue;
            if (contains(" T_", m_line.substr(after, 1)) && fits(after + 1, "00:00:00"))
                end = after + 3;
            else if (day.size() > 5)
                return after;
            break;
        }
        const std::size_t hours = end;
        while (fits(end, ":00"))
            end += 3;
        const bool hasFraction = (at(end) == '.' || at(end) == ',') && isDigit(at(end + 1));
        if (end == hours || (hasFraction && end == hours + 3))
            return 0;
        return hasFraction ? endOfDigits(end + 1) : end;
    }

    /// Takes the commas of `4,096`, but not the one between two counters, as in `[1,100]` and `1,100/300`.
    std::size_t endOfGroups(std::size_t digits, std::size_t end) const
    {
        const std::size_t first = end;
        while (first - digits <= 3 && m_line[digits] != '0' && fits(end, ",000"))
            end += 4;
        const bool isPair = (at(end) == ']' && at(digits - 1) == '[') || (fits(end, "/000") && !fits(end + 4, ",000"));
        return end == first + 4 && isPair ? first : end;
    }

    void takeNumber()
    {
        const std::size_t digits = m_at + (m_line[m_at] == '-' ? 1 : 0);
        if (isLetter(at(digits)))
            return cutUpTo(endOfNonFinite(digits), blank::decimal);
        std::size_t end = endOfDigits(digits);
        if (const char next = at(end); digits == m_at && (next == ':' || next == '/' || next == '-')) {
            if (const std::size_t stop = endOfTime(end); stop != 0)
                return cutUpTo(stop, end == m_at + 4 && stop >= m_at + 19 ? blank::date : blank::clock);
        } else if (next == ',') {
            end = endOfGroups(digits, end);
        }
        const std::size_t endOfWhole = end;
        int points = 0;
        for (; at(end) == '.' && isDigit(at(end + 1)); ++points)
            end = endOfDigits(end + 1);
        const std::size_t exponent = end + (at(end + 1) == '-' || at(end + 1) == '+' ? 2 : 1);
        if ((at(end) | 0x20) == 'e' && isDigit(at(exponent)))
            end = endOfDigits(exponent);
        else if (isLetter(at(end)) && !isWordByte(end + 1) && at(end + 1) != '/' &&
                 (at(end) == 'k' || suffixExponent(at(end)) != 0))
            ++end;
        cutUpTo(end, points > 1 ? blank::garbled : end == endOfWhole ? blank::whole : blank::decimal);
    }

    /// Takes box-drawing and block characters, or a bar such as `[===>...]`.
    void takeDrawing()
    {
        std::size_t end = m_at;
        while (at(end) == '\xE2' && at(end + 1) >= '\x94' && at(end + 1) <= '\x96' && at(end + 2) != '\0')
            end += 3;
        if (m_line[m_at] == '[') {
            std::size_t inside = m_at + 1;
            while (at(inside) == '=' || at(inside) == '>' || at(inside) == '.')
                ++inside;
            end = inside > m_at + 2 && at(inside) == ']' ? inside + 1 : m_at;
        }
        *m_out++ = end == m_at ? m_line[m_at] : blank::drawing;
        m_at = std::max(end, m_at + 1);
    }

    std::string_view m_line;
    std::size_t m_at = 0;
    char* m_out;
    std::vector<std::string_view>& m_slots;
};

} // namespace

void LineShape::scan(std::string_view line)
{
    if (m_buffer.size() < line.size())
        m_buffer.resize(line.size());
    m_slots.clear();
    m_length = static_cast<std::size_t>(ShapeScanner(line, m_buffer.data(), m_slots).scan() - m_buffer.data());
}

double valueOfSlot(std::string_view slot)
{
    double value = notANumber;
    const char* const end = slot.data() + slot.size();
    if (fast_float::from_chars(slot.data(), end, value).ptr == end || !std::isfinite(value))
        return value;
    const int exponent = suffixExponent(slot.back() == 'k' ? 'K' : slot.back());
    std::string digits(slot.substr(0, slot.size() - (exponent == 0 ? 0 : 1)));
    std::erase(digits, ',');
    return parseScaled(digits, exponent).value_or(notANumber);
}

std::optional<Step> countOfSlot(std::string_view slot)
{
    Step count = 0;
    const auto [stop, error] = std::from_chars(slot.data(), slot.data() + slot.size(), count);
    return error == std::errc{} && stop == slot.data() + slot.size() ? count : wholeStep(valueOfSlot(slot));
}

std::optional<double> parsePrintedNumber(std::string_view text)
{
    LineShape shape;
    shape.scan(trimmed(text));
    const bool isNumber = shape.text().size() == 1 && blank::isNumber(shape.text().front());
    return isNumber ? std::optional(valueOfSlot(shape.cutOut().front())) : std::nullopt;
}

bool skipForm(std::string_view& shape, std::string_view form)
{
    std::string_view rest = shape;
    for (const char c : form) {
        if (c == ' ') {
            rest = withoutSpaces(rest);
            continue;
        }
        if (rest.empty() || !(c == '~' ? blank::isNumber(rest.front()) : rest.front() == (c == '#' ? blank::whole : c)))
            return false;
        rest.remove_prefix(1);
    }
    shape = rest;
    return true;
}

} // namespace stepwatch
