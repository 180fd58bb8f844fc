#include "stepwatch/formats/console/line_grammar.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/phrases.h"
#include "stepwatch/formats/console/printed_words.h"
#include "stepwatch/formats/console/value_grammar.h"

#include <utility>

namespace stepwatch {
namespace {

using CounterForm = PrintedCounter::Form;

class LineGrammar {
public:
    LineGrammar(std::string_view text, const SlotFinder& slots, LineTemplate& form)
        : m_rest(text), m_start(text.data()), m_slots(slots), m_form(form), m_names(slots, form)
    {}

    void read()
    {
        while (!m_rest.empty() && m_form.values.size() <= limits::metricsPerRun) {
            const char c = m_rest.front();
            if (c == ' ')
                takeSpaces();
            else if (c == ':' || c == '=')
                takeAfterMark();
            else if (c == '[' || c == '(')
                takeBracket();
            else if (c == '\'' || c == '"')
                takeQuotedKey();
            else if (startsWithNumber(m_rest))
                takeBareNumber();
            else if (endsWord(c))
                takeSeparator();
            else
                takeWord(wordLength(m_rest));
        }
        dropPhrase();
        m_names.tellRepeatsApart();
        judge();
    }

private:
    bool hasData() const { return !m_form.values.empty(); }

    void lowerStanding(Standing standing) { m_form.standing = std::min(m_form.standing, standing); }

    void raiseStyle(LineStyle style) { m_form.style = std::max(m_form.style, style); }

    void takeSpaces()
    {
        // Names hold single spaces only, but a mark or a counter may be padded.
        const std::string_view next = withoutSpaces(m_rest);
        if (m_rest.size() - next.size() > 1 && !startsWithMark(next) && !next.starts_with('['))
            dropPhrase();
        m_rest = next;
    }

    void takeSeparator()
    {
        dropPhrase();
        if (m_rest.starts_with('|'))
            raiseStyle(LineStyle::Punctuated);
        if (m_rest.starts_with("{'") || m_rest.starts_with("{\""))
            raiseStyle(LineStyle::Dictionary);
        if (m_rest.starts_with('}'))
            m_names.group.clear();
        m_rest.remove_prefix(1);
    }

    void takeWord(std::size_t length)
    {
        const std::string_view word = std::exchange(m_rest, m_rest.substr(length)).substr(0, length);
        if (std::ranges::any_of(word, [](char c) { return isLetter(c) || blank::isNumber(c) || (c & 0x80) != 0; }))
            m_phrase.words.push_back(word);
        else
            dropPhrase();
        // A full stop ends a sentence, unless it ends an abbreviation such as `Val.`
        if (word.size() > 4 && word.ends_with('.') && !soundsMeasured(word) && splitNamedIn(word) == Split::Unknown &&
            counterWord(word) == CounterWord::None)
            dropPhrase();
    }

    /// Words that name nothing may still say what the values after them are about.
    void dropPhrase()
    {
        const Phrase phrase = std::exchange(m_phrase, {});
        if (phrase.words.empty())
            return;
        m_names.heading = phrase.words.size() == 1 && m_slots.slotIn(phrase.text()) == noSlot ? phrase.text() : "";
        if (!hasData())
            return noteOpeningWords(phrase);
        if (phrase.words.size() <= 4 && !phrase.has(isRemarkWord))
            appendWords(phrase, m_form.laterWords);
        if (const Split split = splitNamedIn(phrase.text()); split != Split::Unknown && phrase.words.size() <= 3)
            m_names.group = isHeldOut(m_form.label) && split <= m_form.label ? "" : ValueNames::groupOf(split);
    }

    void noteOpeningWords(const Phrase& phrase)
    {
        if (const Phrase name{{phrase.words.begin(), std::ranges::find_if(phrase.words, isProseWord)}};
            soundsMeasured(name.text()))
            m_nameBeforeCounter = name;
        if (phrase.has(isRemarkWord))
            lowerStanding(Standing::Remark);
        else if (!phrase.words.empty() && splitNamedIn(phrase.text()) == Split::Unknown)
            lowerStanding(Standing::Prose);
        // `Evaluation on test` is a test, and `Evaluation on train` no training.
        for (const std::string_view word : phrase.words)
            m_form.label = std::max(m_form.label, splitNamedIn(word));
        appendWords(phrase, m_form.words);
    }

