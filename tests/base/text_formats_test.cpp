#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/glob.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/storage/storage.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

#include <bit>
#include <random>

using namespace stepwatch;
using namespace std::string_literals;

namespace {

Json recordedCases(const std::string& name)
{
    const std::string path = STEPWATCH_SOURCE_DIR "/tests/data/vectors/" + name;
    return parseJson(readWholeFile(Storage::local(), path, limits::mebibyte).value().bytes).value();
}

void addTextColumns()
{
    QTest::addColumn<QByteArray>("input");
    QTest::addColumn<QByteArray>("expected");
}

void textRow(const char* name, const std::string& input, const std::string& expected)
{
    QTest::newRow(name) << QByteArray::fromStdString(input) << QByteArray::fromStdString(expected);
}

void checkTextRow(const std::function<std::string(const std::string&)>& convert)
{
    QFETCH(QByteArray, input);
    QFETCH(QByteArray, expected);
    QCOMPARE(QByteArray::fromStdString(convert(input.toStdString())), expected);
}

std::string pythonSpelling(std::optional<double> value)
{
    std::string text;
    if (value)
        appendPythonNumber(text, *value);
    return text;
}

} // namespace

class TextFormatsTest : public QObject {
    Q_OBJECT

private slots:
    void globsMatchAsPythonsDo();
    void anEscapedNameMatchesOnlyItself();
    void manyStarsDoNotBacktrackForEver();
    void searchTakesTextOrGlobs();
    void humanNumbersMatchTheRecordedOnes();
    void readsAndSpellsNumbers_data();
    void readsAndSpellsNumbers();
    void everyDoubleReadsBackExactly();
    void readsTypedSteps_data();
    void readsTypedSteps();
    void shortensNumbers_data();
    void shortensNumbers();
    void readsAndWritesPythonJson_data();
    void readsAndWritesPythonJson();
    void strictJsonQuotesNonFiniteNumbers();
    void decodesText_data();
    void decodesText();
    void controlCharactersAreNotPrintable();
    void ordersNamesNaturally();
    void naturalOrderIsStrictAndTotal();
    void readsTimes();
};

void TextFormatsTest::globsMatchAsPythonsDo()
{
    const Json cases = recordedCases("glob.json");
    QVERIFY(cases.size() > 100);
    for (const Json& row : cases)
        QVERIFY2(globMatches(textMember(row, "pattern"), textMember(row, "name")) == flagMember(row, "matches", false),
                 jsonText(row, JsonDialect::Python).c_str());
}

void TextFormatsTest::anEscapedNameMatchesOnlyItself()
{
    const std::vector<std::string> names{"loss[delta=1.3]", "lossd", "*", "?", "a", "[!a]", "[", "]", "a\\b", "MAP@k"};
    for (const std::string& escaped : names) {
        for (const std::string& name : names)
            QVERIFY2(globMatches(escapeGlob(escaped), name) == (name == escaped), (escaped + " on " + name).c_str());
    }
}

void TextFormatsTest::manyStarsDoNotBacktrackForEver()
{
    QVERIFY(!globMatches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(4000, 'a')));
}

void TextFormatsTest::searchTakesTextOrGlobs()
{
    QVERIFY(searchMatches(" ce LOSS ", "train/CE loss"));
    QVERIFY(searchMatches("train/*", "train/CE loss"));
    QVERIFY(searchMatches("[delta", "loss[delta=1.3]"));
    QVERIFY(!searchMatches("eval/*", "train/CE loss"));
}

void TextFormatsTest::humanNumbersMatchTheRecordedOnes()
{
    const Json cases = recordedCases("human_format.json");
    QVERIFY(cases.size() > 50);
    for (const Json& row : cases) {
        const double value = parseDouble(displayText(member(row, "value"))).value();
        // The original gives infinity a suffix, which is not kept.
        const QString expected = QString::fromStdString(textMember(row, "text")).replace("infE", "inf");
        QCOMPARE(QString::fromStdString(humanNumber(value)), expected);
    }
}

void TextFormatsTest::readsAndSpellsNumbers_data()
{
    addTextColumns();
    textRow("a whole number keeps its point", "+3", "3.0");
    textRow("negative zero", "-0", "-0.0");
    textRow("the last small size without an exponent", "1e-4", "0.0001");
    textRow("the first small size with one", "0.00001", "1e-05");
    textRow("the last large size without an exponent", "9999999999999998", "9999999999999998.0");
    textRow("the first large size with one", "1e16", "1e+16");
    textRow("the smallest double", "4.9e-324", "5e-324");
    textRow("nan in any case", "nAn", "NaN");
    textRow("inf", "-inf", "-Infinity");
    textRow("too large", "1e999", "Infinity");
    textRow("too large, with zeros after the point", "-10.00000e999", "-Infinity");
    textRow("too large despite a negative exponent", "1" + std::string(400, '0') + "e-1", "Infinity");
    textRow("too small", "1e-999", "0.0");
    textRow("too small without an exponent", "0." + std::string(400, '0') + "1", "0.0");
    textRow("an exponent past 64 bits", "1e-99999999999999999999", "0.0");
    textRow("nothing is no number", "", "");
    textRow("nor is a decimal comma", "1,5", "");
    textRow("nor two signs", "+-1", "");
}

