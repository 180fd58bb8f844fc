#pragma once

#include "stepwatch/base/text/text.h"

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace stepwatch {

namespace json_number {

/// Takes up to eight digits, and appends them to `digits`. It is branch-free, since the number of digits is
/// unpredictable and one mispredicted branch costs as much as parsing the whole number.
[[gnu::always_inline]] inline const char* takeEightDigits(const char* at, std::uint64_t& digits)
{
    static constexpr std::array<std::uint32_t, 9> powers{1,       10,        100,        1000,       10'000,
                                                         100'000, 1'000'000, 10'000'000, 100'000'000};
    constexpr std::uint64_t eachByte = 0x0101'0101'0101'0101;
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t values = 0;
    std::memcpy(&values, at, sizeof values);
    values ^= eachByte * '0';
    const int count = std::countr_zero(((values + eachByte * (128 - 10)) | values) & (eachByte * 128)) / 8;
    const int half = 32 - 4 * count;
    digits =
        digits * powers[count] + fast_float::parse_eight_digits_unrolled((values << half << half) | (eachByte * '0'));
    return at + count;
}

/// The fast path for numbers such as `0.0123`, whose digits fit in 64 bits. Returns null for any other form. It may
/// read 20 bytes past `point`.
[[gnu::always_inline]] inline const char* readDecimal(const char* whole, const char* point, bool isNegative,
                                                      double& number)
{
    std::uint64_t digits = 0;
    for (const char* at = whole; at != point; ++at)
        digits = 10 * digits + static_cast<unsigned>(*at - '0');
    const char* stop = takeEightDigits(takeEightDigits(point + 1, digits), digits);
    const char* const last = (*whole == '0' ? point : whole) + 20;
    for (; isDigit(*stop) && stop < last; ++stop)
        digits = 10 * digits + static_cast<unsigned>(*stop - '0');
    if (stop > last || isDigit(*stop) || *stop == 'e' || *stop == 'E')
        return nullptr;
    const auto rounded = fast_float::compute_float<fast_float::binary_format<double>>(point + 1 - stop, digits);
    fast_float::to_float(isNegative, rounded, number);
    return rounded.power2 < 0 ? nullptr : stop;
}

} // namespace json_number

/// Reads the finite JSON number at `at`; `*end` must be readable. Returns its end, or null if there is none.
/// simdjson 3.0's own `get_double` gives a wrong value for `0.` with 20 digits or more.
[[gnu::always_inline]] inline const char* readJsonNumber(const char* at, const char* end, double& number)
{
    // fast_float would also take `01`, `1.` and `.5`.
    const char* const whole = at + (*at == '-' ? 1 : 0);
    const char* point = whole;
    while (isDigit(*point))
        ++point;
    if (point == whole || (*whole == '0' && point > whole + 1) || (*point == '.' && !isDigit(point[1])))
        return nullptr;
    if (*point == '.' && end - point >= 20) {
        if (const char* const stop = json_number::readDecimal(whole, point, whole != at, number)) [[likely]]
            return stop;
    }
    const auto [stop, error] = fast_float::from_chars(at, end, number);
    return error == std::errc{} && std::isfinite(number) ? stop : nullptr;
}

} // namespace stepwatch