    void appendWords(const Phrase& phrase, std::string& words) const
    {
        for (const std::string_view word : phrase.words) {
            if (isLetter(word.front()) && words.size() < 200 && m_slots.slotIn(word) == noSlot && !isProseWord(word) &&
                !isOneOf(lowerCase(word), {"set", "data", "dataset", "subset", "global"}))
                words.append(words.empty() ? "" : " ").append(word.substr(0, word.find_last_not_of(".'") + 1));
        }
    }

    void takeBracket()
    {
        if (takeCounter(false) || takeLabel() || takeUnnamedCounter())
            return;
        // A unit or a qualifier may end a name: `time (ms): 5`, `LR (group 0)=1`.
        const std::size_t length = lengthInBrackets(m_rest);
        if (!m_phrase.words.empty() && length > 0 && startsWithMark(withoutSpaces(m_rest.substr(length)))) {
            m_phrase.words.push_back(m_rest.substr(0, length));
            m_rest.remove_prefix(length);
            return;
        }
        dropPhrase();
        m_rest.remove_prefix(1);
    }

    void takeQuotedKey()
    {
        const std::size_t closing = m_rest.substr(0, 256).find(m_rest.front(), 1);
        dropPhrase();
        const bool isKey =
            closing != std::string_view::npos && closing > 1 && m_rest.substr(closing + 1).starts_with(':');
        if (isKey)
            m_phrase.words.push_back(m_rest.substr(1, closing - 1));
        m_rest.remove_prefix(isKey ? closing + 1 : 1);
        if (isKey)
            takeAfterMark(true);
    }

    void takeAfterMark(bool isQuoted = false)
    {
        const char mark = m_rest.front();
        m_rest = m_rest.substr(std::min(m_rest.find_first_not_of(" \t", 1), m_rest.size()));
        if (m_phrase.words.empty() || takeCounter(true) || takeLabel() || takeValue())
            return;
        const std::string_view name = m_phrase.text();
        const bool isNumeric = startsWithNumber(m_rest) || m_rest.starts_with(blank::garbled);
        if (startsWithForm(m_rest, "#,#") && !startsWithForm(m_rest, "#,#,#") && m_form.unclear.text.empty())
            m_form.unclear = m_slots.textOf({name.data(), m_rest.data() + 3});
        else if (isNumeric && !startsWithForm(m_rest, "# day") && m_form.unreadName.text.empty())
            m_form.unreadName = m_slots.textOf(name);
        if (isQuoted && m_rest.starts_with('{')) {
            m_names.group = m_slots.slotIn(name) == noSlot ? name : "";
        } else if (isNumeric && startsWithForm(m_rest, "# / #") && !hasData()) {
            dropPhrase();
        } else if (isQuoted || mark == '=' || isNumeric || m_rest.starts_with(blank::clock) ||
                   ((namesTraining(name) || lowerCase(name) == "mode") && !startsWithPair(m_rest))) {
            takeTextValue(name);
        } else {
            const bool isHeading = !hasData() || splitNamedIn(name) != Split::Unknown;
            dropPhrase();
            if (!isHeading && !startsWithName(m_rest))
                takeTextForm(m_rest);
        }
        m_phrase = {};
    }

    void takeTextValue(std::string_view name)
    {
        constexpr std::size_t mostLabels = 8;
        std::string_view text = takeTextForm(m_rest);
        if (text.starts_with('\'') || isOneOf(text, {"None", "True", "False", "null", "true", "false"}))
            ++m_settings;
        if (text.size() > 2 && (text.starts_with('\'') || text.starts_with('"')))
            text = text.substr(1, text.size() - 2);
        if (isOneOf(lowerCase(name), {"mode", "phase", "split", "stage"}) && splitNamedIn(text) != Split::Unknown)
            m_form.label = splitNamedIn(text);
        else if (!text.empty() && isLetter(text.front()) && m_form.labels.size() < mostLabels)
            m_form.labels.emplace_back(name, m_slots.textOf(text));
    }

    static std::string_view afterWord(std::string_view text)
    {
        return withoutSpaces(text.substr(wordLength(text.substr(0, lookAhead))));
    }

    static bool startsWithPair(std::string_view text) { return startsWithMark(afterWord(text)); }

