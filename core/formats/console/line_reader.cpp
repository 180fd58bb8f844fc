#include "stepwatch/formats/console/line_reader.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/formats/console/counter_words.h"
#include "stepwatch/formats/console/printed_tokens.h"
#include "stepwatch/formats/console/printed_words.h"

#include <algorithm>

namespace stepwatch {
namespace {

class LineReader {
public:
    LineReader(std::string_view text, ConsoleLine& line)
        : m_rest(text), m_start(text.data()), m_line(line), m_heading(line.tag)
    {}

    void read()
    {
        while (!m_rest.empty() && m_line.values.size() <= limits::metricsPerRun) {
            const char c = m_rest.front();
            if (c == ' ')
                takeSpaces();
            else if (c == ':' || c == '=')
                takeAfterMark();
            else if (c == '[' || c == '(')
                takeBracket();
            else if (c == '\'' || c == '"')
                takeQuotedKey();
            else if (endsWord[static_cast<unsigned char>(c)] || startsWithDrawing(m_rest))
                takeSeparator();
            else if (!(startsWithNumber(m_rest) && takeBareNumber()))
                takeWord();
        }
        dropPhrase();
    }

private:
    bool hasData() const { return !m_line.values.empty(); }

    void takeSpaces()
    {
        const std::string_view next = withoutSpaces(m_rest);
        // Numbers are often padded to a width. Names hold single spaces only.
        const bool continues = startsWithNumber(next) || startsWithMark(next) || next.starts_with('[');
        if (m_rest.size() - next.size() > 1 && !continues)
            dropPhrase();
        m_rest = next;
    }

    void takeSeparator()
    {
        dropPhrase();
        m_line.isPunctuated = m_line.isPunctuated || m_rest.starts_with('|');
        if (m_rest.front() == '{')
            m_line.isDictionary = m_line.isDictionary || m_rest.starts_with("{'") || m_rest.starts_with("{\"");
        if (m_rest.starts_with('}'))
            m_group = {};
        m_rest.remove_prefix(startsWithDrawing(m_rest) ? 3 : 1);
    }

    void takeWord()
    {
        std::string_view word = m_rest.substr(0, wordLength(m_rest));
        // A counter with no space before its number, as in `Epoch3`.
        if (const std::size_t digits = hasData() || !isDigit(word.back()) ? 0 : word.find_first_of("0123456789");
            digits > 1 && digits != std::string_view::npos &&
            word.find_first_not_of("0123456789/", digits) == std::string_view::npos &&
            counterWord(word.substr(0, digits)) != CounterWord::None)
            word = word.substr(0, digits);
        m_rest.remove_prefix(word.size());
        const auto isOfNames = [](char c) { return isLetter(c) || static_cast<unsigned char>(c) >= 0x80; };
        if (isOfNames(word.front()) || std::ranges::any_of(word, isOfNames) ||
            (m_phrase.words > 0 && std::ranges::all_of(word, isDigit)))
            m_phrase.add(word);
        else
            dropPhrase();
    }

    /// Words that name nothing may still label what follows them.
    void dropPhrase()
    {
        const Phrase phrase = std::exchange(m_phrase, {});
        if (phrase.words == 0)
            return;
        m_heading = phrase.words == 1 ? phrase.text : std::string_view();
        if (!hasData())
            return noteOpeningWords(phrase, phrase.words);
        if (const Split split = splitNamedIn(phrase.text); split != Split::Unknown && phrase.words <= 3)
            m_group = split == Split::Training || isHeldOut(m_line.label) ? "" : groupOf(split);
    }

    void noteOpeningWords(const Phrase& phrase, std::size_t unexplained)
    {
        if (unexplained == 0 && !contains(phrase.text, "("))
            return;
        const Split split = splitNamedIn(phrase.text);
        m_line.label = split == Split::Unknown ? m_line.label : split;
        m_line.proseWords += split == Split::Unknown ? unexplained : 0;
        m_line.isRemark = m_line.isRemark || phrase.anyWord(isRemarkWord);
    }

    static std::string_view groupOf(Split split) { return split == Split::Test ? "test" : "val"; }

