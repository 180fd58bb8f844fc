// This file has RowCollector's keys: which run and which names a row belongs to, and how that is found out.

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/tables/row_collector.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

void appendNamePart(std::string& name, std::string_view part)
{
    name.append(name.empty() || part.empty() ? "" : "/").append(part);
}

/// A word stands by itself. A number or a truth value needs its column's name, as in `seed=1`.
std::string keyLabel(const KeyCell& key, std::string_view column)
{
    if (key.text.empty())
        return fmt::format("{}={}", column, key.number);
    return isOneOf(key.text, {"True", "False", "true", "false"}) ? fmt::format("{}={}", column, key.text) : key.text;
}

} // namespace

RowCollector::Group::Group(ParsedRun& run, std::string namePrefix, StepPlan& plan, const NameBook& columnNames)
    : parsedRun(run), prefix(std::move(namePrefix)), names(prefix.empty() ? columnNames : prefixedNames),
      placer(RowPlacer::Origin::Table, run, plan, names)
{}

void RowCollector::beginTable(std::string run, std::string prefix)
{
    m_tableRun = std::move(run);
    m_tablePrefix = std::move(prefix);
    ++m_table;
    m_guessedStep.reset();
    m_sawAxis = false;
}

void RowCollector::setKey(Column column, double number, std::string_view text)
{
    const auto place = std::ranges::upper_bound(m_row.keys, column, {}, &KeyCell::column);
    m_row.keys.insert(place,
                      {column, KeyKind::Unknown, number, asUtf8(unescapeFormula(text.substr(0, limits::nameBytes)))});
}

/// A key that was not inferred is `run`, or the user's choice.
bool RowCollector::makesRuns(Column column) const
{
    const std::string& name = m_meanings[column].name;
    const auto inferred = m_options.shape.keys.find(name);
    return inferred == m_options.shape.keys.end() || inferred->second;
}

/// In a long table, the cell that names the row's metric.
const KeyCell* RowCollector::labelOfRow() const
{
    if (!m_hasValueColumn)
        return nullptr;
    const KeyCell* label = nullptr;
    for (const KeyCell& cell : m_row.texts) {
        // Beside `metric`, a column such as `name` is the training's.
        if (m_columns[cell.column].traits.namesMetric && (label == nullptr || label->kind == KeyKind::Training))
            label = &cell;
    }
    const auto isValue = [&](const auto& item) { return m_columns[item.first].traits.isValue; };
    return label != nullptr && (label->kind == KeyKind::Subject || std::ranges::any_of(m_numbers.values, isValue))
               ? label
               : nullptr;
}

RowCollector::Part* RowCollector::partNamed(const std::string& run)
{
    if (const auto known = m_parts.find(run); known != m_parts.end())
        return &known->second;
    if (m_parts.size() == limits::runsPerFile)
        return nullptr;
    ParsedRun& parsedRun = m_contents.parsedRuns.emplace_back();
    parsedRun.part = run;
    if (m_settings)
        parsedRun.editDetails().config = m_settings;
    if (!run.empty())
        parsedRun.editDetails().ownName = run;
    // With its keys in the config, a run can be grouped and filtered by them.
    Json config = m_settings ? *m_settings : Json::object();
    bool hasKeys = false;
    for (const KeyCell& key : m_row.keys) {
        if (const std::string& name = m_meanings[key.column].name; makesRuns(key.column) && lowerCase(name) != "run") {
            const std::optional<Step> whole = wholeStep(key.number);
            config[asUtf8(name)] = !key.text.empty() ? Json(key.text) : whole ? Json(*whole) : Json(key.number);
            hasKeys = true;
        }
    }
    if (hasKeys) {
        for (const KeyCell& cell : m_row.texts) {
            if (cell.kind <= KeyKind::Training && &cell != labelOfRow())
                config[asUtf8(m_meanings[cell.column].name)] = asUtf8(cell.text);
        }
        parsedRun.setConfig(std::move(config));
    }
    return &m_parts.emplace(run, Part{&parsedRun}).first->second;
}

