#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stepwatch {

/// Unix seconds from `2026-01-05`, `2026-01-05 10:00:00.123` or `2026-01-05T10:00:00+02:00`.
/// A time with no zone is local.
std::optional<double> parseIsoTime(std::string_view text);

enum class DateOrder { DayFirst, MonthFirst };

/// Unix seconds from a date that ends in its year, as spreadsheets save it: `5 Jan 2026 10:00`, `05.01.2026` or
/// `1/5/2026 3:00 PM`. With dots the day is always first; `order` applies only to dates with slashes or dashes.
std::optional<double> parseYearLastTime(std::string_view text, DateOrder order);

/// Unix seconds from a count of seconds, milliseconds, microseconds or nanoseconds, if it falls between 2001 and 2286.
/// No realistic duration is that large, so durations give nullopt.
std::optional<double> asUnixSeconds(double count);

/// Formats Unix seconds as local time, with a `strftime` format.
std::string localTimeText(double unixSeconds, const char* format);

/// Seconds by which local time is ahead of UTC at that moment.
double localTimeOffset(double unixSeconds);

/// Seconds from a length of time as a person types it: `90`, `2k`, `30m`, `1.5 hours` or `1h 30m`. Here `m` means
/// minutes, and never millions.
std::optional<double> parseDuration(std::string_view text);

/// Formats a duration in its two largest units: `45s`, `3m 20s`, `2d 4h`.
std::string durationText(double seconds);

} // namespace stepwatch