    static bool startsWithName(std::string_view text)
    {
        return startsWithPair(text) || startsWithNumber(afterWord(text));
    }

    void takeBareNumber()
    {
        if (takeCounter(false) || takeLabel() || takeCounterBeforeWord())
            return;
        if (numberIsPartOfName())
            return takeWord(1);
        if (m_phrase.words.size() > 1 && isOneOf(m_phrase.last(), {"is", "was"}))
            m_phrase.words.pop_back();
        if (!hasData() && m_rest.starts_with(blank::decimal))
            dropSentenceBeforeResult();
        const bool isName = m_phrase.words.size() <= 3 && !m_phrase.has(isProseWord);
        if (!m_phrase.words.empty() && isName && takeValue())
            return;
        dropPhrase();
        if (!takeUnnamedCounter() && !takeValueForm(m_rest, m_slots))
            m_rest.remove_prefix(1);
    }

    /// In `Finished with mean loss 0.5`, only the words after `with` are the name.
    void dropSentenceBeforeResult()
    {
        std::vector<std::string_view>& words = m_phrase.words;
        const auto start = std::find_if(words.rbegin(), words.rend(), isProseWord).base();
        Phrase name{{start, words.end()}};
        if (start == words.begin() || !soundsMeasured(name.text()))
            return;
        words.erase(start, words.end());
        dropPhrase();
        m_phrase = std::move(name);
    }

    /// Whether the next number is part of a name, as in `block 03 load: 2` and `AP .5: 0.3`, rather than a value, as in
    /// `loss 3 acc: 2`.
    bool numberIsPartOfName() const
    {
        if (m_phrase.words.empty() || !blank::isNumber(m_rest.front()))
            return false;
        if (startsWithForm(m_rest, "~: ~"))
            return true;
        const std::string_view ahead = m_rest.substr(0, lookAhead);
        const std::size_t stop = ahead.find_first_of(":=|,;\t([\2", 1);
        const bool isProse = m_phrase.has(isProseWord) && !contains(ahead.substr(0, stop), ". ");
        return stop != std::string_view::npos && startsWithMark(ahead.substr(stop)) &&
               (stop == 1 || ahead[1] == ' ' || ahead[1] == '/') && !contains(ahead.substr(0, stop), "  ") &&
               (isProse ||
                (ahead.front() == blank::whole && !m_phrase.has(isProseWord) && !soundsMeasured(m_phrase.last()) &&
                 std::ranges::count(ahead.substr(0, stop), blank::whole) == 1));
    }

    bool takeValue()
    {
        std::optional<ValueForm> value = takeValueForm(m_rest, m_slots);
        // Before any value, `10/100` is mostly a counter.
        if (!value && (hasData() || m_form.counter || soundsMeasured(m_phrase.last())))
            value = takeSlashedForm(m_rest, m_slots);
        if (!value)
            return false;
        const Phrase phrase = std::exchange(m_phrase, {});
        if (phrase.last().starts_with("--") && phrase.last().size() > 2 && isLetter(phrase.last()[2])) {
            ++m_settings;
            return true;
        }
        // `Best acc: 0.9` is a curve, but `Saved best model with acc: 0.9` and `acc: 0.8 --> 0.9` are remarks.
        const bool isSentence = phrase.words.size() > 3 || std::ranges::count_if(phrase.words, isRemarkWord) > 1;
        if (!hasData() && ((isSentence && phrase.has(isRemarkWord)) || startsWithForm(m_rest, " --> ~") ||
                           startsWithForm(m_rest, " -> ~")))
            lowerStanding(Standing::Remark);
        m_form.qualifiers += value->qualifiers;
        m_names.add(phrase.text(), *value);
        if (value->second != noSlot)
            m_names.add(phrase.text(), {.slot = value->second});
        return true;
    }

    /// If the phrase ends in a word such as `fold`, takes the number after it.
    bool takeLabel()
    {
        const std::string_view word = m_phrase.last();
        const bool isLabel = hasData() ? m_phrase.words.size() == 1 && surelyNamesTraining(word) : namesTraining(word);
        const auto count = isLabel ? takeCountForm(m_rest, m_slots, false) : LineTemplate::Count();
        if (!count)
            return false;
        m_form.labels.emplace_back(word, ShapeText{{blank::whole}, count.slot});
        m_phrase.words.pop_back();
        dropPhrase();
        return true;
    }