void TextFormatsTest::readsAndSpellsNumbers()
{
    checkTextRow([](const std::string& text) { return pythonSpelling(parseDouble(text)); });
}

void TextFormatsTest::everyDoubleReadsBackExactly()
{
    std::mt19937_64 random(1);
    for (int i = 0; i < 5000; ++i) {
        const auto value = std::bit_cast<double>(random());
        const std::string text = pythonSpelling(value);
        QVERIFY2(sameValue(parseDouble(text).value(), value), text.c_str());
        QVERIFY2(sameValue(parseJson(text).value().get<double>(), value), text.c_str());
    }
}

void TextFormatsTest::readsTypedSteps_data()
{
    addTextColumns();
    textRow("a suffix scales in decimal", "1.07k", "1,070");
    textRow("underscores", " 2_500 ", "2,500");
    textRow("an exponent", "-1e6", "-1,000,000");
    textRow("exact past a double", "9223372036854775807", "9,223,372,036,854,775,807");
    textRow("past 64 bits", "9223372036854775808", "");
    textRow("a fraction", "1.5", "");
    textRow("a bare suffix", "k", "");
    textRow("nan", "nan", "");
}

void TextFormatsTest::readsTypedSteps()
{
    checkTextRow([](const std::string& text) {
        const auto step = parseTypedStep(text);
        return step ? groupedNumber(*step) : "";
    });
}

void TextFormatsTest::shortensNumbers_data()
{
    addTextColumns();
    textRow("five digits", "2.345678", "2.3457");
    textRow("a learning rate", "0.0003", "3e-4");
    textRow("near 1e-15", "-1.25e-15", "-1.25e-15");
    textRow("a token count", "1234000000", "1.234B");
    textRow("rounding carries into the suffix", "999999.9", "1M");
    textRow("not a number", "nan", "NaN");
}

void TextFormatsTest::shortensNumbers()
{
    checkTextRow([](const std::string& text) { return shortNumber(parseDouble(text).value()); });
}

