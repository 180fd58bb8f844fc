// Learns what a shape means: from a dialect's rule if one matches, and otherwise from the general grammar.

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/dialects.h"
#include "stepwatch/formats/console/line_grammar.h"
#include "stepwatch/formats/console/line_prefix.h"
#include "stepwatch/formats/console/printed_words.h"
#include "stepwatch/formats/console/value_grammar.h"

#include <mutex>

#include <re2/re2.h>

namespace stepwatch {
namespace {

using Captures = TextMap<std::string_view>;

/// A dialect's rule, whose pattern is compiled when a line first has its hint. Thread-safe.
class CompiledRule {
public:
    explicit CompiledRule(const DialectRule& rule) : m_rule(rule) {}

    const DialectRule& rule() const { return m_rule; }

    std::optional<Captures> match(std::string_view shape) const
    {
        if (!contains(shape, m_rule.hint))
            return std::nullopt;
        std::call_once(m_once, [this] { compile(); });
        std::vector<re2::StringPiece> groups(static_cast<std::size_t>(m_expression->NumberOfCapturingGroups()) + 1);
        if (!m_expression->Match({shape.data(), shape.size()}, 0, shape.size(), RE2::ANCHOR_START, groups.data(),
                                 static_cast<int>(groups.size())))
            return std::nullopt;
        Captures captures;
        for (const auto& [name, group] : m_expression->NamedCapturingGroups())
            captures[name] = {groups[group].data(), groups[group].size()};
        return captures;
    }

private:
    void compile() const
    {
        std::string pattern(m_rule.pattern);
        for (const auto& [shorthand, meaning] : {std::pair{"<(step|total|epoch|epochs)>", "(?P<\\2><n>)"},
                                                 {"<(value|rest)>", "(?P<\\2>.*)"},
                                                 {"<(name)>", "(?P<name>\\\\S.*?)"},
                                                 {"<(n)>", "[\1\2]"},
                                                 {"<(bar)>", "\6"}})
            RE2::GlobalReplace(&pattern, std::string("(^|[^P])") + shorthand, std::string("\\1") + meaning);
        m_expression.emplace(pattern, RE2::Latin1);
    }

