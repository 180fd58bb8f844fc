#pragma once

#include "app/mcp/message_reader.h"
#include "app/mcp/tool.h"

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

namespace stepwatch::mcp {

/// Speaks the Model Context Protocol, a message a line: revision 2026-07-28, where each request names its version, and
/// the earlier ones, which start with `initialize`. It knows nothing of runs.
///
/// One thread calls it. Each call of a tool gets a thread of its own.
class Server {
public:
    /// `write` gets one whole line at a time, from any thread.
    Server(std::vector<Tool> tools, std::string version, std::function<void(const std::string&)> write);

    void feed(std::string_view input);

    /// Call it when the input ends. It ends the calls that wait, and gives the others up to `seconds` to reply.
    /// Returns whether they all have.
    bool finish(double seconds);

private:
    struct Incoming {
        Json id;
        bool isStateless = false; ///< The request is of revision 2026-07-28.
    };

    struct Call {
        Incoming request;
        const Tool* tool = nullptr;
        bool isCancelled = false;
        bool isDone = false;
        std::jthread thread = {};
    };

    void take(const MessageReader::Message& message);
    void takeRequest(const Json& id, const std::string& method, const Json& params);
    void serve(const Incoming& request, const std::string& method, const Json& params);
    void startCall(const Incoming& request, const Json& params);
    void cancel(const Json& id);

    Json identity() const;
    void reply(const Incoming& request, Json result);
    /// `id` is null if the request's could not be read.
    void refuse(const Json& id, int code, const std::string& message, const Json& data = {});
    void send(const Json& message);

    const std::vector<Tool> m_tools;
    const std::string m_version;
    const std::function<void(const std::string&)> m_write;
    MessageReader m_reader;
    bool m_isInitialized = false;

    std::mutex m_writing;
    std::mutex m_mutex; ///< Guards the calls' flags, and is taken before `m_writing`.
    std::condition_variable m_callEnded;
    std::list<Call> m_calls; ///< Last, so that their threads stop first.
};

} // namespace stepwatch::mcp