    void takeBracket()
    {
        if (takeCounter(false) || takeUnnamedCounter())
            return;
        // A unit or a qualifier that ends a name: `time (ms): 5`, `LR (group 0)=1`.
        const std::size_t closing = m_rest.substr(0, lookAhead).find(m_rest.front() == '(' ? ')' : ']');
        if (m_phrase.words > 0 && closing != std::string_view::npos &&
            startsWithMark(withoutSpaces(m_rest.substr(closing + 1)))) {
            m_phrase.add(m_rest.substr(0, closing + 1));
            m_rest.remove_prefix(closing + 1);
            return;
        }
        dropPhrase();
        m_rest.remove_prefix(1);
    }

    void takeQuotedKey()
    {
        const std::size_t closing = m_rest.substr(0, 256).find(m_rest.front(), 1);
        dropPhrase();
        if (closing == std::string_view::npos || closing == 1 || !m_rest.substr(closing + 1).starts_with(':')) {
            m_rest.remove_prefix(1);
            return;
        }
        m_phrase.add(m_rest.substr(1, closing - 1));
        m_rest.remove_prefix(closing + 1);
        takeAfterMark(true);
    }

    void takeAfterMark(bool isQuoted = false)
    {
        const char mark = m_rest.front();
        m_rest = withoutSpaces(m_rest.substr(1));
        skipPrefix(m_rest, "\t");
        if (m_phrase.words == 0 || takeCounter(true) || takeValue())
            return;
        const std::string_view name = m_phrase.text;
        const bool startsLikeNumber = startsWithNumber(m_rest) && !startsWithDuration(m_rest);
        if (const std::size_t length = decimalCommaLength(m_rest); length > 0 && m_line.unclear.empty())
            m_line.unclear = {name.data(), m_rest.data() + length};
        else if (startsLikeNumber && m_line.unreadName.empty())
            m_line.unreadName = name;
        if (isOneOf(lowerCase(name), {"mode", "phase", "split", "stage"})) {
            m_line.label = splitNamedIn(takeText(m_rest));
        } else if (isQuoted && m_rest.starts_with('{')) {
            m_group = name;
        } else if (isQuoted || mark == '=' ||
                   (startsWithNumber(m_rest) && (hasData() || !(startsWithTotal(m_rest) || m_line.epoch)))) {
            const std::string_view text = takeText(m_rest);
            const bool isSetting =
                text.starts_with('\'') || isOneOf(text, {"None", "True", "False", "null", "true", "false"});
            m_line.settingValues += isSetting ? 1 : 0;
        } else {
            const bool isHeading = !hasData() || splitNamedIn(name) != Split::Unknown;
            dropPhrase();
            if (!isHeading && !startsWithName(m_rest))
                takeText(m_rest);
        }
        m_phrase = {};
    }

    static bool startsWithTotal(std::string_view text)
    {
        const auto count = takePrintedCount(text, false);
        return count && count->total;
    }

    static bool startsWithName(std::string_view text)
    {
        const std::string_view after = withoutSpaces(text.substr(wordLength(text.substr(0, lookAhead))));
        return startsWithMark(after) || startsWithNumber(after);
    }

    bool takeBareNumber()
    {
        if (m_phrase.words == 0)
            return takeCounterBeforeWord() || takeUnnamedCounter() || skipNamelessNumber();
        if (takeCounter(false))
            return true;
        if (takeThresholdOfName())
            return true;
        if (numberIsPartOfName())
            return false;
        if (m_phrase.words > 1 && isOneOf(m_phrase.lastWord, {"is", "was"})) {
            m_phrase.text = trimmed(m_phrase.text.substr(0, m_phrase.text.size() - m_phrase.lastWord.size()));
            m_phrase.words -= 1;
        }
        if (m_phrase.words <= 3 && !m_phrase.anyWord(isProseWord) && takeValue())
            return true;
        dropPhrase();
        return takeUnnamedCounter();
    }

