#include "stepwatch/model/ledger.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>

#include <algorithm>

namespace stepwatch {
namespace {

template <typename MakeExample>
void countOmission(std::vector<Omission>& omissions, std::string_view reason, std::size_t count,
                   const MakeExample& makeExample)
{
    if (const auto known = std::ranges::find(omissions, reason, &Omission::reason); known != omissions.end())
        known->count += count;
    else if (count > 0)
        omissions.push_back({std::string(reason), makeExample(), count});
}

} // namespace

void Tally::leaveOut(std::string_view reason, std::string_view example, std::size_t count)
{
    countOmission(unused, reason, count, [&] { return excerpt(example); });
}

void Tally::leaveOutValue(std::string_view reason, std::string_view name, double value)
{
    countOmission(unused, reason, 1, [&] { return excerpt(fmt::format("{} = {}", name, value)); });
}

void Tally::skipLine(std::string_view reason, std::size_t lineNumber, std::string_view text)
{
    countOmission(skippedLines, reason, 1,
                  [&] { return fmt::format("line {}: {}", lineNumber, excerpt(trimmed(text))); });
}

void Tally::add(const Tally& other)
{
    repeated += other.repeated;
    for (const auto list : {&Tally::unused, &Tally::skippedLines}) {
        for (const Omission& omission : other.*list)
            countOmission(this->*list, omission.reason, omission.count, [&] { return omission.example; });
    }
}

void Ledger::add(const Ledger& other)
{
    Tally::add(other);
    for (const auto count :
         {&Ledger::numbers, &Ledger::onCurves, &Ledger::abandoned, &Ledger::superseded, &Ledger::finalValues})
        this->*count += other.*count;
}

std::size_t Ledger::unusedCount() const
{
    std::size_t count = 0;
    for (const Omission& omission : unused)
        count += omission.count;
    return count;
}

} // namespace stepwatch