void TextFormatsTest::readsAndWritesPythonJson_data()
{
    addTextColumns();
    const auto unchanged = [](const char* name, const std::string& text) { textRow(name, text, text); };
    unchanged("bare non-finite numbers keep their places", "[1, NaN, 2.5, -Infinity, true, Infinity, null]");
    unchanged("the same words in strings stay text", "{\"NaN\": \"Infinity\", \"a\\\"NaN\": NaN}");
    unchanged("keys keep their order", "{\"b\": {}, \"a\": []}");
    unchanged("64-bit integers are exact", "[-9223372036854775808, 18446744073709551615]");
    unchanged("escapes", "\"\\\"\\\\\\n\\t\\u0000\\u007f/\"");
    textRow("other characters become surrogate pairs", "\"é😀\"", "\"\\u00e9\\ud83d\\ude00\"");
    textRow("half a pair is replaced", "\"\\ud83dx\"", "\"\\ufffdx\"");
    textRow("Windows-1252 is understood", "\"\xB5\x80\"", "\"\\u00b5\\u20ac\"");
    textRow("the last of a repeated key wins", "{\"a\": 1, \"b\": 2, \"a\": 3}", "{\"a\": 3, \"b\": 2}");
    textRow("a number too large is infinite", "[1e999, 2]", "[Infinity, 2]");
    textRow("a cut is named", "{\"a\": [1,", "column 10: the JSON is cut short");
    textRow("nothing at all", "", "column 1: the JSON is cut short");
    textRow("an error gives its place", "{\n\"a\": NaNx}", "line 2, column 6: invalid literal");
    textRow("a zero byte does not end the text", "{}\0x"s, "byte 2: a zero byte, which JSON cannot hold");
    textRow("deep nesting is refused", std::string(100'000, '['), "nested more than 128 deep, which is the limit");
}

void TextFormatsTest::readsAndWritesPythonJson()
{
    checkTextRow([](const std::string& text) {
        const auto tree = parseJson(text);
        return tree ? jsonText(*tree, JsonDialect::Python) : tree.error().message;
    });
}

void TextFormatsTest::strictJsonQuotesNonFiniteNumbers()
{
    const std::string text = jsonText(parseJson("{\"\\u00e9\": [NaN, -Infinity, 1.0]}").value(), JsonDialect::Strict);
    QCOMPARE(text.c_str(), "{\"é\": [\"NaN\", \"-Infinity\", 1.0]}");
}

void TextFormatsTest::decodesText_data()
{
    addTextColumns();
    textRow("UTF-8 stays", "é😀", "é😀");
    textRow("its mark goes", "\xEF\xBB\xBFxy", "xy");
    textRow("little-endian UTF-16", "\xFF\xFEx\0\x3D\xD8\0\xDE"s, "x😀");
    textRow("big-endian UTF-16", "\xFE\xFF\0x\0\xE9"s, "xé");
    textRow("UTF-16 without a mark", "x\0y\0"s, "xy");
    textRow("half a surrogate pair", "\xFF\xFE\x3D\xD8x\0"s, "\uFFFDx");
    textRow("a cut UTF-8 character", "xy\xC3", "xyÃ");
    textRow("one letter of UTF-8 among English", "the loss of the model on the test set in µs",
            "the loss of the model on the test set in µs");
    textRow("Windows-1252",
            "step,pr\xE9"
            "cision,co\xFBt \x80",
            "step,précision,coût €");
    textRow("longer than the converter's pieces", std::string(9000, 'x') + "\xB5", std::string(9000, 'x') + "µ");
    textRow("an overlong slash is no slash", "x\xC0\xAF", "x\uFFFD\uFFFD");
}

void TextFormatsTest::decodesText()
{
    checkTextRow([](const std::string& bytes) { return decodeText(bytes); });
}

void TextFormatsTest::controlCharactersAreNotPrintable()
{
    QCOMPARE(printable("x\x1b[2J\ny\xC2\x9Bzµ").c_str(), "x [2J y zµ");
    QCOMPARE(printable("caf\xE9\x9B[2J€").c_str(), "caf\xE9 [2J€");
    QCOMPARE(printableLines("a\x1b\nb\xEF\xBF\xBF").c_str(), "a \nb ");
    QCOMPARE(withControlsSpelled("a\x1b\t\n\r\xC2\x9B").c_str(), "a\\x1b\t\n\\x0d\\xc2\\x9b");
}

void TextFormatsTest::ordersNamesNaturally()
{
    const std::vector<std::string> names{"",
                                         "9",
                                         "99999999999999999999998",
                                         "99999999999999999999999",
                                         "A",
                                         "a",
                                         "block 02",
                                         "block 2",
                                         "block 2a",
                                         "Block 10",
                                         "lr-0.0",
                                         "lr-0.003",
                                         "lr-0.01",
                                         "lr-0.025",
                                         "lr-0.03",
                                         "lr-0.1",
                                         "part.2",
                                         "part.010",
                                         "step5.json",
                                         "step10.json",
                                         "v1.9",
                                         "v1.10"};
    for (std::size_t i = 0; i < names.size(); ++i) {
        for (std::size_t j = 0; j < names.size(); ++j)
            QVERIFY2(naturalLess(names[i], names[j]) == (i < j), (names[i] + " and " + names[j]).c_str());
    }
}

void TextFormatsTest::naturalOrderIsStrictAndTotal()
{
    std::vector<std::string> names{""};
    for (std::size_t i = 0; names[i].size() < 4; ++i) {
        for (const char c : std::string_view("01.aA"))
            names.push_back(names[i] + c);
    }
    for (const char* fraction : {"0.001", "0.010", "0.011", "00.01", "0.100", "01.01", "1.0.01", "1.00.1"})
        names.emplace_back(fraction);
    // Only a strict total order agrees, pair by pair, with the positions in some list.
    std::ranges::stable_sort(names, naturalLess);
    for (std::size_t i = 0; i < names.size(); ++i) {
        for (std::size_t j = 0; j < names.size(); ++j) {
            if (naturalLess(names[i], names[j]) != (i < j))
                QFAIL((names[i] + " and " + names[j]).c_str());
        }
    }
}

void TextFormatsTest::readsTimes()
{
    QCOMPARE(parseIsoTime("2026-01-05T10:00:00Z").value_or(0), 1767607200.0);
    QCOMPARE(parseIsoTime("2026-01-05 12:00:00.5+02:00").value_or(0), 1767607200.5);
    QCOMPARE(parseIsoTime("2026/01/05 10:00:00,25 UTC").value_or(0), 1767607200.25);
    QCOMPARE(parseIsoTime("2026-01-05T04:30-0530").value_or(0), 1767607200.0);
    for (const char* text :
         {"2026-13-05", "26-01-05", "05/01/2026", "2026-01-05 later", "2026-01-05 10", "0:12:05", ""})
        QVERIFY2(!parseIsoTime(text), text);
    for (const char* text : {"5 Jan 2026 15:00", "05.01.2026 15:00:00", "1/5/2026 3:00 PM", "January 5, 2026, 3:00pm"})
        QVERIFY2(parseYearLastTime(text, DateOrder::MonthFirst) == parseIsoTime("2026-01-05 15:00").value(), text);
    for (const char* text : {"9/5/2026 3:04:01.25 PM", "5 Sept 2026 15:04:01,25"})
        QVERIFY2(parseYearLastTime(text, DateOrder::MonthFirst) == parseIsoTime("2026-09-05 15:04:01").value() + 0.25,
                 text);
    QVERIFY(!parseYearLastTime("1/15/2026", DateOrder::DayFirst) && !parseYearLastTime("1/5/26", DateOrder::DayFirst));
    QCOMPARE(asUnixSeconds(1767607200500).value_or(0), 1767607200.5);
    QVERIFY(!asUnixSeconds(0.25));
}

STEPWATCH_TEST(TextFormatsTest)
#include "text_formats_test.moc"