    /// Whether the next number is part of a name, as in `block 03 load: 2`, rather than a value, as in `loss 3 acc: 2`.
    bool numberIsPartOfName() const
    {
        const std::string_view ahead = m_rest.substr(0, lookAhead);
        const auto digits = isLetter(ahead.front())
                                ? 3
                                : static_cast<std::size_t>(std::ranges::find_if_not(ahead, isDigit) - ahead.begin());
        const std::size_t stop = ahead.find_first_of(".:=|,;\t([", digits);
        return digits != 0 && stop != std::string_view::npos && startsWithMark(ahead.substr(stop)) &&
               (stop == digits || ahead[digits] == ' ' || ahead[digits] == '/') &&
               (!soundsMeasured(m_phrase.lastWord) || m_phrase.anyWord(isProseWord)) &&
               (digits != 3 || isDigit(ahead.front()) || m_phrase.anyWord(isProseWord)) &&
               !contains(ahead.substr(0, stop), "  ");
    }

    /// Takes a threshold that ends a name, such as the `.5` of `AP .5: 0.3`.
    bool takeThresholdOfName()
    {
        const std::string_view number = m_rest.substr(0, m_rest.substr(0, 6).find(": "));
        if (number.size() > 4 || number.size() == m_rest.size() || !contains(number, ".") ||
            !startsWithNumber(m_rest.substr(number.size() + 2)))
            return false;
        m_phrase.add(number);
        m_rest.remove_prefix(number.size());
        return true;
    }

    /// ESPnet writes `3epoch:train:101-200batch:`.
    bool takeCounterBeforeWord()
    {
        ConsoleScanner scanner(m_rest);
        auto count = hasData() ? std::nullopt : scanner.takeCount();
        count = count && scanner.take("-") ? scanner.takeCount() : count;
        if (count && !m_line.epoch && scanner.take("epoch"))
            m_line.epoch = static_cast<double>(*count);
        else if (count && m_line.epoch && scanner.take("batch"))
            m_line.counter = {PrintedCounter::Form::Named, "batch", *count};
        else
            return false;
        m_rest = scanner.rest();
        return true;
    }

    bool skipNamelessNumber()
    {
        std::string_view rest = m_rest;
        const bool isNumber = takePrintedValue(rest) && !startsWithMark(rest);
        m_rest = isNumber ? rest : m_rest;
        return isNumber;
    }

    bool takeValue()
    {
        std::string_view rest = m_rest;
        std::optional<PrintedNumber> number = takePrintedValue(rest);
        // Before any value, `10/100` is mostly a counter.
        if (!number && (hasData() || m_line.counter || soundsMeasured(m_phrase.lastWord)))
            number = takeSlashedPair(rest);
        if (!number)
            return false;
        m_rest = rest;
        const Phrase phrase = std::exchange(m_phrase, {});
        if (phrase.lastWord.starts_with("--") && phrase.lastWord.size() > 2 && isLetter(phrase.lastWord[2])) {
            ++m_line.settingValues;
            return true;
        }
        // timm heads its lines `Train: 3 [50/1251]`, and others `Test 3, loss: 1.5`.
        const bool isTimms = withoutSpaces(rest).starts_with('[');
        if (!hasData() && !m_line.epoch && !m_line.counter && (isTimms || rest.starts_with(',')) && phrase.words == 1 &&
            std::ranges::all_of(number->text, isDigit) && std::ranges::all_of(phrase.text, isLetter) &&
            splitNamedIn(phrase.text) != Split::Unknown && !soundsMeasured(phrase.text)) {
            m_line.label = splitNamedIn(phrase.text);
            m_line.epoch = number->value;
            m_line.countsEpochsFromZero = isTimms;
            return true;
        }
        addValue(phrase.text, *number);
        return true;
    }

    /// In `train loss 1, acc 2, val loss 3, acc 4`, the second `acc` is validation's.
    void addValue(std::string_view name, const PrintedNumber& number)
    {
        constexpr std::size_t mostCompared = 32;
        std::string_view group = m_group;
        std::vector<PrintedValue>& values = m_line.values;
        if (group.empty() && values.size() < mostCompared) {
            const auto same = std::ranges::find(values, name, &PrintedValue::name);
            for (auto between = same; between != values.end(); ++between) {
                if (const Split split = splitNamedIn(between->name); split != Split::Unknown && between != same)
                    group = split == Split::Training ? "" : groupOf(split);
            }
        }
        if (values.empty())
            m_line.opening = {m_start, name.data()};
        values.push_back({name, number.value, number.text, group, number.unit, number.mean, m_heading});
        if (number.second)
            values.push_back({name, *number.second, number.text, group, {}, {}, m_heading});
    }