/// Returns null, and sets the row's fault, if a limit is reached.
RowCollector::Group* RowCollector::groupOfRow()
{
    const bool isKeyless = m_row.keys.empty() && !m_hasValueColumn && m_table == 0;
    if (isKeyless && m_onlyGroup != nullptr)
        return m_onlyGroup;
    std::string run = m_tableRun;
    std::string prefix = m_tablePrefix;
    for (const KeyCell& key : m_row.keys) {
        const std::string& name = m_meanings[key.column].name;
        const std::string label = keyLabel(key, name);
        appendNamePart(makesRuns(key.column) ? run : prefix, label);
        if (!m_options.shape.keys.contains(name))
            continue;
        std::unordered_set<std::string>& values = m_keyValues[key.column];
        if (values.insert(label).second && values.size() > TablePlan::mostKeyValues) {
            // This revision is never refused, or the key would explode after all. Each column has it once at most.
            TablePlan& shape = improveOptions().shape;
            shape.keys.erase(name);
            shape.tooVaried.insert(name);
        }
    }
    if (const KeyCell* const label = labelOfRow())
        appendNamePart(prefix, label->text);

    std::string id;
    if (!run.empty() || !prefix.empty() || m_table > 0)
        id.append(run).append(1, '\0').append(prefix).append(1, '\0').append(std::to_string(m_table));
    if (const auto known = m_groups.find(id); known != m_groups.end()) {
        m_onlyGroup = isKeyless ? &known->second : m_onlyGroup;
        return &known->second;
    }
    Part* const part = partNamed(run);
    if (part == nullptr || part->groups == limits::metricsPerRun) {
        m_row.fault =
            part == nullptr
                ? fmt::format("more than {} runs in one file, which is the limit", groupedNumber(limits::runsPerFile))
                : fmt::format("more than {} metrics, which is the limit", groupedNumber(limits::metricsPerRun));
        return nullptr;
    }
    Group& group = m_groups.try_emplace(id, *part->parsedRun, prefix, m_options.plan, m_names).first->second;
    group.storesEpoch = part->groups == 0 || prefix.empty();
    ++part->groups;
    return &group;
}

/// The column of the row's main result, by which rows of one kind are recognised. The row must have a value.
RowCollector::Column RowCollector::mainColumn() const
{
    std::optional<Column> heldOut;
    Column last = m_numbers.values.back().first;
    for (const auto& [column, value] : m_numbers.values) {
        if (m_columns[column].traits.isValue || (m_names[column].measured && !m_names[column].heldOut))
            return column;
        if (m_names[column].measured && !heldOut)
            heldOut = column;
        if (const KeyKind kind = m_columns[column].traits.ofNumber; kind == KeyKind::Unknown || kind == KeyKind::Never)
            last = column;
    }
    return heldOut.value_or(last);
}

/// Shows the row to the sequence of its kind, which it returns. Returns null if the row says nothing of the shape.
const RowSequence* RowCollector::inferShape(Group& group, Column main)
{
    // Comparing two rows takes the square of this.
    constexpr std::size_t mostCells = 48;
    constexpr std::size_t longestKey = 200;
    const bool hasPlace = m_numbers.counter || m_numbers.epoch;
    if (m_options.adjust || m_hasRanks || (!hasPlace && m_sawAxis) || std::isnan(m_numbers.epoch.value_or(0)))
        return nullptr;
    m_outline.place = {m_numbers.epoch.value_or(0), m_numbers.counter ? m_numbers.counter->count : 0};
    m_outline.split = m_numbers.label;
    m_outline.cells.clear();
    const auto mayBeKey = [&](Column column, KeyKind kind) {
        return kind != KeyKind::Never && m_outline.cells.size() < (kind == KeyKind::Unknown ? 1 : 2) * mostCells &&
               (m_options.shape.tooVaried.empty() || !m_options.shape.tooVaried.contains(m_meanings[column].name));
    };
    for (const KeyCell& cell : m_row.texts) {
        if (cell.text.size() <= longestKey && mayBeKey(cell.column, cell.kind))
            m_outline.cells.push_back(cell);
    }
    if (m_row.clock && m_meanings[m_row.clock->column].role == ColumnMeaning::Role::Time &&
        mayBeKey(m_row.clock->column, KeyKind::Unknown))
        m_outline.cells.push_back(*m_row.clock);
    for (const auto& [column, value] : m_numbers.values) {
        if (column == main)
            m_outline.value = value;
        else if (const KeyKind kind = m_columns[column].traits.ofNumber; mayBeKey(column, kind))
            m_outline.cells.push_back({column, kind, value});
    }
    RowSequence& sequence = group.sequences[4 * main + (m_numbers.counter ? 2 : 0) + (m_numbers.epoch ? 1 : 0)];
    const bool isSorted = m_options.shape.order == TablePlan::Order::Sorted;
    const RowSequence::Finding finding =
        hasPlace ? sequence.add(m_outline, m_numbers, m_names, isSorted) : sequence.addUncounted(m_outline);
    if (finding.kind != RowSequence::Finding::Kind::Nothing)
        revise(finding, prefixedName(group, main));
    return &sequence;
}