    /// If the phrase ends in a word such as `step`, takes the count after it.
    bool takeCounter(bool afterMark)
    {
        const std::string_view word = m_phrase.last().substr(0, m_phrase.last().find_first_of("(["));
        CounterWord kind = counterWord(word);
        const std::string before = lowerCase(m_phrase.last(1));
        if (kind == CounterWord::None ||
            isOneOf(before, {"per", "total", "max", "num", "warmup", "every", "each", "next", "accumulation"}))
            return false;
        const bool isEpoch = kind == CounterWord::Epoch;
        kind = before == "global" && !isEpoch ? CounterWord::GlobalStep : kind;
        const CounterForm form = kind == CounterWord::GlobalStep ? CounterForm::Global : CounterForm::Named;
        const bool standsAlone = before.empty() || isOneOf(before, {"global", "at", "train", "training"});
        const bool isTaken = isEpoch ? bool(m_form.epoch)
                                     : m_form.counter && (m_form.counter.form >= form ||
                                                          (m_counterWord.data() == m_start && !m_form.epoch));
        // The best result so far may come before the line's own opening.
        const bool opens = m_form.values.size() == 1 && startsWithBest() && !m_form.counter && !recallsBest(before);
        if (isTaken || (hasData() && (!standsAlone || (kind == CounterWord::OpeningStep && !opens))))
            return false;
        LineTemplate::Count count = takeCountForm(m_rest, m_slots, kind != CounterWord::OpeningStep);
        if (!count)
            return false;
        if (afterMark && kind != CounterWord::OpeningStep)
            raiseStyle(LineStyle::Punctuated);
        Phrase phrase = std::exchange(m_phrase, {});
        m_form.label = std::max(m_form.label, hasData() ? Split::Unknown : splitNamedIn(phrase.last()));
        phrase.words.resize(phrase.words.size() - (before == "global" ? 2 : 1));
        if (!hasData())
            noteOpeningWords(phrase);
        if (isOneOf(before, {"from", "to", "until"}) || recallsBest(before)) {
            if (!hasData() || (recallsBest(before) && !m_form.counter && !m_form.epoch))
                lowerStanding(Standing::Remark);
            return true;
        }
        // `Batch 5` opens a line of results, and so does any counter after an epoch; `batch: 32` may be a setting.
        if (mayNameSetting(word) && (isEpoch || ((word.data() != m_start || afterMark) && !m_form.epoch)))
            m_looseCounters += count.total == noSlot ? 1 : 0;
        count.form = form;
        count.name = word;
        setCounter(std::move(count), isEpoch, word);
        // The counter may stand between a name and its value: `Loss at step 10: 0.5`.
        if (!hasData() && !m_nameBeforeCounter.words.empty() &&
            (startsWithForm(m_rest, " : ~") || startsWithForm(m_rest, " = ~") || startsWithForm(m_rest, " is ~"))) {
            m_rest.remove_prefix(m_rest.find_first_of("\1\2"));
            m_phrase = m_nameBeforeCounter;
            m_form.standing = m_form.standing == Standing::Prose ? Standing::Tidy : m_form.standing;
            takeValue();
        }
        return true;
    }

    void setCounter(LineTemplate::Count count, bool isEpoch, std::string_view word)
    {
        if (!isEpoch) {
            m_form.innerCounter = std::exchange(m_form.counter, std::move(count));
            m_counterWord = word;
            return;
        }
        const bool isWhole = *std::find_if(word.end(), m_rest.begin(), blank::isNumber) == blank::whole;
        if (!hasData() && !m_form.counter && isWhole)
            count.name.clear();
        m_form.epoch = std::move(count);
    }

    bool startsWithBest() const
    {
        return hasData() && m_form.style != LineStyle::Dictionary &&
               lowerCase(m_form.values.front().name.text.substr(0, 4)) == "best";
    }

    /// In `best acc 0.9 at epoch 3`, the epoch is not the present one. In `best_acc 0.9 | step 3 | loss 2`, the step
    /// is.
    bool recallsBest(std::string_view wordBefore) const
    {
        return startsWithBest() &&
               (wordBefore == "at" || std::ranges::none_of(m_rest.substr(0, 4096), blank::isNumber));
    }

