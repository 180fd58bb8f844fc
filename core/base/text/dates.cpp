#include "stepwatch/base/text/dates.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <cstring>
#include <ctime>
#include <utility>

namespace stepwatch {
namespace {

constexpr std::size_t longestDate = 80;

using Formats = std::initializer_list<const char*>;

/// Takes the fraction of a second out of a time of day, since `strptime` has no field for one.
double cutFraction(std::string& text)
{
    const std::size_t mark = text.find_first_of(".,", text.find(':'));
    if (mark == std::string::npos)
        return 0;
    const std::string digits = text.substr(mark + 1, std::strspn(&text[mark + 1], "0123456789"));
    text.erase(mark, digits.size() + 1);
    return parseDouble("0." + digits).value_or(0);
}

/// A date and time, taken off the front of a text part by part. The C library's `strptime` does the reading.
class DateReader {
public:
    explicit DateReader(std::string_view text) : m_text(text), m_fraction(cutFraction(m_text)), m_rest(m_text.c_str())
    {}

    /// Parses with the first of `formats` that fits. Month names are English, whatever the user's language.
    bool take(Formats formats)
    {
        static const locale_t english = ::newlocale(LC_ALL_MASK, "C", nullptr);
        for (const char* const format : formats) {
            std::tm parts = m_parts;
            const char* const rest = ::strptime_l(m_rest, format, &parts, english);
            // `%Y` would misread a day or a two-digit year as a year in antiquity.
            if (rest != nullptr && parts.tm_year >= 1000 - 1900) {
                m_parts = parts;
                m_rest = rest;
                return true;
            }
        }
        return false;
    }

    /// Takes the rest: a time of day and a zone, each if it is there.
    std::optional<double> finish();

private:
    bool isAtEnd() const { return m_rest == m_text.c_str() + m_text.size(); }

    std::string m_text;
    double m_fraction;
    const char* m_rest;
    std::tm m_parts{.tm_isdst = -1};
};

/// Converts local time to Unix seconds, and caches the last minute, since `mktime` checks the zone's file at each call.
double localSeconds(std::tm parts)
{
    thread_local std::array<int, 5> lastMinute{};
    thread_local double lastStart = 0;
    const int seconds = std::exchange(parts.tm_sec, 0);
    if (const std::array minute{parts.tm_year, parts.tm_mon, parts.tm_mday, parts.tm_hour, parts.tm_min};
        std::exchange(lastMinute, minute) != minute)
        lastStart = static_cast<double>(std::mktime(&parts));
    return lastStart + seconds;
}

std::optional<double> DateReader::finish()
{
    take({"T", ","});
    const bool isOnTwelveHourClock = containsAny(m_rest, {"M", "m"}) && take({" %I:%M:%S %p", " %I:%M %p"});
    if (!isOnTwelveHourClock)
        take({" %H:%M:%S", " %H:%M"});
    if (isAtEnd())
        return localSeconds(m_parts) + m_fraction;
    if (!take({" %z", " z", " UTC", " GMT"}) || !isAtEnd())
        return std::nullopt;
    const long offset = m_parts.tm_gmtoff;
    return static_cast<double>(::timegm(&m_parts) - offset) + m_fraction;
}

std::tm localParts(double unixSeconds)
{
    const auto whole = static_cast<std::time_t>(clampedStep(std::floor(unixSeconds)));
    std::tm parts{};
    localtime_r(&whole, &parts);
    return parts;
}

} // namespace

std::optional<double> parseIsoTime(std::string_view text)
{
    DateReader reader(text.substr(0, longestDate));
    return reader.take({"%Y-%m-%d", "%Y/%m/%d"}) ? reader.finish() : std::nullopt;
}

std::optional<double> parseYearLastTime(std::string_view text, DateOrder order)
{
    DateReader reader(text.substr(0, longestDate));
    // British spreadsheets write `Sept`.
    const bool hasDate =
        reader.take({"%d.%m.%Y", "%d %b %Y", "%d %b, %Y", "%d-%b-%Y", "%d/%b/%Y", "%d.%b.%Y", "%b %d, %Y", "%b %d %Y",
                     "%b-%d-%Y", "%d %bt %Y", "%d-%bt-%Y", "%bt %d, %Y"}) ||
        (order == DateOrder::DayFirst ? reader.take({"%d/%m/%Y", "%d-%m-%Y"}) : reader.take({"%m/%d/%Y", "%m-%d-%Y"}));
    return hasDate ? reader.finish() : std::nullopt;
}

std::optional<double> asUnixSeconds(double count)
{
    for (const double perSecond : {1.0, 1e3, 1e6, 1e9}) {
        if (count >= 1e9 * perSecond && count < 1e10 * perSecond)
            return count / perSecond;
    }
    return std::nullopt;
}

std::string localTimeText(double unixSeconds, const char* format)
{
    const std::tm parts = localParts(unixSeconds);
    std::array<char, 64> buffer{};
    return {buffer.data(), std::strftime(buffer.data(), buffer.size(), format, &parts)};
}

double localTimeOffset(double unixSeconds)
{
    return static_cast<double>(localParts(unixSeconds).tm_gmtoff);
}

std::optional<double> parseDuration(std::string_view text)
{
    const std::string lower = lowerCase(trimmed(text));
    std::optional<double> seconds;
    for (std::string_view rest = lower; !rest.empty();) {
        const auto take = [&rest](auto isWanted) {
            const std::string_view part(rest.begin(), std::ranges::find_if_not(rest, isWanted));
            rest = trimmed(rest.substr(part.size()));
            return part;
        };
        const std::optional<double> count =
            parseTypedNumber(take([](char c) { return isDigit(c) || c == '.' || c == ','; }));
        const std::string_view unit = take(isLetter);
        const double length = unit == "ms"                                               ? 1e-3
                              : isOneOf(unit, {"s", "sec", "secs", "second", "seconds"}) ? 1
                              : isOneOf(unit, {"m", "min", "mins", "minute", "minutes"}) ? 60
                              : isOneOf(unit, {"h", "hr", "hrs", "hour", "hours"})       ? 3600
                              : isOneOf(unit, {"d", "day", "days"})                      ? 86400
                                                                                         : 0;
        if (!count || length == 0)
            return lower.ends_with('m') ? std::nullopt : parseTypedNumber(text);
        seconds = seconds.value_or(0) + *count * length;
    }
    return seconds;
}

std::string durationText(double seconds)
{
    if (seconds < 0)
        return "-" + durationText(-seconds);
    if (!(seconds >= 59.5))
        return fmt::format("{:.3g}s", seconds);

    struct Unit {
        std::int64_t seconds;
        char letter;
    };

    static constexpr std::array<Unit, 4> units{{{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}}};
    const std::int64_t whole = clampedStep(seconds);
    const std::size_t large = whole >= 86400 ? 0 : whole >= 3600 ? 1 : 2;
    const std::int64_t rest = whole % units[large].seconds / units[large + 1].seconds;
    const std::string text = fmt::format("{}{}", whole / units[large].seconds, units[large].letter);
    return rest == 0 ? text : fmt::format("{} {}{}", text, rest, units[large + 1].letter);
}

} // namespace stepwatch
