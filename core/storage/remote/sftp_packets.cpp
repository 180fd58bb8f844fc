#include "stepwatch/storage/remote/sftp_packets.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>

#include <sys/stat.h>

namespace stepwatch::sftp {
namespace {

void appendNumber(std::string& out, std::uint64_t value, unsigned bytes)
{
    for (unsigned i = bytes; i > 0; --i)
        out += static_cast<char>(value >> (8 * (i - 1)));
}

/// Reads a packet's fields. Past the end it returns zeros and empty texts, and sets `isCutShort`.
class Fields {
public:
    explicit Fields(std::string_view bytes) : m_rest(bytes) {}

    bool isCutShort() const { return m_isCutShort; }

    bool atEnd() const { return m_rest.empty(); }

    std::uint64_t number(std::size_t bytes)
    {
        std::uint64_t value = 0;
        for (const char byte : take(bytes))
            value = value << 8U | static_cast<unsigned char>(byte);
        return value;
    }

    std::uint32_t word() { return static_cast<std::uint32_t>(number(4)); }

    std::string_view text() { return take(word()); }

    Attributes attributes()
    {
        enum : std::uint32_t { HasSize = 1, HasOwner = 2, HasMode = 4, HasTimes = 8, HasMore = 0x8000'0000 };

        const std::uint32_t flags = word();
        const auto numberIf = [&](std::uint32_t flag, std::size_t bytes) {
            return (flags & flag) != 0 ? number(bytes) : 0;
        };
        Attributes result;
        result.size = std::min<std::uint64_t>(numberIf(HasSize, 8), std::numeric_limits<std::int64_t>::max());
        result.permissions.user = static_cast<std::uint32_t>(numberIf(HasOwner, 4));
        result.permissions.group = static_cast<std::uint32_t>(numberIf(HasOwner, 4));
        result.permissions.mode = static_cast<std::uint32_t>(numberIf(HasMode, 4));
        const std::uint32_t type = result.permissions.mode & S_IFMT;
        numberIf(HasTimes, 4);
        result.modified = static_cast<std::uint32_t>(numberIf(HasTimes, 4));
        for (std::uint64_t texts = 2 * numberIf(HasMore, 4); texts > 0 && !m_isCutShort; --texts)
            text();
        result.isLink = type == S_IFLNK;
        result.kind = type == S_IFDIR                ? FileKind::Folder
                      : type == S_IFREG || type == 0 ? FileKind::File
                                                     : FileKind::Other;
        return result;
    }

private:
    std::string_view take(std::size_t length)
    {
        m_isCutShort = m_isCutShort || length > m_rest.size();
        const std::string_view taken = m_isCutShort ? std::string_view() : m_rest.substr(0, length);
        m_rest.remove_prefix(m_isCutShort ? m_rest.size() : length);
        return taken;
    }

    std::string_view m_rest;
    bool m_isCutShort = false;
};

Result<Reply> parseReply(std::string_view packet)
{
    Fields fields(packet);
    Reply reply;
    reply.type = static_cast<Reply::Type>(fields.number(1));
    reply.id = fields.word();
    switch (reply.type) {
    case Reply::Type::Version:
        while (!fields.atEnd()) {
            reply.names.push_back({std::string(fields.text()), {}});
            fields.text();
        }
        break;
    case Reply::Type::Status:
        reply.code = fields.word();
        // Old servers send no status message.
        reply.text = fields.atEnd() ? "" : fields.text();
        break;
    case Reply::Type::Handle:
    case Reply::Type::Data:
        reply.text = fields.text();
        break;
    case Reply::Type::Names:
        for (std::uint32_t count = fields.word(); count > 0 && !fields.isCutShort(); --count) {
            std::string name(fields.text());
            fields.text();
            reply.names.push_back({std::move(name), fields.attributes()});
        }
        break;
    case Reply::Type::Attributes:
        reply.attributes = fields.attributes();
        break;
    default:
        return failure(fmt::format("a packet of unknown type {}", static_cast<int>(reply.type)));
    }
    if (fields.isCutShort())
        return failure("a packet that ends in the middle of a field");
    return reply;
}

} // namespace

Request& Request::word(std::uint32_t value)
{
    appendNumber(fields, value, 4);
    return *this;
}

Request& Request::offset(std::uint64_t value)
{
    appendNumber(fields, value, 8);
    return *this;
}

Request& Request::text(std::string_view value)
{
    word(static_cast<std::uint32_t>(value.size())).fields += value;
    return *this;
}

void Request::appendTo(std::string& out, std::uint32_t id) const
{
    out.reserve(out.size() + fields.size() + 9);
    appendNumber(out, fields.size() + 5, 4);
    appendNumber(out, static_cast<std::uint8_t>(type), 1);
    appendNumber(out, id, 4);
    out += fields;
}

std::string Reply::words() const
{
    constexpr std::size_t mostBytes = 300;
    std::string_view line = std::string_view(text).substr(0, text.find('\n'));
    // rclone's S3 client puts the cause behind the ids of the request, which are long and differ each time.
    if (const std::size_t cause = line.find("HostID: "); cause != std::string_view::npos) {
        line.remove_prefix(std::min(line.find(", ", cause), line.size() - 2) + 2);
        skipPrefix(line, "api error ");
    }
    return printable(asUtf8(line.substr(0, mostBytes)));
}

Error Reply::error() const
{
    if (type == Type::Lost)
        return {"the connection was lost"};
    if (type != Type::Status || code == Ok)
        return {"the server's answer does not fit the question"};
    if (code == NoSuchFile)
        return {"No such file or directory"};
    if (code == PermissionDenied)
        return {"Permission denied"};
    return {text.empty() ? fmt::format("the server's status {}", code) : "the server says: " + words()};
}

Result<std::optional<Reply>> takeReply(std::string_view& bytes)
{
    if (bytes.size() < 4)
        return std::nullopt;
    const std::size_t length = Fields(bytes).word();
    if (length > mostPacketBytes)
        return failure(fmt::format("a packet of {} bytes, where the limit is {}",
                                   groupedNumber(static_cast<Step>(length)), groupedNumber(mostPacketBytes)));
    if (bytes.size() - 4 < length)
        return std::nullopt;
    const std::string_view packet = bytes.substr(4, length);
    bytes.remove_prefix(4 + length);
    return parseReply(packet).map([](Reply reply) { return std::optional(std::move(reply)); });
}

} // namespace stepwatch::sftp