    /// Takes `3epoch`, or the end of a range of batches such as `101-200batch`.
    bool takeCounterBeforeWord()
    {
        const Slot slot = m_slots.slotIn(m_rest);
        if (hasData() || !m_phrase.words.empty())
            return false;
        if (!m_form.epoch && skipForm(m_rest, "#epoch"))
            m_form.epoch = {.slot = slot};
        else if (m_form.epoch && skipForm(m_rest, "#-#batch"))
            m_form.counter = {CounterForm::Named, "batch", slot + 1};
        else
            return false;
        return true;
    }

    /// Takes counters with no name: `[10/20]`, `100 / 1102`, `[10]`, or an epoch before one: `[3][10/20]`, `[3, 2000]`.
    bool takeUnnamedCounter()
    {
        const bool isSquare = m_rest.starts_with('[');
        // A counter may end the line: `loss: 2.3 [64/60000]`.
        const bool mayTrail = isSquare && !m_form.counter && !m_form.epoch && m_form.label == Split::Unknown;
        if ((m_form.counter && m_form.counter.form != CounterForm::Unnamed) || (hasData() && !mayTrail))
            return false;
        std::string_view rest = m_rest;
        const Slot first = m_slots.slotIn(rest);
        const bool hasEpoch = !hasData() && !m_form.epoch && skipForm(rest, "[ #, ");
        LineTemplate::Count count = takeCountForm(rest, m_slots, false);
        const bool isWhole = hasEpoch ? rest.starts_with(']') : count.total != noSlot || startsWithForm(m_rest, "[ #]");
        if (!count || !isWhole || (hasData() && (count.total == noSlot || !rest.empty())))
            return false;
        if (hasEpoch || (m_form.counter && !m_form.epoch))
            m_form.epoch = {.slot = hasEpoch ? first : m_form.counter.slot};
        count.form = CounterForm::Unnamed;
        m_form.counter = std::move(count);
        dropPhrase();
        m_rest = rest;
        return true;
    }

    /// Draws the conclusions that need the whole line.
    void judge()
    {
        const auto anyName = [&](const auto& test) {
            return std::ranges::any_of(m_form.values, [&](const auto& value) { return test(value.name.text); });
        };
        const bool isNamed = m_form.counter && m_form.counter.form >= CounterForm::Named;
        if (m_settings >= (isNamed && m_looseCounters == 0 ? 8 : 3) || (!hasData() && m_settings > 0) ||
            (m_looseCounters > 0 && (!anyName(soundsMeasured) || m_settings > 0)))
            lowerStanding(Standing::Setting);
        else if (m_looseCounters > 0)
            lowerStanding(Standing::Prose);
        // `Testing best model` is a heading, whatever else it mentions.
        if (const std::string_view verb = std::string_view(m_form.words).substr(0, m_form.words.find(' '));
            m_form.standing == Standing::Remark && !hasData() && verb.ends_with("ing") && isHeldOut(splitNamedIn(verb)))
            m_form.standing = Standing::Prose;
        // In `val Loss: 0.3 Acc: 0.9`, the first word gives the split of the whole line.
        const std::string_view first = hasData() ? std::string_view(m_form.values.front().name.text) : "";
        const Split split = contains(first, " ") ? splitNamedIn(first.substr(0, first.find(' '))) : Split::Unknown;
        if (m_form.values.size() > 1 && m_form.label == Split::Unknown && !m_form.counter && isHeldOut(split) &&
            !anyName([](std::string_view name) { return splitNamedIn(name) == Split::Training; }))
            m_form.label = split;
    }

    std::string_view m_rest;
    const char* m_start;
    const SlotFinder& m_slots;
    LineTemplate& m_form;
    Phrase m_phrase;
    Phrase m_nameBeforeCounter;
    std::string_view m_counterWord;
    ValueNames m_names;
    std::size_t m_settings = 0;      ///< The number of values such as `None`, `True` and quoted text.
    std::size_t m_looseCounters = 0; ///< The number of counters that could be settings.
};

} // namespace

void readCountersAndValues(std::string_view text, const SlotFinder& slots, LineTemplate& form)
{
    LineGrammar(trimmed(text), slots, form).read();
}

} // namespace stepwatch