    const DialectRule& m_rule;
    mutable std::once_flag m_once;
    mutable std::optional<RE2> m_expression;
};

const std::deque<CompiledRule>& compiledRules()
{
    static const std::deque<CompiledRule> rules = [] {
        std::deque<CompiledRule> all;
        for (const LogDialect& dialect : allDialects()) {
            for (const DialectRule& rule : dialect.rules)
                all.emplace_back(rule);
        }
        return all;
    }();
    return rules;
}

std::vector<std::string_view> cellsOf(std::string_view text, std::string_view gaps)
{
    std::vector<std::string_view> cells;
    for (std::size_t start = 0; (start = text.find_first_not_of(gaps, start)) != std::string_view::npos;) {
        const std::size_t end = std::min(text.find_first_of(gaps, start), text.size());
        if (const std::string_view cell = trimmed(text.substr(start, end - start)); !cell.empty())
            cells.push_back(cell);
        start = end;
    }
    return cells;
}

/// The names in a table's header, as Ultralytics, fastai and skorch print one; empty if the text is no header.
std::vector<std::string> headerNamesOf(std::string_view text)
{
    text.remove_suffix(text.ends_with(':') ? 1 : 0);
    if (text.find_first_of("=,\1\2") != std::string_view::npos || contains(text, ": "))
        return {};
    std::vector<std::string> names;
    for (std::string_view cell : cellsOf(text, containsAny(text, {"|", "\t", "\6"}) ? "|\t\6" : " ")) {
        if (!isLetter(cell.front()) || isProseWord(cell))
            return {};
        // Brackets may span several columns: `Box(P R mAP50 mAP50-95)`.
        cell.remove_suffix(cell.ends_with(')') && !contains(cell, "(") ? 1 : 0);
        cell.remove_prefix(contains(cell, ")") ? 0 : cell.find('(') + 1);
        const bool continues = !names.empty() && std::ranges::all_of(names.back(), isLetter) &&
                               splitNamedIn(names.back()) != Split::Unknown && !soundsMeasured(names.back());
        if (continues)
            names.back().append(" ").append(cell);
        else
            names.emplace_back(cell);
    }
    return std::ranges::any_of(names, soundsMeasured) ? names : std::vector<std::string>();
}

/// Notes the cells, if the text has nothing but numbers, empty cells, and perhaps a mark for the best row so far.
void readCells(std::string_view text, const SlotFinder& slots, LineTemplate& form)
{
    // A progress bar puts a colon after the row, and a narrow terminal may cut the bar within its percentage.
    const std::size_t colon = std::min(text.find(':'), text.size());
    if (text.find_first_not_of(": \1%", colon) != std::string_view::npos || text.size() - colon > 4)
        return;
    std::vector<LineTemplate::Value> cells;
    for (std::string_view cell : cellsOf(text.substr(0, colon), " \t|\6")) {
        const bool isEmpty = isOneOf(cell, {"-", "--", "N/A", "n/a", "None", "+", "*", "\3"});
        if (!isEmpty && !startsWithNumber(cell)) {
            const std::string_view rest(cell.data(), text.data() + colon);
            if (rest.size() > 16 || slots.slotIn(rest) != noSlot)
                return;
            break;
        }
        if (cells.empty() && startsWithForm(cell, "#/#"))
            form.totalOfFirstCell = slots.slotIn(cell) + 1;
        const Slot slot = isEmpty ? noSlot : slots.slotIn(cell);
        const auto value = takeValueForm(cell, slots);
        cells.push_back(value ? LineTemplate::Value(*value) : LineTemplate::Value{.slot = slot});
    }
    form.cells = std::move(cells);
    if (colon < text.size() && !form.cells.empty())
        form.style = LineStyle::Redraw;
}

Standing standingAfter(DialectRule::Action action)
{
    using enum DialectRule::Action;
    switch (action) {
    case Line:
    case Cells:
        return Standing::Tidy;
    case Value:
    case Result:
    case Collect:
    case Close:
        return Standing::Certain;
    case Final:
    case FinalCells:
        return Standing::Final;
    default:
        return action == Closing ? Standing::Closing : Standing::Markup;
    }
}

void applyRule(const DialectRule& rule, Captures captures, std::string_view shape, const SlotFinder& slots,
               LineTemplate& form)
{
    using enum DialectRule::Action;
    form.rule = &rule;
    form.style = rule.style;
    form.label = std::max(rule.label, rule.action == Line ? form.label : Split::Unknown);
    form.firstEpoch = rule.firstEpoch;
    const auto counterForm = rule.action != Line ? PrintedCounter::Form::Global
                             : rule.name.empty() ? PrintedCounter::Form::Unnamed
                                                 : PrintedCounter::Form::Named;
    form.counter = {counterForm, std::string(rule.name), slots.slotIn(captures["step"]),
                    slots.slotIn(captures["total"])};
    form.epoch = {.slot = slots.slotIn(captures["epoch"]), .total = slots.slotIn(captures["epochs"])};
    const std::string_view name = captures["name"];
    form.captured = slots.textOf(name);
    form.depth = name.empty() || rule.in.empty() ? 0 : static_cast<std::size_t>(name.data() - shape.data());
    if (captures.contains("value")) {
        std::string_view text = trimmed(captures["value"]);
        if (auto value = takeValueForm(text, slots)) {
            value->name = form.captured;
            form.qualifiers = value->qualifiers;
            form.values.push_back(*value);
        }
    } else if (rule.action == Columns) {
        form.columns = headerNamesOf(trimmed(captures["rest"]));
    } else if (rule.action == Cells || rule.action == FinalCells) {
        readCells(trimmed(captures["rest"]), slots, form);
    } else {
        readCountersAndValues(captures["rest"], slots, form);
    }
    if (rule.action == Label)
        form.labels.emplace_back(rule.name, form.captured);
    if (rule.action != Line)
        form.standing = standingAfter(rule.action);
}

bool isRepeatable(const LineTemplate& form, std::string_view shape)
{
    if (!form.counter || form.values.empty() || form.time != noSlot || form.qualifiers > 0 || !form.labels.empty() ||
        !form.unreadName.text.empty() || !form.unclear.text.empty() || startsWithForm(shape, " ~"))
        return false;
    // Before a later mark, a whole number may be read as part of a name, as in `block 3 load: 2`.
    std::vector<bool> isClear;
    char before = ' ';
    const std::size_t lastMark = shape.find_last_of(":=");
    for (std::size_t at = 0; at < shape.size(); ++at) {
        if (blank::hasSlot(shape[at]))
            isClear.push_back(lastMark == std::string_view::npos || at > lastMark || before == ':' || before == '=');
        before = shape[at] == ' ' ? before : shape[at];
    }
    return std::ranges::all_of(form.values, [&](const LineTemplate::Value& value) {
        return value.name.firstSlot == noSlot && value.listLength == 1 && value.parts.empty() && isClear[value.slot];
    });
}

} // namespace

LineTemplate learnTemplate(std::string_view shape, std::string_view block)
{
    constexpr std::size_t widestTable = 1024;
    constexpr std::size_t longestHeading = 40;
    const SlotFinder slots(shape);
    LineTemplate form;
    const std::string_view message = trimmed(withoutLoggerPrefix(shape, slots, form));
    for (const std::string_view in : {block, std::string_view()}) {
        for (const CompiledRule& rule : compiledRules()) {
            auto captures = rule.rule().in == in ? rule.match(shape) : std::nullopt;
            if (!captures && rule.rule().in == in && message.size() < shape.size())
                captures = rule.match(message);
            if (captures) {
                applyRule(rule.rule(), std::move(*captures), shape, slots, form);
                return form;
            }
        }
        if (block.empty())
            break;
    }
    if (shape.starts_with("  ") || shape.starts_with('\t'))
        form.style = LineStyle::Indented;
    readCountersAndValues(message, slots, form);
    if (form.values.empty() && !form.counter && message.size() > longestHeading)
        form.label = Split::Unknown;
    // Debug lines often print what the training's do, about something else.
    if (form.counter && !form.values.empty() && form.words.empty() && contains({shape.data(), message.data()}, "DEBUG"))
        form.words = "debug";
    form.isRepeatable = isRepeatable(form, shape);
    if (message.size() > widestTable)
        return form;
    const std::string_view start = message.substr(std::min(message.find_first_not_of("| \6"), message.size()));
    if (startsWithForm(start, "~"))
        readCells(start, slots, form);
    else if (counterWord(start.substr(0, start.find_first_of(" \t|"))) != CounterWord::None)
        form.columns = headerNamesOf(start);
    return form;
}

} // namespace stepwatch
