#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

#include <fmt/format.h>

#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// A table of random shape, order and format, and what reading it must give.
class RandomTable {
public:
    explicit RandomTable(unsigned seed) : m_random(seed)
    {
        makeRecords();
        orderRecords();
        makeRows();
        const std::size_t format = pick(7);
        name = std::array{"a.csv", "a.tsv", "a.jsonl", "a.json", "a.json", "a.json", "a.txt"}.at(format);
        const bool isArray = format == 6 && !m_isLong && !m_hasModels && !m_hasTasks;
        name = format == 6 && !isArray ? "a.csv" : name;
        bytes = format == 2   ? joined(jsonRows(), "\n") + "\n"
                : format == 3 ? "[" + joined(jsonRows(), ",\n") + "]"
                : format == 4 ? jsonColumns()
                : format == 5 ? jsonKeyedRows()
                              : delimited(format == 1 ? "\t"
                                          : isArray   ? " "
                                                      : ",");
    }

    std::string name;
    std::string bytes;
    std::map<std::string, std::map<Step, double>> curves; ///< By `run:metric`.
    std::size_t numbers = 0;
    std::size_t unused = 0;

private:
    struct Record {
        std::string model;
        std::size_t seed = 0;
        std::string task;
        Step step = 0;
        double loss = 0;
        double accuracy = 0;
    };

    std::size_t pick(std::size_t choices) { return m_random() % choices; }

    void makeRecords()
    {
        m_hasModels = pick(3) == 0;
        m_hasSeeds = pick(3) == 0;
        m_hasTasks = pick(3) == 0;
        m_isLong = pick(4) == 0;
        const std::size_t steps = 3 + pick(pick(4) == 0 ? 60 : 8);
        const std::size_t first = pick(2);
        const std::size_t stride = std::array{1, 10, 250}.at(pick(3));
        const std::size_t seeds = m_hasSeeds ? 3 : 1;
        const std::size_t tasks = m_hasTasks ? 2 : 1;
        for (std::size_t i = 0; i < (m_hasModels ? 2 : 1) * seeds * tasks * steps; ++i) {
            const std::size_t curve = i / steps;
            const double noise = static_cast<double>(pick(1 << 20)) / (1 << 20);
            m_records.push_back({curve / tasks / seeds == 0 ? "alder" : "birch", curve / tasks % seeds,
                                 curve % tasks == 0 ? "maths" : "logic",
                                 static_cast<Step>((first + i % steps) * stride),
                                 noise + 8.0 / static_cast<double>(1 + i % steps), 1 - noise});
        }
    }

    void orderRecords()
    {
        const std::size_t order = pick(6);
        if (order == 1)
            std::ranges::stable_sort(m_records, {}, &Record::step);
        if (order == 2)
            std::ranges::reverse(m_records);
        if (order == 3)
            std::ranges::stable_sort(m_records, std::greater(), &Record::step);
        if (order == 4)
            std::ranges::stable_sort(m_records, {}, &Record::loss);
        if (order == 5)
            std::ranges::stable_sort(m_records, std::greater(), &Record::accuracy);
        // After `melt`, only the metric that the rows were sorted by shows that they were.
        m_isLong = m_isLong && order < 4;
    }

    void makeRows()
    {
        const std::string stepName = std::array{"step", "epoch", "iteration"}.at(pick(3));
        for (std::size_t pass = 0; pass < (m_isLong ? 2U : 1U); ++pass) {
            for (const Record& record : m_records) {
                m_header.clear();
                m_rows.emplace_back();
                std::vector<std::string> run;
                set(stepName, std::to_string(record.step));
                if (m_hasModels)
                    set("model", run.emplace_back(record.model));
                if (m_hasSeeds) {
                    set("seed", std::to_string(record.seed));
                    run.push_back(fmt::format("seed={}", record.seed));
                }
                if (m_hasTasks)
                    set("task", record.task);
                const std::string prefix = joined(run, "/") + ":" + (m_hasTasks ? record.task + "/" : "");
                if (!m_isLong || pass == 0)
                    setResult(prefix, "loss", record.step, record.loss);
                if (!m_isLong || pass == 1)
                    setResult(prefix, "accuracy", record.step, record.accuracy);
            }
        }
        if (pick(4) != 0 || m_isLong)
            return;
        std::vector<std::string>& total = m_rows.emplace_back(m_header.size());
        total.front() = "Total";
        total.back() = "12.5";
        numbers += unused = 1;
    }

    void set(const std::string& column, const std::string& cell)
    {
        m_header.push_back(column);
        m_rows.back().push_back(cell);
    }

