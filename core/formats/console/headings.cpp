#include "stepwatch/formats/console/headings.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/line_prefix.h"

#include <algorithm>
#include <utility>

namespace stepwatch {
namespace {

/// A short heading or setting, without its logger's prefix.
struct OpeningLine {
    std::vector<std::string> words; ///< Numbers count as words.
    std::string marks;              ///< The punctuation, with each run of one mark as a single one.

    bool operator==(const OpeningLine&) const = default;
};

/// Whether the line tells of the launch, the machine, the time or an ending. These differ between attempts at one
/// training.
bool tellsOfLaunch(std::string_view shape)
{
    const bool hasId = !std::ranges::search_n(shape, 6, true, {}, isDigit).empty();
    return hasId || shape.find_first_of("/\\\3\4\5") != std::string_view::npos ||
           containsAny(lowerCase(shape),
                       {"restart", "retry", "requeu", "error", "warn", "slurm", "wandb", "hostname"}) ||
           hasWord(shape, {"job", "jobid", "pid", "id", "process", "started", "attempt", "commit", "dir", "directory",
                           "output"}) ||
           hasWord(shape, {"node", "host", "port", "rank", "gpu", "gpus", "cuda", "device", "memory", "disk", "mb",
                           "gb", "mib", "gib"}) ||
           hasWord(shape, {"time", "took", "date", "elapsed", "s", "ms", "sec", "seconds"}) ||
           hasWord(shape, {"done", "finished", "complete", "completed", "ready", "killed"});
}

/// Has no words if the line cannot label an attempt.
OpeningLine openingLineOf(std::string_view text, bool onlyModels)
{
    constexpr std::size_t mostWords = 16;
    LineShape shape;
    shape.scan(text);
    const std::string_view message = withoutLoggerPrefix(shape.text());
    if (tellsOfLaunch(message) ||
        (onlyModels && (!contains(message, "Training ") || std::ranges::any_of(message, blank::isNumber))))
        return {};
    OpeningLine line{{""}, ""};
    Slot slot = SlotFinder(shape.text()).slotIn(message);
    for (const char& c : message) {
        std::string& word = line.words.back();
        const bool joins =
            (c == '-' || c == '.') && !word.empty() && &c != &message.back() && (&c)[1] != c && (&c)[1] != ' ';
        if (blank::isNumber(c))
            word += shape.cutOut()[slot++];
        else if (isLetter(c) || isDigit(c) || c == '_' || (c & 0x80) != 0 || joins)
            word += c;
        else if (c != ' ' && !line.marks.ends_with(c))
            line.marks += c;
        if (!word.empty() && !blank::isNumber(c) && word.back() != c)
            line.words.emplace_back();
    }
    std::erase(line.words, "");
    return line.words.size() > mostWords ? OpeningLine() : line;
}

/// The words of `line` that `other` lacks at that place. A number comes with the word before it.
std::vector<std::string> ownWords(const OpeningLine& line, const OpeningLine& other)
{
    std::vector<std::string> own;
    for (std::size_t i = 0; i < line.words.size(); ++i) {
        const std::string& word = line.words[i];
        if (line.words.size() == other.words.size() ? word != other.words[i]
                                                    : std::ranges::count(other.words, word) == 0)
            own.push_back(i > 0 && isDigit(word[0]) ? line.words[i - 1] + "-" + word : word);
    }
    return own;
}

} // namespace

std::pair<std::string, std::string> tellOpeningsApart(const std::deque<std::string>& first,
                                                      const std::deque<std::string>& later, bool onlyModels)
{
    constexpr std::size_t mostOwnWords = 4;
    std::vector<OpeningLine> before(first.size());
    std::vector<OpeningLine> now(later.size());
    const auto parse = [&](const std::string& text) { return openingLineOf(text, onlyModels); };
    std::ranges::transform(first, before.rbegin(), parse);
    std::ranges::transform(later, now.rbegin(), parse);
    std::vector<std::string> firstName;
    std::vector<std::string> laterName;
    // Both are in reverse, so an index is a distance from the attempt's first row.
    for (std::size_t i = 0; i < before.size() && laterName.size() < mostOwnWords; ++i) {
        const OpeningLine& old = before[i];
        if (old.words.empty() || std::ranges::count(now, old) > 0)
            continue;
        const auto isOfItsKind = [&](const OpeningLine& line) {
            if (line.words.empty() || line.marks != old.marks || std::ranges::count(before, line) > 0)
                return false;
            const bool isTitle = !contains(old.marks, ":") && std::max(old.words.size(), line.words.size()) <= 3;
            return line.words.front() == old.words.front() || (isTitle && i < now.size() && &line == &now[i]);
        };
        const auto line = std::ranges::find_if(now, isOfItsKind);
        if (line == now.end())
            continue;
        const std::vector<std::string> was = ownWords(old, *line);
        const std::vector<std::string> is = ownWords(*line, old);
        if (was.empty() || is.empty() || std::max(was.size(), is.size()) > mostOwnWords)
            continue;
        firstName.insert(firstName.begin(), was.begin(), was.end());
        laterName.insert(laterName.begin(), is.begin(), is.end());
    }
    return {joined(firstName, " "), joined(laterName, " ")};
}

void Headings::note(const ConsoleLine& line, bool isData, bool givesResults)
{
    // Another library may print an epoch of its own beside its throughput.
    const bool givesEpoch = line.epoch && line.epochName.empty() && (!isData || !line.counter || givesResults);
    if (givesEpoch && line.epoch != m_epoch) {
        if (!m_epoch && m_meansWithoutEpoch > 0 && !m_plan.epochBeforeHeadings)
            m_plan.revise(m_plan.epochBeforeHeadings, std::optional(*line.epoch - 1));
        m_meansTotal.reset();
        m_label = Split::Unknown;
        m_epoch = line.epoch;
    }
    if (givesEpoch && line.epochTotal)
        m_epochTotal = line.epochTotal;
    if (line.counter && (isData || m_epoch))
        m_count.reset();
    if (!line.values.empty() || !line.unreadName.empty() || !line.unclear.empty())
        return;
    if (line.hasNamedCounter() && !m_epoch && std::ranges::count(line.words, ' ') < 2) {
        m_counterName = line.counter->name;
        m_count = line.counter->count;
        m_total = line.counter->total;
    }
    if (line.label != Split::Unknown) {
        m_label = line.label;
        m_words = line.words;
        m_underLabel.clear();
        m_evaluationCount = -1;
    }
}

bool Headings::inheritsLabel(const ConsoleLine& line, NameId first)
{
    const std::optional<Step> before = std::exchange(m_evaluationCount, std::nullopt);
    if (!isHeldOut(m_label) || line.label != Split::Unknown || line.style == LineStyle::Dictionary ||
        splitNamedIn(m_names[first].text) != Split::Unknown)
        return false;
    if (line.counter) {
        // An evaluation may print its batches just as training does, but it counts them from the beginning.
        const Step count = line.counter->count;
        const bool isBatch =
            before && m_trainingCount && count > *before && !line.epoch &&
            line.counter->form != PrintedCounter::Form::Bar && line.style != LineStyle::RunningMeans &&
            (before == -1 ? count <= *m_trainingCount / 2 : count <= m_trainingCount || count - 1 == before);
        m_evaluationCount = isBatch ? std::optional(count) : std::nullopt;
        return isBatch;
    }
    // With neither counters nor epochs, nothing would show where the training's lines begin again.
    if (!(m_trainingCount || m_epoch || m_count) || m_underLabel.size() == 64 ||
        std::ranges::count(m_underLabel, first) > 0)
        return false;
    m_underLabel.push_back(first);
    return true;
}

void Headings::complete(ConsoleLine& line, NameId first)
{
    if (inheritsLabel(line, first)) {
        line.label = m_label;
        line.words = line.words.empty() ? m_words : line.words;
    } else {
        // The summary below a series of `Test: [9/10]` lines is the evaluation's too.
        m_label = line.counter ? line.label : Split::Unknown;
        m_words.clear();
        m_underLabel.clear();
    }
    if (line.counter) {
        m_trainingCount = isHeldOut(line.label) ? m_trainingCount.value_or(0) : line.counter->count;
    } else if (!line.epoch && line.style != LineStyle::Dictionary) {
        // A name's first line settles whether it stands in a block below a counter.
        if (m_underCounter.try_emplace(first, m_count.has_value()).first->second && m_count)
            line.counter = {PrintedCounter::Form::Named, m_counterName, *m_count, m_total};
    }
}

bool Headings::adaptRunningMeans(Row& row)
{
    const Counter counter = std::exchange(row.counter, std::nullopt).value_or(Counter());
    const bool isFull = counter.count == counter.total;
    if (m_meansTotal && counter.total != m_meansTotal)
        row.label = Split::Validation;
    else if (isFull && m_epoch)
        m_meansTotal = counter.total;
    if (!m_epoch && isFull) {
        ++m_meansWithoutEpoch;
        row.epoch = m_plan.epochBeforeHeadings;
    }
    return m_epoch || isFull;
}

} // namespace stepwatch
