#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/storage/link_owner.h"
#include "stepwatch/storage/storage.h"

#include <optional>

/// Version 3 of the SSH File Transfer Protocol, as far as Stepwatch speaks it.
namespace stepwatch::sftp {

/// Four times what OpenSSH would ever send.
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

/// A request, less its length and its id.
struct Request {
    Ask type = Ask::Init;
    std::string fields = {};

    Request& word(std::uint32_t value);
    Request& offset(std::uint64_t value);
    Request& text(std::string_view value);

    /// An `Init` has the version where the others have their id.
    void appendTo(std::string& out, std::uint32_t id) const;
};

struct Attributes {
    FileKind kind = FileKind::Missing;
    bool isLink =
        false; ///< Only a listing and `StatLink` tell. Then the rest is of the link, until it has been followed.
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
    /// `Lost` is no packet: the link went before one came.
    enum class Type : std::uint8_t { Lost = 0, Version = 2, Status = 101, Handle, Data, Names, Attributes };

    enum Code : std::uint32_t { Ok = 0, EndOfFile, NoSuchFile, PermissionDenied, Failure };

    Type type = Type::Lost;
    std::uint32_t id = 0; ///< Or the version.
    std::uint32_t code = Ok;
    std::string text = {}; ///< A handle, data, or the words of a status.
    Attributes attributes = {};
    std::vector<Name> names = {}; ///< Or the extensions that come with the version.

    bool says(Code status) const { return type == Type::Status && code == status; }

    /// The gist of a status, fit for a one-line message.
    std::string words() const;

    /// Why it is not what was asked for.
    Error error() const;
};

/// Takes one packet off the front of `bytes`. Nothing, with `bytes` as they were, if it is not all there yet.
Result<std::optional<Reply>> takeReply(std::string_view& bytes);

} // namespace stepwatch::sftp