    void setResult(const std::string& prefix, const std::string& metric, Step step, double value)
    {
        if (m_isLong)
            set("variable", metric);
        set(m_isLong ? "value" : metric, fmt::format("{}", value));
        curves[prefix + metric][step] = value;
        ++numbers;
    }

    static std::string jsonCell(const std::string& cell)
    {
        return cell.empty() ? "null" : isDigit(cell.front()) ? cell : '"' + cell + '"';
    }

    std::string delimited(std::string_view delimiter)
    {
        const bool isArray = delimiter == " ";
        const std::string_view end = pick(3) == 0 ? "\r\n" : "\n";
        std::string text = fmt::format("{}{}{}", isArray ? "# " : "", joined(m_header, delimiter), end);
        if (isArray && unused > 0) {
            m_rows.pop_back();
            numbers -= std::exchange(unused, 0);
        }
        for (std::vector<std::string> row : m_rows) {
            for (std::string& cell : row)
                cell = isArray ? fmt::format("{:.18e}", parseDouble(cell).value()) : cell;
            text.append(joined(row, delimiter)).append(end);
        }
        return text;
    }

    std::vector<std::string> jsonRows() const
    {
        std::vector<std::string> objects;
        for (const std::vector<std::string>& row : m_rows) {
            std::vector<std::string> members;
            for (std::size_t i = 0; i < row.size(); ++i)
                members.push_back(fmt::format("\"{}\": {}", m_header[i], jsonCell(row[i])));
            objects.push_back("{" + joined(members, ", ") + "}");
        }
        return objects;
    }

    static std::string keyedFromZero(std::vector<std::string> items)
    {
        for (std::size_t i = 0; i < items.size(); ++i)
            items[i] = fmt::format("\"{}\": {}", i, items[i]);
        return "{" + joined(items, ", ") + "}";
    }

    std::string jsonKeyedRows() const { return keyedFromZero(jsonRows()); }

    std::string jsonColumns()
    {
        const bool asLists = pick(2) == 0;
        std::vector<std::string> columns;
        for (std::size_t i = 0; i < m_header.size(); ++i) {
            std::vector<std::string> cells;
            cells.reserve(m_rows.size());
            for (const std::vector<std::string>& row : m_rows)
                cells.push_back(jsonCell(row[i]));
            columns.push_back(fmt::format("\"{}\": {}", m_header[i],
                                          asLists ? "[" + joined(cells, ", ") + "]" : keyedFromZero(cells)));
        }
        return "{" + joined(columns, ", ") + "}";
    }

    std::mt19937 m_random;
    std::vector<Record> m_records;
    std::vector<std::string> m_header;
    std::vector<std::vector<std::string>> m_rows;
    bool m_hasModels = false;
    bool m_hasSeeds = false;
    bool m_hasTasks = false;
    bool m_isLong = false;
};

} // namespace

class RandomTablesTest : public QObject {
    Q_OBJECT

private slots:

    void everyCurveIsWholeAndTheLedgerBalances_data()
    {
        QTest::addColumn<unsigned>("seed");
        const int asked = qEnvironmentVariableIntValue("STEPWATCH_RANDOM_TABLES");
        for (unsigned seed = 1; std::cmp_less_equal(seed, asked > 0 ? asked : 200); ++seed)
            QTest::addRow("%u", seed) << seed;
    }

    void everyCurveIsWholeAndTheLedgerBalances()
    {
        QFETCH(unsigned, seed);
        const RandomTable table(seed);
        FollowedFile file(table.name, table.bytes);
        const QString shown = QString::fromStdString(table.bytes.substr(0, 500)) + "\ngave " + file.read().left(300);
        QVERIFY2(!file.format().isEmpty(), qPrintable(shown));
        std::map<std::string, std::map<Step, double>> curves;
        for (ParsedRun& parsedRun : file.contents().parsedRuns) {
            for (const MetricPtr& metric : parsedRun.metrics.snapshot()) {
                for (std::size_t i = 0; i < metric->points.size(); ++i)
                    curves[parsedRun.part + ":" + metric->name][metric->points.step(i)] = metric->points.value(i);
            }
        }
        QVERIFY2(curves == table.curves, qPrintable(shown));
        QCOMPARE(file.problems(), "");
        QCOMPARE(file.ledger().toStdString(),
                 fmt::format("{} numbers: {} on curves{}", table.numbers, table.numbers - table.unused,
                             table.unused > 0 ? ", 1 unused" : ""));
    }
};

STEPWATCH_TEST(RandomTablesTest)
#include "random_tables_test.moc"
