#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/storage/link_owner.h"
#include "stepwatch/storage/storage.h"

#include <optional>

/// Version 3 of the SSH File Transfer Protocol, as far as Stepwatch speaks it.
namespace stepwatch::sftp {

/// The size limit of a packet: four times what OpenSSH would ever send.
constexpr std::size_t mostPacketBytes = 1U << 20U;

enum class Ask : std::uint8_t {
    Init = 1,
    Open = 3,
    Close = 4,
    Read = 5,
    Write = 6,
    StatLink = 7,
    StatHandle = 8,
    SetHandleAttributes = 10,
    OpenFolder = 11,
    ReadFolder = 12,
    Remove = 13,
    MakeFolder = 14,
    RealPath = 16,
    Stat = 17,
    Rename = 18,
    Extended = 200,
};

/// A request, without its length and its id.
struct Request {
    Ask type = Ask::Init;
    std::string fields = {};

    Request& word(std::uint32_t value);
    Request& offset(std::uint64_t value);
    Request& text(std::string_view value);

    /// Appends the encoded packet. For `Init`, `id` is the protocol version.
    void appendTo(std::string& out, std::uint32_t id) const;
};

struct Attributes {
    FileKind kind = FileKind::Missing;
    bool isLink =
        false; ///< Set only by a listing or `StatLink`. The other fields then describe the link, until it is followed.
    std::uint64_t size = 0;
    std::uint32_t modified = 0; ///< Whole seconds.
    Permissions permissions = {};

    bool hasSameState(const Attributes& other) const
    {
        return kind == other.kind && size == other.size && modified == other.modified;
    }
};

struct Name {
    std::string name;
    Attributes attributes;
};

struct Reply {
    /// `Lost` is not a packet type: it means that the connection was lost before a reply came.
    enum class Type : std::uint8_t { Lost = 0, Version = 2, Status = 101, Handle, Data, Names, Attributes };

    enum Code : std::uint32_t { Ok = 0, EndOfFile, NoSuchFile, PermissionDenied, Failure };

    Type type = Type::Lost;
    std::uint32_t id = 0; ///< The request's id; in a Version reply, the protocol version.
    std::uint32_t code = Ok;
    std::string text = {}; ///< A handle, data, or a status message.
    Attributes attributes = {};
    std::vector<Name> names = {}; ///< A folder's entries; in a Version reply, the extensions.

    bool says(Code status) const { return type == Type::Status && code == status; }

    /// A short form of the status message, fit for a one-line error.
    std::string words() const;

    /// The error to report if this is not the reply that was expected.
    Error error() const;
};

/// Takes one packet off the front of `bytes`. If the packet is incomplete, returns nullopt and leaves `bytes`
/// unchanged.
Result<std::optional<Reply>> takeReply(std::string_view& bytes);

} // namespace stepwatch::sftp
