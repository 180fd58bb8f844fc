#include "stepwatch/formats/console/line_template.h"

#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/text.h"

namespace stepwatch {

SlotFinder::SlotFinder(std::string_view shape)
{
    for (const char& c : shape) {
        if (blank::hasSlot(c))
            m_blanks.push_back(&c);
    }
}

Slot SlotFinder::slotIn(std::string_view part) const
{
    const auto first = part.empty() ? m_blanks.end() : std::ranges::lower_bound(m_blanks, part.data());
    return first != m_blanks.end() && *first < part.data() + part.size() ? Slot(first - m_blanks.begin()) : noSlot;
}

double LineTemplate::Value::numberIn(std::span<const std::string_view> slots) const
{
    double seconds = 0;
    for (std::size_t part = 0; part < parts.size(); ++part)
        seconds += parts[part] * valueOfSlot(slots[slot + part]);
    return parts.empty() ? valueOfSlot(slots[slot]) : seconds;
}

std::string_view TemplateFiller::textOf(const ShapeText& text)
{
    if (text.firstSlot == noSlot)
        return text.text;
    std::string& filled = m_texts.emplace_back();
    Slot slot = text.firstSlot;
    for (const char& c : text.text)
        filled += blank::hasSlot(c) ? m_slots[slot++] : std::string_view(&c, 1);
    return filled;
}

double TemplateFiller::timeOf(std::string_view date)
{
    constexpr std::size_t minuteLength = 16;
    if (!date.starts_with(m_minute) || m_minute.empty()) {
        m_minute = date.substr(0, minuteLength);
        m_minuteStart = parseIsoTime(std::string(m_minute).replace(10, 1, " ")).value_or(notANumber);
    }
    const auto digit = [&](std::size_t at) { return static_cast<double>(date[at] - '0'); };
    double fraction = 0;
    double scale = 1;
    for (std::size_t at = minuteLength + 4; at < date.size() && scale < 1e15; ++at, scale *= 10)
        fraction = 10 * fraction + digit(at);
    return m_minuteStart + 10 * digit(minuteLength + 1) + digit(minuteLength + 2) + fraction / scale;
}

std::optional<PrintedCounter> TemplateFiller::counterOf(const LineTemplate::Count& count, ConsoleLine& line) const
{
    if (!count)
        return std::nullopt;
    if (const std::optional<Step> whole = countOfSlot(m_slots[count.slot]))
        return PrintedCounter{count.form, count.name, *whole,
                              count.total == noSlot ? std::nullopt : countOfSlot(m_slots[count.total])};
    if (!count.name.empty())
        line.values.push_back({count.name, valueOfSlot(m_slots[count.slot]), m_slots[count.slot]});
    return std::nullopt;
}

/// A list of results has one for each class. Any other list is read if its numbers are equal, as learning rates are.
void TemplateFiller::addList(std::string_view name, const LineTemplate::Value& value, ConsoleLine& line)
{
    const auto items = m_slots.subspan(value.slot, value.listLength);
    if (soundsMeasured(name)) {
        for (std::size_t i = 0; i < items.size(); ++i)
            line.values.push_back(
                {m_texts.emplace_back(joinPath(name, std::to_string(i))), valueOfSlot(items[i]), items[i]});
    } else if (std::ranges::count(items, items.front()) == std::ssize(items)) {
        line.values.push_back({name, valueOfSlot(items.front()), items.back()});
        line.qualifiers += items.size() - 1;
    } else {
        line.qualifiers += items.size();
    }
}

void TemplateFiller::addValue(std::string_view name, const LineTemplate::Value& value, ConsoleLine& line)
{
    if (value.listLength > 1)
        return addList(name, value, line);
    line.values.push_back({name, value.numberIn(m_slots), m_slots[value.slot], value.unit});
    if (value.mean != noSlot)
        line.values.back().mean = valueOfSlot(m_slots[value.mean]);
}

void TemplateFiller::fill(const LineTemplate& form, std::span<const std::string_view> slots, ConsoleLine& line)
{
    m_slots = slots;
    if (!m_texts.empty())
        m_texts.clear();
    line.clear();
    static_cast<LineTraits&>(line) = form;
    for (const LineTemplate::Value& value : form.values)
        addValue(textOf(value.name), value, line);
    for (const auto& [key, text] : form.labels)
        line.labels.emplace_back(key, textOf(text));
    line.counter = counterOf(form.counter, line);
    line.innerCounter = counterOf(form.innerCounter, line);
    if (const double epoch = form.epoch ? valueOfSlot(slots[form.epoch.slot]) : notANumber; std::isfinite(epoch)) {
        line.epoch = epoch;
        line.epochTotal = form.epoch.total == noSlot ? std::nullopt : countOfSlot(slots[form.epoch.total]);
        line.epochName = form.epoch.name;
    }
    if (form.time != noSlot)
        line.time = timeOf(slots[form.time]);
    if (form.rank != noSlot)
        line.rank = countOfSlot(slots[form.rank]);
    line.words = form.words;
    line.laterWords = form.laterWords;
    line.unreadName = textOf(form.unreadName);
    line.unclear = textOf(form.unclear);
}

} // namespace stepwatch