    /// If the phrase ends in a word such as `step`, takes the count after it.
    bool takeCounter(bool afterMark)
    {
        const std::string_view word(m_phrase.lastWord.begin(), std::ranges::find_if(m_phrase.lastWord, [](char c) {
                                        return c == '(' || c == '[';
                                    }));
        CounterWord kind = counterWord(word);
        // modded-nanogpt's oldest records open with `s:12`.
        if (word == "s" && word.data() == m_start && afterMark)
            kind = CounterWord::Step;
        if (kind == CounterWord::None)
            return false;
        const std::string before = lowerCase(m_phrase.wordBefore);
        kind = before == "global" && kind != CounterWord::Epoch ? CounterWord::GlobalStep : kind;
        const bool standsAlone = m_phrase.words == 1 || isOneOf(before, {"global", "at", "train", "training"});
        const bool isTaken = kind == CounterWord::Epoch ? m_line.epoch.has_value()
                                                        : m_line.counter && m_line.counter->form >= formOf(kind);
        const bool isOpeningStep = m_line.counter && m_line.counter->name.data() == m_start && !m_line.epoch;
        if ((hasData() && (!standsAlone || kind == CounterWord::OpeningStep)) || isTaken ||
            (isOpeningStep && kind != CounterWord::Epoch) ||
            isOneOf(before, {"per", "total", "max", "num", "warmup", "every", "each", "next", "accumulation"}))
            return false;
        std::string_view rest = m_rest;
        const std::optional<PrintedCount> count = takePrintedCount(rest, kind == CounterWord::Epoch);
        if (!count ||
            (kind == CounterWord::OpeningStep && contains(m_rest.substr(0, m_rest.size() - rest.size()), ".")))
            return false;
        // `Epoch: [3]` comes from PyTorch's ImageNet example.
        if (kind == CounterWord::Epoch)
            m_line.countsEpochsFromZero = afterMark && count->isClosed && !count->total;
        m_rest = rest;
        m_line.isPunctuated = m_line.isPunctuated || afterMark;
        const Phrase phrase = std::exchange(m_phrase, {});
        if (!hasData())
            noteOpeningWords(phrase, phrase.words - (before == "global" ? 2 : 1));
        if (isOneOf(before, {"from", "to", "until"}))
            m_line.isRemark = m_line.isRemark || !hasData();
        else if (recallsBest())
            m_line.isRemark = m_line.isRemark || (!m_line.counter && !m_line.epoch);
        else
            setCounter(kind, word, *count);
        return true;
    }

    /// In `best acc 0.9 at epoch 3`, the epoch is not the present one.
    bool recallsBest() const
    {
        return hasData() && !m_line.isDictionary && m_line.values.size() < 8 &&
               lowerCase(m_line.values.front().name.substr(0, 4)) == "best";
    }

    static PrintedCounter::Form formOf(CounterWord kind)
    {
        return kind == CounterWord::GlobalStep ? PrintedCounter::Form::Global : PrintedCounter::Form::Named;
    }

    void setCounter(CounterWord kind, std::string_view word, const PrintedCount& count)
    {
        // `Episode 5` opens a line of results, and so does any counter after an epoch; `batch: 32` may be a setting.
        const bool isVouchedFor =
            (word.data() == m_start && !m_line.isPunctuated) || (m_line.epoch && !m_line.countsLoosely);
        const bool isLoose = (kind == CounterWord::OpeningStep && !isVouchedFor) || lowerCase(word) == "epochs";
        m_line.countsLoosely = isLoose || (m_line.countsLoosely && kind == CounterWord::Epoch);
        if (kind == CounterWord::Epoch) {
            m_line.epoch = count.exact;
            m_line.epochTotal = count.total;
            m_line.epochName = hasData() || m_line.counter || !wholeStep(count.exact) ? word : std::string_view();
            return;
        }
        m_line.hasInnerCounter =
            m_line.epoch && m_line.counter && m_line.counter->form == PrintedCounter::Form::Unnamed;
        m_line.counter = {formOf(kind), word, count.whole, count.total};
    }

