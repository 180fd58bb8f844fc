#include "stepwatch/formats/tables/json_shapes.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/name_index.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/formats/tables/column_traits.h"
#include "stepwatch/model/metric_names.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

namespace stepwatch {
namespace {

const Json::object_t& membersOf(const Json& object)
{
    return object.get_ref<const Json::object_t&>();
}

template <typename Test>
bool allItemsAre(const Json& container, const Test& test)
{
    return container.is_structured() && !container.empty() && std::all_of(container.begin(), container.end(), test);
}

std::string belowName(const std::string& parent, const std::string& child)
{
    return parent.empty() || child.empty() ? parent + child : parent + "/" + child;
}

/// A key such as `200`, `step_200`, `epoch 3` or `checkpoint-200`.
struct RowKey {
    Step number = 0;
    std::string_view counter; ///< `step` or `epoch`; empty for a bare number.

    static std::optional<RowKey> of(std::string_view key)
    {
        const std::size_t start = std::min(key.find_first_of("0123456789"), key.size());
        const auto number = wholeStep(parseDouble(key.substr(start)).value_or(notANumber));
        std::string word = lowerCase(key.substr(0, start));
        word.erase(word.find_last_not_of("_-= ") + 1);
        if (!number || !(start == 0 || isAxisColumn(word) || isOneOf(word, {"checkpoint", "ckpt", "round"})))
            return std::nullopt;
        return RowKey{*number, start == 0 ? "" : word == "epoch" ? "epoch" : "step"};
    }
};

bool isKeyedByNumber(const Json& value)
{
    return value.is_object() && !value.empty() &&
           std::ranges::all_of(membersOf(value), [](const auto& item) { return RowKey::of(item.first).has_value(); });
}

bool isPairList(const Json& value)
{
    return value.is_array() && allItemsAre(value, [](const Json& pair) {
               return pair.is_array() && pair.size() == 2 && pair[0].is_number_integer() && pair[1].is_primitive();
           });
}

/// Whether an object holds something that could be a curve.
bool holdsList(const Json& value)
{
    return value.is_array() ? value.size() > 1 && !value.front().is_string()
                            : value.is_object() && std::any_of(value.begin(), value.end(), holdsList);
}

/// Whether an object keyed by numbers has a training under each, as one keyed by seed or by fold does.
bool holdsRuns(const Json& object)
{
    const auto& [key, first] = membersOf(object).front();
    const bool hasResult = first.is_object() && std::ranges::any_of(membersOf(first), [](const auto& item) {
                               return item.second.is_number() && soundsMeasured(item.first);
                           });
    const bool hasLossCurve = first.is_object() && std::ranges::any_of(membersOf(first), [](const auto& item) {
                                  return holdsList(item.second) && hasWord(item.first, {"loss", "losses", "history"});
                              });
    return RowKey::of(key).value_or(RowKey()).counter.empty() && holdsList(first) && (hasLossCurve || !hasResult);
}

class JsonTableBuilder {
public:
    JsonTableBuilder(std::string run, std::string prefix) : m_table{std::move(run), std::move(prefix)} {}

    /// Sets a cell of the row at `index`. An object gives a cell for each of its members.
    void set(Step index, const std::string& name, const Json& value)
    {
        if (value.is_object()) {
            for (const auto& [key, inner] : membersOf(value))
                set(index, belowName(name, key), inner);
            return;
        }
        std::size_t column = m_columns.find(name);
        if (column == NameIndex::none) {
            column = m_columns.add(name);
            m_table.columns.push_back(name);
        }
        m_rows[index].push_back({column, &value});
    }

    void setAll(const std::string& name, const Json& list)
    {
        for (std::size_t i = 0; i < list.size(); ++i)
            set(static_cast<Step>(i), name, list[i]);
    }

    void setKeyed(const std::string& name, const Json& object)
    {
        for (const auto& [text, value] : membersOf(object)) {
            const RowKey key = RowKey::of(text).value_or(RowKey());
            if (!key.counter.empty())
                m_table.indexName = key.counter;
            set(key.number, value.is_object() ? "" : name, value);
        }
    }

    void addTo(std::vector<JsonTable>& tables, bool isOfLists = false)
    {
        if (m_rows.empty())
            return;
        const bool countsFromZero =
            m_rows.begin()->first == 0 && std::cmp_equal(m_rows.rbegin()->first, m_rows.size() - 1);
        if (m_table.indexName.empty() && !countsFromZero)
            m_table.indexName = m_rows.begin()->first > 100'000'000'000 ? "timestamp" : "step";
        for (auto& [index, cells] : m_rows)
            m_table.rows.push_back({index, std::move(cells)});
        m_table.isOfLists = isOfLists;
        tables.push_back(std::move(m_table));
    }

private:
    JsonTable m_table;
    NameIndex m_columns;
    std::map<Step, std::vector<JsonTable::Cell>> m_rows;
};

class JsonShapeFinder {
public:
    explicit JsonShapeFinder(std::string stem) : m_stem(std::move(stem)) {}

    void find(const Json& value, const std::string& run, const std::string& prefix)
    {
        JsonTableBuilder table(run, prefix);
        const Json& columns = member(value, "columns");
        const Json& data = member(value, "data");
        if (value.is_array())
            readList(value, table, prefix);
        else if (isKeyedByNumber(value) && !holdsRuns(value))
            table.setKeyed(m_stem, value);
        else if (columns.is_array() && isListOfLists(data))
            readSplitOrient(columns, member(value, "index"), data, table);
        else if (member(value, "schema").is_object() && data.is_array())
            readTableOrient(data, table);
        else if (value.is_object())
            readMembers(value, run, prefix);
        table.addTo(shapes.tables);
    }

