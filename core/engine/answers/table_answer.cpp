#include "stepwatch/engine/answers/table_answer.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/model/provenance.h"
#include "stepwatch/plot/curves.h"
#include "stepwatch/query/names.h"

#include <numeric>

namespace stepwatch {
namespace {

TableCell rankedRunCell(const RankedRun& ranked)
{
    const std::string remark = ranked.diverged ? ", diverged" : ranked.divergedLater ? ", diverged later" : "";
    return {shortNumber(ranked.value) + remark, ranked.diverged ? std::nullopt : std::optional(ranked.value),
            remark.empty() ? TableCell::Kind::Plain : TableCell::Kind::Doubtful,
            "judged at step " + groupedNumber(ranked.step)};
}

TableCell rankedGroupCell(const RankedGroup& ranked)
{
    std::string value = ranked.diverged.empty() ? shortNumber(ranked.mean()) : "";
    if (!value.empty() && std::isfinite(ranked.deviation))
        value += " ± " + shortNumber(ranked.deviation, 2);
    return {joinedNonEmpty({value, ranked.remark()}, "; "), ranked.mean(),
            ranked.remark().empty() ? TableCell::Kind::Plain : TableCell::Kind::Doubtful};
}

} // namespace

TableQuestion TableQuestion::of(const RunList& list, const ViewSettings& view, std::optional<double> cursor)
{
    TableQuestion question{{}, {}, transformed(view.definitions(), &Definition::name)};
    question.entries.reserve(list.entries().size());
    std::ranges::copy_if(list.entries(), std::back_inserter(question.entries), &ListedRun::passesFilter);
    question.view.plot.xAxis = view.plot.xAxis;
    question.view.plot.groups = view.plot.groups;
    question.view.runs.groupBy = list.grouping() ? view.runs.groupBy : "";
    question.view.runs.ranking = view.runs.ranking;
    question.view.table = {view.table.added, view.table.removed};
    for (const std::string& id : view.table.added) {
        if (TableColumn::withId(id).value_or(TableColumn()).kind == TableColumn::Kind::AtCursor)
            question.cursor = cursor;
    }
    return question;
}

bool TableQuestion::hasSameAnswerAs(const TableQuestion& other, bool ignoresNewPoints) const
{
    const auto areSame = [&](const ListedRun& a, const ListedRun& b) {
        const bool isSameRun = a.run == b.run || (ignoresNewPoints && a.run->id == b.run->id &&
                                                  a.run->state == RunState::Live && b.run->state == RunState::Live);
        return isSameRun && a.listed == b.listed && a.name.section == b.name.section &&
               a.name.shortName == b.name.shortName;
    };
    return view == other.view && derivedMetrics == other.derivedMetrics && cursor == other.cursor &&
           std::ranges::equal(entries, other.entries, areSame);
}

/// Holds what only the making of an answer needs.
struct TableAnswer::Builder {
    using Kind = TableColumn::Kind;

    TableAnswer& table;
    const ViewSettings& view = table.question.view;
    std::vector<RunPtr> runs = {}; ///< With those outside the brushes, since a brush changes no verdict.
    std::vector<Subject> listed = {};
    std::unordered_map<const Run*, const ListedRun*> entryOf = {};
    std::vector<ConfigColumn> differing = {};
    Grouping grouping = {};
    std::size_t rankedRows = 0;
    std::size_t settingsAndSeeds = 0; ///< So many of the differing keys are not labels.

    void build()
    {
        for (const ListedRun& entry : table.question.entries) {
            runs.push_back(entry.run);
            entryOf[entry.run.get()] = &entry;
            if (entry.listed)
                listed.push_back({entry.run, entry.config});
        }
        addRows();
        listNames();
        for (const char* const field : {"rank", "name"})
            addColumn({Kind::Field, field});
        if (table.isGrouped)
            addColumn({Kind::Field, "runs"});
        if (!table.ranking.metric.empty())
            addColumn({Kind::Result, table.ranking.metric});
        for (const TableColumn& column : chosenColumns()) {
            if (!table.shows(column))
                addColumn(column);
        }
    }

