#include "stepwatch/formats/console/line_reader.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/console/dialects.h"
#include "stepwatch/formats/console/printed_words.h"
#include "stepwatch/formats/follow/row_route.h"

namespace stepwatch {

const LineTemplate& LineReader::templateOfShape()
{
    std::string_view key = m_shape.text();
    if (!m_context.block.empty())
        key = m_key.assign(key).append(1, '\0').append(m_context.block);
    if (const std::size_t known = m_shapes.find(key); known != NameIndex::none)
        return m_templates[known];
    // A template follows from its shape, so forgetting them changes no result.
    if (m_shapes.size() == 4096 || m_shapeBytes > 4 * limits::mebibyte) {
        m_shapes = {};
        m_templates.clear();
        m_shapeBytes = 0;
    }
    m_shapes.add(key);
    m_shapeBytes += key.size();
    return m_templates.emplace_back(learnTemplate(m_shape.text(), m_context.block));
}

void LineReader::read(std::string_view text, ConsoleLine& line)
{
    m_shape.scan(text);
    const LineTemplate& form = templateOfShape();
    m_filler.fill(form, m_shape.cutOut(), line);
    m_form = &form;
    m_text = text;
    if (!m_context.block.empty() && (form.rule == nullptr || form.rule->in.empty()) &&
        std::ranges::find(allDialects(), m_context.block, &LogDialect::lastingBlock) == allDialects().end())
        m_context.block.clear();
    if (form.rule != nullptr) {
        followRule(form, line);
    } else if (!form.columns.empty()) {
        m_context.columns = form.columns;
        line.clear();
        line.standing = Standing::Markup;
    } else if (!form.cells.empty()) {
        readRow(form, m_context.columns, line);
    }
}

void LineReader::peek(std::string_view text, ConsoleLine& line, const std::function<void()>& use)
{
    Context before = m_context;
    read(text, line);
    use();
    m_context = std::move(before);
}

bool LineReader::wasInBlock() const
{
    return m_form->rule != nullptr && m_form->rule->action != DialectRule::Action::Line;
}

std::optional<RowRoute> LineReader::routeOf(std::string_view line, std::span<const MetricTable::Id> metrics) const
{
    using enum RowRoute::Rule;
    if (m_text.data() != line.data() || m_text.size() != line.size() || !m_form->isRepeatable ||
        metrics.size() != m_form->values.size() + (m_form->epoch.name.empty() ? 0 : 1))
        return std::nullopt;
    const std::span<const std::string_view> texts = m_shape.cutOut();
    // Any other whole number, such as the total or the epoch, must stay as it is.
    std::map<Slot, RowRoute::Slot> slots;
    Slot slot = 0;
    for (const char c : m_shape.text()) {
        if (c == blank::decimal && slot != m_form->epoch.slot && slot != m_form->counter.total)
            slots[slot] = {texts[slot]};
        slot += blank::hasSlot(c) ? 1 : 0;
    }
    for (std::size_t i = 0; i < m_form->values.size(); ++i)
        slots[m_form->values[i].slot] = {texts[m_form->values[i].slot], Any, metrics[i]};
    if (!m_form->epoch.name.empty())
        slots[m_form->epoch.slot] = {texts[m_form->epoch.slot], SameWhole, metrics.back()};
    slots[m_form->counter.slot] = {texts[m_form->counter.slot], Step};
    RowRoute route{line};
    for (const auto& [place, use] : slots)
        route.slots.push_back(use);
    return route;
}

void LineReader::followRule(const LineTemplate& form, ConsoleLine& line)
{
    using enum DialectRule::Action;
    const DialectRule& rule = *form.rule;
    if (rule.in.empty() && !rule.opens.empty()) {
        m_context.groups.clear();
        if (rule.action != Close)
            line.qualifiers += std::exchange(m_context.collected, {}).size();
    }
    if (!rule.opens.empty())
        m_context.block = rule.opens == "none" ? "" : rule.opens;
    if (line.counter && (rule.action == Heading || rule.action == Value))
        noteHeading(line);
    if (!rule.in.empty() || rule.action == Group)
        enterGroups(form, line);
    if (rule.action == Value) {
        takeHeadingsStep(line);
    } else if (rule.action == Collect || rule.action == Close) {
        if (!line.values.empty() && m_context.collected.size() <= limits::metricsPerRun)
            m_context.collected.emplace_back(line.values.front().name, line.values.front().number);
        line.values.clear();
        if (rule.action == Close)
            releaseCollected(rule, line);
        line.standing = line.values.empty() ? Standing::Markup : line.counter ? Standing::Certain : Standing::Tidy;
    } else if (rule.action == Setting && m_context.settings.size() < limits::yamlBytes) {
        m_context.settings.append(m_filler.textOf(form.captured)).append("\n");
    } else if (rule.action == Columns && !form.columns.empty()) {
        m_context.uncountedColumns = form.columns;
    } else if (rule.action == Cells || rule.action == FinalCells) {
        readRow(form, m_context.uncountedColumns, line);
    }
}

void LineReader::noteHeading(ConsoleLine& line)
{
    PrintedCounter& counter = *line.counter;
    if (const std::optional<double> epoch = std::exchange(line.epoch, std::nullopt))
        counter.count =
            m_context.batches.advance({counter.count, std::exchange(counter.total, std::nullopt)}, wholeStep(*epoch));
    m_context.stepName = counter.name;
    m_context.step = counter.count;
    m_context.total = counter.total;
    m_context.time = line.time;
}

void LineReader::takeHeadingsStep(ConsoleLine& line) const
{
    if (m_context.stepName.empty())
        return;
    line.counter = {PrintedCounter::Form::Global, m_context.stepName, m_context.step, m_context.total};
    line.time = m_context.time;
}

void LineReader::enterGroups(const LineTemplate& form, ConsoleLine& line)
{
    auto& groups = m_context.groups;
    while (!form.captured.text.empty() && !groups.empty() && groups.back().first >= form.depth)
        groups.pop_back();
    const std::string_view outer = groups.empty() ? std::string_view() : groups.back().second;
    if (form.rule->action == DialectRule::Action::Group && groups.size() < limits::nesting) {
        std::string name = joinPath(outer, std::string(form.rule->name).append(m_filler.textOf(form.captured)));
        groups.emplace_back(form.depth, std::move(name));
    } else if (!outer.empty() && line.values.size() == 1) {
        line.values.front().name = m_name.assign(outer).append("/").append(line.values.front().name);
    }
}

void LineReader::releaseCollected(const DialectRule& rule, ConsoleLine& line)
{
    const auto isOwnRule = [&](const DialectRule& each) { return &each == &rule; };
    const auto& stepNames = std::ranges::find_if(allDialects(), [&](const LogDialect& dialect) {
                                return std::ranges::any_of(dialect.rules, isOwnRule);
                            })->stepNames;
    m_released = std::exchange(m_context.collected, {});
    if (stepNames.empty() && !m_released.empty())
        takeHeadingsStep(line);
    auto best = stepNames.end();
    for (const auto& [name, value] : m_released) {
        line.values.push_back({name, value});
        const std::optional<Step> count = wholeStep(value);
        if (const auto found = count ? std::find(stepNames.begin(), best, lowerCase(fileNameOf(name))) : best;
            found != best) {
            best = found;
            line.counter = {PrintedCounter::Form::Global, name, *count};
        }
    }
}

void LineReader::readRow(const LineTemplate& form, const std::vector<std::string>& names, ConsoleLine& line)
{
    const bool isCounted = form.rule == nullptr;
    const auto slots = m_shape.cutOut();
    const std::optional<Step> whole = isCounted ? countOfSlot(slots[form.cells.front().slot]) : std::nullopt;
    const Step count = whole.value_or(0);
    const auto extra = std::span(form.cells).subspan(std::min(names.size(), form.cells.size()));
    const auto isFilled = [](const LineTemplate::Value& cell) { return cell.slot != noSlot; };
    if (names.empty() || (isCounted && !whole) || std::ranges::any_of(extra, isFilled))
        return;
    // A row that fills half the columns is probably a damaged one.
    if (form.cells.size() < names.size()) {
        if (isCounted && form.cells.size() > 1 && 2 * form.cells.size() >= names.size())
            line.unreadName = names[1];
        return;
    }
    const double time = line.time;
    line.clear();
    line.time = time;
    line.standing = isCounted ? Standing::Tidy : form.standing;
    line.label = form.label;
    line.style = form.style == LineStyle::Redraw ? form.style : LineStyle::Plain;
    for (std::size_t column = isCounted ? 1 : 0; column < names.size(); ++column) {
        if (isFilled(form.cells[column]))
            m_filler.addValue(names[column], form.cells[column], line);
    }
    if (!isCounted)
        return;
    const Slot totalSlot = form.totalOfFirstCell;
    const std::optional<Step> total = totalSlot == noSlot ? std::nullopt : countOfSlot(slots[totalSlot]);
    if (counterWord(names.front()) == CounterWord::Epoch) {
        line.epoch = static_cast<double>(count);
        line.epochTotal = total;
    } else {
        line.counter = {PrintedCounter::Form::Named, names.front(), count, total};
    }
}

} // namespace stepwatch