    JsonShapes shapes;

private:
    static bool isListOfLists(const Json& value)
    {
        return value.is_array() && allItemsAre(value, std::mem_fn(&Json::is_array));
    }

    void readList(const Json& list, JsonTableBuilder& table, const std::string& prefix) const
    {
        // RowCollector names a column `value` by its prefix alone.
        const std::string name = prefix.empty() ? m_stem : "value";
        if (!isListOfLists(list))
            return table.setAll(allItemsAre(list, std::mem_fn(&Json::is_object)) ? "" : name, list);
        const auto risesInColumn = [&](std::size_t column) {
            double before = -1;
            return allItemsAre(list, [&](const Json& row) {
                const double number = column < row.size() ? numberEvenIfQuoted(row[column]).value_or(-1) : -1;
                const double last = std::exchange(before, number);
                return wholeStep(number) && number > last;
            });
        };
        const Json& first = list.front();
        std::vector<std::string> names;
        // TensorBoard's download has the time, the step and the value.
        if (first.size() == 3 && asUnixSeconds(numberEvenIfQuoted(first[0]).value_or(0)) &&
            first[1].is_number_integer())
            names = {"wall_time", "step"};
        else if (first.size() > 1 && risesInColumn(0))
            names = {"step"};
        if (names.size() + 1 == first.size())
            names.push_back(name);
        for (std::size_t row = 0; row < list.size(); ++row) {
            for (std::size_t column = 0; column < list[row].size(); ++column) {
                if (column == names.size())
                    names.push_back(belowName(prefix.empty() ? m_stem : "", fmt::format("column {}", column + 1)));
                table.set(static_cast<Step>(row), names[column], list[row][column]);
            }
        }
    }

    static void readSplitOrient(const Json& columns, const Json& index, const Json& data, JsonTableBuilder& table)
    {
        const bool hasIndex = index.is_array() && index.size() == data.size() &&
                              allItemsAre(index, std::mem_fn(&Json::is_number_integer)) &&
                              std::adjacent_find(index.begin(), index.end(), std::greater_equal<>()) == index.end();
        for (std::size_t column = 0; column < columns.size(); ++column) {
            const std::string name = displayText(columns[column]);
            for (std::size_t row = 0; row < data.size(); ++row) {
                if (column < data[row].size())
                    table.set(hasIndex ? index[row].get<Step>() : static_cast<Step>(row), name, data[row][column]);
            }
        }
    }

    static void readTableOrient(const Json& data, JsonTableBuilder& table)
    {
        for (std::size_t row = 0; row < data.size(); ++row) {
            if (!data[row].is_object())
                continue;
            // RowCollector ignores a column with no name, as pandas heads its index in a CSV file.
            for (const auto& [key, cell] : membersOf(data[row]))
                table.set(static_cast<Step>(row), key == "index" ? "" : key, cell);
        }
    }

    void readMembers(const Json& object, const std::string& run, const std::string& prefix)
    {
        // Lists of one length are the columns of one table.
        std::map<std::size_t, JsonTableBuilder, std::greater<>> byLength;
        JsonTableBuilder keyed(run, prefix);
        std::vector<const Json::object_t::value_type*> nested;
        const auto isCell = std::mem_fn(&Json::is_primitive);
        for (const auto& item : membersOf(object)) {
            const auto& [key, value] = item;
            const bool mayBeTable = !isSettingsKey(key);
            if (mayBeTable && value.is_array() && allItemsAre(value, isCell))
                byLength.try_emplace(value.size(), run, prefix).first->second.setAll(key, value);
            else if (mayBeTable && isKeyedByNumber(value) && allItemsAre(value, isCell))
                keyed.setKeyed(key, value);
            else if (mayBeTable && value.is_structured() && (holdsList(value) || holdsKeyedObject(value)))
                nested.push_back(&item);
            else
                shapes.singles.push_back({run, belowName(prefix, key), &value});
        }
        for (auto& [length, table] : byLength)
            table.addTo(shapes.tables, true);
        keyed.addTo(shapes.tables);
        for (const auto* const item : nested) {
            const auto& [key, value] = *item;
            const bool leadsNames =
                splitNamedIn(key) != Split::Unknown || roleByName(key) != MetricRole::Unknown || isPairList(value);
            const bool isWrapper =
                isOneOf(lowerCase(key), {"history", "log_history", "log", "logs", "metrics", "results", "data",
                                         "records", "curves", "epochs", "steps", "runs"});
            if (isWrapper || (nested.size() == 1 && !leadsNames))
                find(value, run, prefix);
            else if (leadsNames)
                find(value, run, belowName(prefix, key));
            else
                find(value, belowName(run, key), prefix);
        }
    }

    static bool holdsKeyedObject(const Json& value)
    {
        return value.is_object() &&
               (isKeyedByNumber(value) || std::any_of(value.begin(), value.end(), holdsKeyedObject));
    }

    std::string m_stem;
};

} // namespace

JsonShapes JsonShapes::of(const Json& document, const std::string& stem)
{
    JsonShapeFinder finder(stem);
    finder.find(document, "", "");
    return std::move(finder.shapes);
}

} // namespace stepwatch