    void addRows()
    {
        table.ranking = rankRuns(runs, view.runs.ranking, view.plot.xAxis);
        Result<RankAnswer> ranked = RankAnswer::within(table.ranking, listed, view.runs, false);
        table.isGrouped = ranked && ranked->isGrouped && !listed.empty();
        if (ranked) {
            table.cautions = ranked->cautions();
        } else {
            table.cautions = {"Not grouped: " + ranked.error().message + "."};
            ranked = RankAnswer::within(table.ranking, listed, {}, false);
        }
        const Sweep& sweep = ranked.value().sweep;
        table.heading = ranked->heading();
        // The sweep's columns are those of the ranked runs only.
        differing = sweep.ranking.leftOut.empty() ? sweep.columns : differingColumns(listed);
        if (const std::size_t leftOut = sweep.ranking.leftOut.size(); leftOut > 0)
            table.cautions.push_back(counted(leftOut, "run") + " not ranked.");
        if (table.isGrouped)
            return addGroups(sweep);
        for (const RankedRun& run : sweep.ranking.runs)
            table.rows.push_back({run.run->id, {entryOf.at(run.run.get())}});
        rankedRows = table.rows.size();
        for (const UnrankedRun& run : sweep.ranking.leftOut)
            table.rows.push_back({run.run->id, {entryOf.at(run.run.get())}});
    }

    void addGroups(const Sweep& sweep)
    {
        grouping = Grouping::of(view.runs.groupBy, listed).value();
        // Two groups can have the same label, so a group is known by its members.
        std::unordered_map<const Run*, std::size_t> placeOf;
        for (const RankedGroup& ranked : sweep.groups) {
            for (const RunPtr& member : ranked.group.members)
                placeOf[member.get()] = rankedRows;
            for (const RunPtr& member : ranked.leftOut)
                placeOf[member.get()] = rankedRows;
            ++rankedRows;
        }
        table.rows.resize(rankedRows);
        for (const Group& group : grouping.groups) {
            const auto place = placeOf.find(group.members.front().get());
            Row& row = place == placeOf.end() ? table.rows.emplace_back() : table.rows[place->second];
            row.key = group.label;
            row.members = transformed(group.members, [this](const RunPtr& run) { return entryOf.at(run.get()); });
        }
    }

    void listNames()
    {
        table.metricNames = rankableNames(runs);
        table.m_configKeys = configKeysOf(listed);
        std::vector<std::tuple<ConfigColumn::Role, std::ptrdiff_t, std::size_t>> places;
        for (const ConfigColumn& column : differing) {
            places.emplace_back(column.role, std::ranges::count(column.levelOf, column.levels.size()), places.size());
            settingsAndSeeds += column.role == ConfigColumn::Role::Label ? 0 : 1;
        }
        std::ranges::sort(places);
        for (const auto& [role, lacking, place] : places)
            table.differingKeys.push_back(differing[place].key);
        for (const char* const field : {"group", "project", "host", "commit"}) {
            const auto hasField = [&](const Subject& subject) { return !runFieldTexts(*subject.run, field).empty(); };
            if (std::ranges::any_of(listed, hasField) && std::ranges::count(table.differingKeys, field) == 0)
                table.groupableFields.emplace_back(field);
        }
    }

    /// The added metrics, the other added columns, and then the defaults that were not removed.
    std::vector<TableColumn> chosenColumns() const
    {
        std::vector<TableColumn> chosen;
        for (const std::string& id : view.table.added) {
            if (const std::optional<TableColumn> column = TableColumn::withId(id))
                chosen.push_back(*column);
        }
        std::ranges::stable_partition(chosen, &TableColumn::isMetric);
        for (const TableColumn& column : defaultColumns()) {
            if (!view.table.removed.contains(column.id()))
                chosen.push_back(column);
        }
        return chosen;
    }

    /// Only columns that say something of some row, and that vary within no group.
    std::vector<TableColumn> defaultColumns() const
    {
        constexpr std::size_t mostKeys = 20;
        std::vector<TableColumn> columns;
        for (const char* const field :
             table.isGrouped ? std::vector{"step"} : std::vector{"state", "progress", "step", "started"}) {
            const TableColumn column{Kind::Field, field};
            if (std::ranges::any_of(table.rows,
                                    [&](const Row& row) { return !factCell(column, row.members).text.empty(); }))
                columns.push_back(column);
        }
        const std::size_t most = columns.size() + mostKeys;
        for (std::size_t i = 0; i < settingsAndSeeds && columns.size() < most; ++i) {
            const TableColumn column{Kind::Config, table.differingKeys[i]};
            const auto varies = [&](const Row& row) {
                return factCell(column, row.members).kind == TableCell::Kind::Varies;
            };
            if (!table.isGrouped || std::ranges::none_of(table.rows, varies))
                columns.push_back(column);
        }
        return columns;
    }

