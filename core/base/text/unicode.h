#pragma once

#include <string>
#include <string_view>

namespace stepwatch {

/// The one place where bytes become text. ICU does all of it.

/// How a file's text is written: as UTF-8, UTF-16 or Windows-1252.
class Encoding {
public:
    /// With fewer bytes than this, UTF-16 cannot be told from the others.
    static constexpr std::size_t tellingBytes = 4;

    static Encoding of(std::string_view start);

    /// The length of the byte order mark that the file starts with.
    std::size_t markLength() const { return m_markLength; }

    std::string encoded(std::string_view text) const;
    /// As UTF-8. What is not valid becomes U+FFFD.
    std::string decoded(std::string_view bytes) const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_name, m_markLength);
    }

private:
    std::string m_name = "windows-1252";
    std::size_t m_markLength = 0;
};

/// Valid UTF-8 without a byte order mark, from a name, or from the start or the whole of a file.
std::string asUtf8(std::string_view bytes);
/// The same, with no copy of a file that is so already.
std::string decodeText(std::string bytes);

bool isUtf8Continuation(char c);
std::size_t characterCount(std::string_view text);
/// Takes one character off the front of non-empty UTF-8. What is not valid is U+FFFD.
char32_t takeCharacter(std::string_view& text);

/// For comparing UTF-8 without regard to case.
std::string foldedCase(std::string_view text);

/// With control characters replaced, so that a name cannot drive a terminal or break a line.
std::string printable(std::string_view text);
/// The same, but its line ends are kept. XML can hold any valid UTF-8 that this returns.
std::string printableLines(std::string_view text);
/// For data, where distinct texts must stay distinct: each control character but a tab or a line feed is spelled as
/// its bytes, as in `\x1b`.
std::string withControlsSpelled(std::string_view text);

} // namespace stepwatch
