#pragma once

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/text.h"

#include <QFloat16>
#include <QProcess>
#include <QTest>

#include <nlohmann/json.hpp>

namespace QTest {

/// Lets QCOMPARE show JSON values.
inline bool qCompare(const stepwatch::Json& actual, const stepwatch::Json& expected, const char* actualName,
                     const char* expectedName, const char* file, int line)
{
    return qCompare(QString::fromStdString(actual.dump()), QString::fromStdString(expected.dump()), actualName,
                    expectedName, file, line);
}

} // namespace QTest

namespace stepwatch::testing {

/// Starts `stepwatch mcp`, and talks to it as an agent's client does.
class McpClient {
public:
    explicit McpClient(const std::vector<std::string>& arguments, bool initializes = true)
    {
        QStringList words{"mcp"};
        for (const std::string& word : arguments)
            words << QString::fromStdString(word);
        m_server.start(STEPWATCH_BIN_DIR "/stepwatch", words);
        if (initializes)
            ask("initialize", {{"protocolVersion", "2025-11-25"}, {"capabilities", Json::object()}});
    }

    ~McpClient() { close(); }

    void write(const std::string& bytes)
    {
        m_server.write(bytes.data(), std::ssize(bytes));
        while (m_server.bytesToWrite() > 0 && m_server.waitForBytesWritten(patience)) {
        }
    }

    /// The next line of output. It is null if there is none, or if it is not JSON.
    Json next()
    {
        while (!m_server.canReadLine() && m_server.waitForReadyRead(patience)) {
        }
        return parseJson(m_server.readLine().toStdString()).value_or(Json());
    }

    void post(const Json& id, const std::string& method, const Json& params)
    {
        write(Json{{"method", method}, {"params", params}, {"jsonrpc", "2.0"}, {"id", id}}.dump() + "\n");
    }

    Json ask(const std::string& method, const Json& params = Json::object())
    {
        post(1, method, params);
        return next();
    }

    Json resultOf(const std::string& tool, const Json& arguments)
    {
        return ask("tools/call", {{"name", tool}, {"arguments", arguments}})["result"];
    }

    /// The text of a tool's reply.
    std::string textOf(const std::string& tool, const Json& arguments = Json::object())
    {
        return textMember(resultOf(tool, arguments)["content"][0], "text");
    }

    /// That text, parsed.
    Json call(const std::string& tool, const Json& arguments = Json::object())
    {
        return parseJson(textOf(tool, arguments)).value_or(Json());
    }

    /// Ends the server's input, and returns its exit status; -1 if it does not exit.
    int close()
    {
        m_server.closeWriteChannel();
        m_server.waitForFinished(patience);
        return m_server.state() == QProcess::NotRunning && m_server.exitStatus() == QProcess::NormalExit
                   ? m_server.exitCode()
                   : -1;
    }

private:
    static constexpr int patience = 60'000;

    QProcess m_server;
};

/// JSON Lines with a falling loss, at the steps from `first` to `last`.
inline std::string lossLines(int first, int last, const std::string& metric = "loss")
{
    std::string lines;
    for (int step = first; step <= last; ++step)
        lines += Json{{"step", step}, {metric, 1 + 10.0 / step}}.dump() + "\n";
    return lines;
}

} // namespace stepwatch::testing

/// Shows the text if it lacks the part.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string shown = (text);                                                                              \
        QVERIFY2(stepwatch::contains(shown, part), shown.c_str());                                                     \
    } while (false)