    void addColumn(const TableColumn& wanted)
    {
        Column column{wanted, wanted.title()};
        std::vector<TableCell> cells;
        if (wanted.isMetric())
            cells = metricCells(column);
        else if (wanted.kind == Kind::Field && isOneOf(wanted.name, {"rank", "name", "runs"}))
            cells = leadingCells(column);
        else if (table.isGrouped)
            cells = transformed(table.rows, [&](const Row& row) { return factCell(wanted, row.members); });
        column.sortsDescendingFirst = column.sortsDescendingFirst || wanted == TableColumn{Kind::Field, "started"};
        table.columns.push_back(std::move(column));
        table.m_cells.push_back(std::move(cells));

        constexpr std::size_t sampleSize = 200;
        const std::size_t stride = table.rows.size() / sampleSize + 1;
        std::string& longest = table.columns.back().longestText;
        // From the end, which has the greatest rank and the reasons for not ranking a run.
        for (std::size_t back = 1; back <= table.rows.size(); back += stride) {
            const std::string text = table.cell(table.rows.size() - back, table.columns.size() - 1).text;
            longest = text.size() > longest.size() ? text : longest;
        }
    }

    std::vector<TableCell> leadingCells(Column& column) const
    {
        const auto counting = [](std::size_t count) {
            return TableCell{std::to_string(count), static_cast<double>(count)};
        };
        if (column.name == "name")
            column.heading = table.isGrouped ? "Group" : "Run";
        std::vector<TableCell> cells;
        for (const Row& row : table.rows) {
            if (column.name == "rank")
                cells.push_back(cells.size() < rankedRows ? counting(cells.size() + 1) : TableCell{"–"});
            else if (column.name == "runs")
                cells.push_back(counting(row.members.size()));
            else
                cells.push_back({table.isGrouped ? row.key : row.members.front()->name.withSection()});
        }
        return cells;
    }

    std::vector<TableCell> metricCells(Column& column) const
    {
        const bool isRanked = column.name == table.ranking.metric;
        if (std::ranges::count(table.question.derivedMetrics, column.name) > 0)
            column.heading.insert(0, derivedMark);
        if (column.kind == Kind::Result) {
            RankRule rule = view.runs.ranking;
            rule.metric = column.name;
            rule.highestFirst.reset();
            return resultCells(column, isRanked ? table.ranking : rankRuns(runs, rule, view.plot.xAxis));
        }
        const Direction better = isRanked ? table.ranking.better : Direction::of(runs, column.name);
        column.sortsDescendingFirst = better.isHigher;
        column.explanation = column.heading + ". " + better.describe();
        const MetricReader reader{column, better.isHigher, view.plot, table.question.cursor};
        return transformed(table.rows, [&](const Row& row) {
            return table.isGrouped ? reader.ofGroup(row.members) : reader.ofRun(*row.members.front()->run);
        });
    }