    /// Takes a counter with no name: `[10/20]`, `100 / 1102`, XGBoost's `[10]`, CatBoost's `10:` and a tab, or
    /// `[3][10/20]`.
    bool takeUnnamedCounter()
    {
        const bool bracketed = m_rest.starts_with('[') || m_rest.starts_with('(');
        std::string_view rest = m_rest;
        const bool isInner = m_line.counter && m_line.counter->form != PrintedCounter::Form::Unnamed;
        // PyTorch's tutorial ends its lines with the counter: `loss: 2.3 [64/60000]`.
        const bool mayTrail =
            m_rest.starts_with('[') && !m_line.counter && !m_line.epoch && m_line.label == Split::Unknown;
        if (!hasData() && !isInner && !m_line.epoch && takeEpochAndBatch())
            return true;
        const auto count = (hasData() && !mayTrail) || isInner ? std::nullopt : takePrintedCount(rest, false);
        if (!count || (hasData() && !(count->total && rest.empty())))
            return false;
        const bool opensLine = m_rest.data() == m_start;
        const bool isLone = m_rest.starts_with('[') ? count->isClosed : opensLine && rest.starts_with(":\t");
        if (!isLone && !(count->total && (bracketed || !startsWithDuration(withoutSpaces(rest)))))
            return false;
        if (m_line.counter && !m_line.epoch)
            m_line.epoch = static_cast<double>(m_line.counter->count);
        m_line.counter = {PrintedCounter::Form::Unnamed, {}, count->whole, count->total};
        m_line.countsRounds =
            isLone && !count->total && !m_line.epoch && (rest.starts_with('\t') || rest.starts_with(":\t"));
        m_line.isKerasBar = opensLine && !bracketed && count->total && startsLikeKerasBar(rest);
        dropPhrase();
        m_rest = rest;
        return true;
    }

    /// Takes an epoch and a batch such as `[3, 2000]` or `[3,100]`, but not `[1,100/5,000]`.
    bool takeEpochAndBatch()
    {
        const std::size_t comma = m_rest.starts_with('[') ? m_rest.substr(0, 12).find(',') : std::string_view::npos;
        const auto epoch =
            comma == std::string_view::npos ? std::nullopt : parseInteger(trimmed(m_rest.substr(1, comma - 1)));
        std::string_view rest = epoch ? withoutSpaces(m_rest.substr(comma + 1)) : std::string_view();
        const auto batch = epoch ? takePrintedCount(rest, false) : std::nullopt;
        if (!batch || !rest.starts_with(']') || (batch->total >= 1000 && isDigit(m_rest[comma + 1])))
            return false;
        m_line.epoch = static_cast<double>(*epoch);
        m_line.counter = {PrintedCounter::Form::Unnamed, {}, batch->whole, batch->total};
        dropPhrase();
        m_rest = rest;
        return true;
    }

    static bool startsLikeKerasBar(std::string_view rest)
    {
        rest = withoutSpaces(rest);
        return startsWithDrawing(rest) || rest.starts_with("- ") ||
               (rest.starts_with('[') && rest.substr(1).find_first_of("=>.") == 0);
    }

    std::string_view m_rest;
    const char* m_start;
    ConsoleLine& m_line;
    Phrase m_phrase;
    std::string_view m_group;
    std::string_view m_heading;
};

} // namespace

void readCountersAndValues(std::string_view text, ConsoleLine& line)
{
    LineReader(trimmed(text), line).read();
    // In `val Loss: 0.3 Acc: 0.9`, the first word gives the split of the whole line.
    const std::string_view first = line.values.empty() ? std::string_view() : line.values.front().name;
    const auto namesTraining = [](const PrintedValue& value) { return splitNamedIn(value.name) == Split::Training; };
    if (line.values.size() > 1 && line.label == Split::Unknown && !line.counter && contains(first, " ") &&
        isHeldOut(splitNamedIn(first.substr(0, first.find(' ')))) && std::ranges::none_of(line.values, namesTraining))
        line.label = splitNamedIn(first);
}

} // namespace stepwatch