/// Returns the plan for the next reading, or null if no more readings are allowed.
TablePlan* RowCollector::reviseShape()
{
    if (m_options.shape.revisions < TablePlan::mostRevisions) {
        Options& options = improveOptions();
        // What the placer has learnt came from rows that were mixed up.
        options.plan = StepPlan();
        options.plan.readings = m_options.plan.readings;
        options.shape.revisions = m_options.shape.revisions + 1;
        return &options.shape;
    }
    if (!m_remarkedOnRevisions)
        m_contents.complain(fmt::format("the table was read again {} times to find its keys and its order, which is "
                                        "the limit; some rows may be misplaced",
                                        TablePlan::mostRevisions));
    m_remarkedOnRevisions = true;
    return nullptr;
}

void RowCollector::revise(const RowSequence::Finding& finding, const std::string& metric)
{
    using enum RowSequence::Finding::Kind;
    using Order = TablePlan::Order;
    const TablePlan& shape = m_options.shape;
    const std::string& name = m_meanings[finding.column].name;
    const bool isStepOpen = !m_chosenStep && shape.epochFrom.empty();
    const auto sharing = shape.byPosition.find(metric);
    const auto change = [&](bool isNews, const auto& edit) {
        if (TablePlan* const next = isNews ? reviseShape() : nullptr)
            edit(*next);
    };
    if (finding.kind == Key) {
        const auto text = std::ranges::find(m_row.texts, finding.column, &KeyCell::column);
        const bool isText = text != m_row.texts.end();
        const KeyKind kind = isText ? text->kind : m_columns[finding.column].traits.ofNumber;
        change(true, [&](TablePlan& next) {
            next.keys[name] = kind <= KeyKind::Training || (!isText && kind != KeyKind::Subject);
            next.byPosition.clear();
            next.order = shape.order == Order::Sorted ? Order::Sorted : Order::Unknown;
            next.guessesCounter = true;
        });
    } else if (finding.kind == FinerCounter && isStepOpen) {
        change(true, [&](TablePlan& next) { next.stepFrom = name; });
    } else if (finding.kind == OuterCounter && isStepOpen) {
        change(true, [&](TablePlan& next) { next.epochFrom = name; });
    } else if (finding.kind == Sorted && shape.order == Order::Unknown) {
        change(true, [](TablePlan& next) { next.order = Order::Sorted; });
    } else if (finding.kind == NotSorted) {
        change(true, [](TablePlan& next) { next.order = Order::AsLogged; });
    } else if (finding.kind == MostlyDistinct) {
        change(sharing != shape.byPosition.end() && sharing->second,
               [&](TablePlan& next) { next.byPosition[metric] = false; });
    } else if (m_guessedStep) {
        change(true, [](TablePlan& next) { next.guessesCounter = false; });
    } else if (finding.kind == MostlyShared || finding.kind == FinerCounter) {
        const bool isUsersStep = m_chosenStep && shape.stepFrom.empty();
        // An evaluation that logs each of its batches keeps the last.
        change(!isUsersStep && sharing == shape.byPosition.end() && !isHeldOut(splitNamedIn(metric)),
               [&](TablePlan& next) { next.byPosition[metric] = true; });
    }
}

std::string RowCollector::prefixedName(const Group& group, Column column) const
{
    const std::string& name = m_meanings[column].name;
    return group.prefix.empty() ? name : m_columns[column].traits.isValue ? group.prefix : group.prefix + "/" + name;
}

/// Replaces the row's columns with names from the group's own NameBook.
void RowCollector::renameCells(Group& group)
{
    const auto rename = [&](NameId& column, bool isPrefixed) {
        const auto [known, isNew] = group.ids.try_emplace(column, group.prefixedNames.size());
        if (isNew)
            group.prefixedNames.add(isPrefixed ? prefixedName(group, column) : m_meanings[column].name);
        column = known->second;
    };
    for (auto& [column, value] : m_numbers.values)
        rename(column, column != m_names.rankName());
    if (m_numbers.counter)
        rename(m_numbers.counter->name, false);
    if (m_numbers.epochName && !group.storesEpoch) {
        group.parsedRun.tally.repeated += m_numbers.counter ? 1 : 0;
        m_numbers.epochName.reset();
    }
    if (m_numbers.epochName)
        rename(*m_numbers.epochName, false);
}

} // namespace stepwatch