    std::vector<TableCell> resultCells(Column& column, const Ranking& ranking) const
    {
        column.sortsDescendingFirst = ranking.better.isHigher;
        column.explanation = ranking.describe() + ". " + ranking.better.describe();
        std::unordered_map<const Run*, TableCell> cellOf;
        for (const UnrankedRun& unranked : ranking.leftOut)
            cellOf[unranked.run.get()] = {unranked.reason, {}, TableCell::Kind::Doubtful};
        if (table.isGrouped) {
            for (const RankedGroup& ranked : rankGroups(ranking, grouping)) {
                // A row takes the cell of its first member, which leads one of these two lists.
                cellOf[ranked.group.members.front().get()] = rankedGroupCell(ranked);
                if (!ranked.leftOut.empty())
                    cellOf[ranked.leftOut.front().get()] = rankedGroupCell(ranked);
            }
        } else {
            for (const RankedRun& ranked : ranking.runs)
                cellOf[ranked.run.get()] = rankedRunCell(ranked);
        }
        return transformed(table.rows,
                           [&](const Row& row) { return std::move(cellOf[row.members.front()->run.get()]); });
    }
};

TableAnswer::TableAnswer(TableQuestion asked) : question(std::move(asked))
{
    Builder{*this}.build();
}

TableCell TableAnswer::cell(std::size_t row, std::size_t column) const
{
    return m_cells[column].empty() ? factCell(columns[column], rows[row].members) : m_cells[column][row];
}

std::size_t TableAnswer::sortedColumn(const TableSettings& settings) const
{
    const auto found = std::ranges::find(columns, settings.sortBy, &Column::id);
    return found == columns.end() ? 0 : static_cast<std::size_t>(found - columns.begin());
}

std::vector<std::size_t> TableAnswer::order(const TableSettings& settings) const
{
    std::vector<std::size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    const std::size_t column = sortedColumn(settings);
    if (columns[column].id() != settings.sortBy)
        return order;
    const std::vector<TableCell> cells = transformed(order, [&](std::size_t row) { return cell(row, column); });
    enum class Tier { Number, Text, Blank };
    const std::vector<Tier> tiers = transformed(cells, [](const TableCell& one) {
        return !std::isnan(one.number.value_or(notANumber)) ? Tier::Number
               : one.text.empty()                           ? Tier::Blank
                                                            : Tier::Text;
    });
    std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
        if (tiers[a] != tiers[b])
            return tiers[a] < tiers[b];
        if (settings.sortsDescending)
            std::swap(a, b);
        return tiers[a] == Tier::Number ? cells[a].number < cells[b].number : naturalLess(cells[a].text, cells[b].text);
    });
    return order;
}

bool TableAnswer::shows(const TableColumn& column) const
{
    return std::ranges::any_of(columns, [&](const TableColumn& shown) { return shown == column; });
}

std::vector<TableColumn> TableAnswer::choices(std::string_view words, std::size_t most) const
{
    using Kind = TableColumn::Kind;
    const std::vector<std::string_view> wanted = split(words, ' ');
    std::vector<TableColumn> found;
    const auto offer = [&](const TableColumn& column) {
        if (found.size() == most || column == TableColumn{Kind::Result, ranking.metric})
            return;
        const std::string title = column.title();
        const auto matches = [&](std::string_view word) { return searchMatches(word, title); };
        if (std::ranges::all_of(wanted, matches) && std::ranges::count(found, column) == 0)
            found.push_back(column);
    };
    const auto offerEach = [&](Kind kind, const auto& names) {
        for (const auto& name : names)
            offer({kind, std::string(name)});
    };
    for (const TableColumn& column : columns) {
        if (column.isMetric() || (column.kind == Kind::Field && TableColumn::withId(column.id())))
            offer(column);
    }
    offerEach(Kind::Field, tableFields);
    for (const Kind kind : {Kind::Last, Kind::Best, Kind::AtCursor})
        offerEach(kind, ranking.metric.empty() ? std::vector<std::string>() : std::vector{ranking.metric});
    offerEach(Kind::Result, metricNames);
    for (const TableColumn& column : columns) {
        if (column.kind == Kind::Config)
            offer(column);
    }
    offerEach(Kind::Config, differingKeys);
    offerEach(Kind::Config, m_configKeys);
    for (const Kind kind : {Kind::Last, Kind::Best, Kind::AtCursor})
        offerEach(kind, metricNames);
    return found;
}

std::vector<std::string> TableAnswer::resultMetrics() const
{
    std::vector<std::string> names;
    for (const Column& column : columns) {
        if (column.kind == TableColumn::Kind::Result)
            names.push_back(column.name);
    }
    return names;
}

std::shared_ptr<const TableAnswer> TableCache::answer(TableQuestion question, double now)
{
    constexpr double secondsPerRun = 0.0005;
    const bool isCurrent = m_answer && m_answer->question.hasSameAnswerAs(question);
    const bool isRecent = now < m_madeAt + secondsPerRun * static_cast<double>(question.entries.size());
    m_isBehind = m_answer && !isCurrent && isRecent && m_answer->question.hasSameAnswerAs(question, true);
    if (!isCurrent && !m_isBehind) {
        m_answer = std::make_shared<const TableAnswer>(std::move(question));
        m_madeAt = now;
    }
    return m_answer;
}

} // namespace stepwatch
