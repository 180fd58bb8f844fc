#include "stepwatch/base/text/secrets.h"

#include "stepwatch/base/text/secret_rules.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

using namespace secret_rules;

/// The length of the terminal's colour code that `text` starts with, or zero.
std::size_t lengthOfColourCode(std::string_view text)
{
    if (!skipPrefix(text, "\x1b["))
        return 0;
    const std::size_t length = leading(text.substr(0, 32), [](char c) { return isDigit(c) || c == ';'; }).size();
    return text.substr(length).starts_with('m') ? length + 3 : 0;
}

/// How many of the first bytes of `text` are among `bytes`, or are colour codes.
std::size_t lengthOfGap(std::string_view text, std::string_view bytes)
{
    constexpr std::size_t longestGap = 64;
    std::size_t length = 0;
    while (length < std::min(text.size(), longestGap)) {
        const std::size_t next = contains(bytes, text.substr(length, 1)) ? 1 : lengthOfColourCode(text.substr(length));
        if (next == 0)
            break;
        length += next;
    }
    return length;
}

/// For an unquoted value. Tracebacks and models' samples hold code that passes a secret on or declares its type, and a
/// list or an object is not one value.
bool isCode(std::string_view key, std::string_view value)
{
    const std::string_view name = leading(value, [](char c) { return isLetter(c) || c == '_' || c == '.'; });
    const bool opensBracket = name.size() < value.size() && contains("([{", value.substr(name.size(), 1));
    return opensBracket || value == key || value.ends_with("." + std::string(key)) || value.starts_with("os.") ||
           value.starts_with('=') || value.ends_with('(') || isOneOf(value, {"str", "string", "String", "bytes"});
}

/// Whether `key: value` is part of a sentence, as in "Invalid password: too short". `after` follows the value.
bool isProse(std::string_view key, std::string_view value, std::string_view after)
{
    const bool goesOn = after.starts_with('.') || (after.size() > 1 && after[0] == ' ' && isLetter(after[1]));
    return goesOn && std::ranges::all_of(key, isLetter) && std::ranges::all_of(value, isLetter);
}

/// Whether the rest of the line is a gap and one word that mixes letters and digits, as the words of a sentence do not.
bool endsWithMixedWord(std::string_view text)
{
    const std::size_t gap = lengthOfGap(text, " \t");
    const std::string_view word = leading(text.substr(gap, gap == 0 ? 0 : 256), [](char c) { return !isSpace(c); });
    if (word.size() < 8)
        return false;
    text.remove_prefix(gap + word.size());
    text.remove_prefix(lengthOfGap(text, " \t\r"));
    return (text.empty() || text.front() == '\n') && hasMixedRun(word, 6) && !isMeasurement(word);
}

/// The length of the token that `text` starts with, if it has the shape that some service gives its own; else zero.
std::size_t lengthOfIssuedToken(std::string_view text, std::string_view word)
{
    if (word.size() < 20)
        return 0;
    if (word.size() == 20 && (word.starts_with("AKIA") || word.starts_with("ASIA")))
        return std::ranges::all_of(word, [](char c) { return isUpper(c) || isDigit(c); }) ? word.size() : 0;
    if (word.starts_with("eyJ")) // A JSON web token, or a key that is JSON in Base64.
        return leading(text, [](char c) { return isTokenCharacter(c) || c == '.' || c == '='; }).size();
    for (const std::string_view prefix :
         {"hf_",  "api_org_",    "sk-",    "sk_live_", "ghp_",  "gho_",  "ghs_", "ghu_",
          "ghr_", "github_pat_", "glpat-", "xoxb-",    "xoxp-", "xapp-", "AIza", "wandb_v1_",
          "gsk_", "nvapi-",      "r8_",    "tgp_v1_",  "xai-",  "pypi-", "dapi", "dckr_pat_"}) {
        if (!word.starts_with(prefix))
            continue;
        const std::string_view rest = word.substr(prefix.size());
        const std::size_t run = longestAlphanumericRun(rest);
        const bool isMixed = std::ranges::any_of(rest, isUpper) && std::ranges::any_of(rest, isDigit);
        const bool isShaped = run >= 30 || (run >= 20 && std::ranges::any_of(rest, isDigit)) ||
                              (isMixed && run >= 12 && (prefix != "hf_" || run == rest.size()));
        return isShaped ? word.size() : 0;
    }
    return 0;
}

/// Copies a text word by word, and redacts each word that is a secret, or the secret that a word introduces.
class Redactor {
public:
    /// `source` is set for the text of a source file.
    explicit Redactor(std::string_view text, std::optional<Literals> source = {}) : m_rest(text), m_source(source)
    {
        m_out.reserve(text.size());
    }

    std::string run()
    {
        while (!m_rest.empty()) {
            while (!m_rest.empty() && !isTokenCharacter(m_rest.front()))
                keep(std::max<std::size_t>(1, lengthOfColourCode(m_rest)));
            const std::string_view word = leading(m_rest, isTokenCharacter);
            if (const std::size_t length = lengthOfIssuedToken(m_rest, word); length > 0) {
                hide(length);
                continue;
            }
            const bool isInQuery = m_out.ends_with('?') || m_out.ends_with('&');
            keep(word.size());
            if (m_rest.starts_with("://"))
                readAddress();
            else if (word == "-----BEGIN")
                readPrivateKey();
            else if (const std::size_t gap = gapToPasswordOfPair(word); gap > 0)
                readValue(gap, word, Secrecy::Password, false);
            else if (isOneOf(word, {"Bearer", "bearer", "login", "provided"}))
                readValue(lengthOfGap(m_rest, " :,(\"'"), word, Secrecy::IfRandom, false);
            else if (isOneOf(word, {"-u", "--user"}) && follows("curl "))
                readLogin();
            else
                readAssignment(word, isInQuery);
        }
        return std::move(m_out);
    }

private:
    void keep(std::size_t length)
    {
        m_out += m_rest.substr(0, length);
        m_rest.remove_prefix(length);
    }

    void hide(std::size_t length)
    {
        m_out += redactionMark;
        if (m_source)
            m_out.append(static_cast<std::size_t>(std::ranges::count(m_rest.substr(0, length), '\n')), '\n');
        m_rest.remove_prefix(length);
    }

    bool follows(std::string_view text, std::size_t within = longestKey) const
    {
        return contains(std::string_view(m_out).substr(m_out.size() - std::min(m_out.size(), within)), text);
    }

    /// Whether a string in `quote`s is open `gap` bytes on, judged by that line alone.
    bool isInString(char quote, std::size_t gap) const
    {
        constexpr std::size_t longestLine = 512;
        std::string line = m_out.substr(m_out.size() - std::min(m_out.size(), longestLine));
        line += m_rest.substr(0, gap);
        return std::ranges::count(std::string_view(line).substr(line.rfind('\n') + 1), quote) % 2 == 1;
    }

    /// The distance to the second item of `auth=('me', 'pw')`, `HTTPBasicAuth(user, 'pw')` or `login('me', 'pw')`.
    std::size_t gapToPasswordOfPair(std::string_view word) const
    {
        if (!isOneOf(word, {"auth", "basic_auth", "http_auth", "login", "BasicAuth", "HTTPBasicAuth"}))
            return 0;
        const std::size_t bracket = lengthOfGap(m_rest, " =:\"'");
        const std::string_view pair = m_rest.substr(bracket, longestKey);
        const std::size_t comma = pair.find_first_of(",=()[]", 1);
        const bool isPair = (pair.starts_with('(') || pair.starts_with('[')) && comma != std::string_view::npos;
        return isPair && pair[comma] == ',' ? gapToLiteral(bracket + comma + 1) : 0;
    }

    /// The distance to the quote of a string that starts about `gap` bytes on; zero if none does.
    std::size_t gapToLiteral(std::size_t gap) const
    {
        // Only in a program may the value be on a later line.
        gap += lengthOfGap(m_rest.substr(gap), m_source == Literals::Quoted ? " \t\r\n(" : " \t(");
        gap += leading(m_rest.substr(gap, 2), [](char c) { return contains("brfu", {&c, 1}); }).size();
        std::string_view text = m_rest.substr(gap);
        gap += text.starts_with(R"(""")") || text.starts_with("'''") ? 2 : 0;
        skipPrefix(text, "\\");
        return text.starts_with('"') || text.starts_with('\'') ? gap : 0;
    }

    /// Reads the ways in which a program gives a key a string: `env["KEY"] = "x"`, `getenv("KEY", "x")`,
    /// `key: str = "x"`, `login(key="x")`, `#define KEY "x"`, and a flag's `default="x"`. Returns whether it found one.
    bool readStatement(std::string_view key)
    {
        std::size_t gap = lengthOfGap(m_rest, " \"'\\]");
        const std::string_view rest = m_rest.substr(gap, 64);
        const std::string_view before = std::string_view(m_out).substr(0, m_out.size() - key.size());
        if (key.starts_with("--") && rest.starts_with(','))
            m_declaredFlag = key.substr(2);
        else if (key == "add_argument" || key == "option")
            m_declaredFlag = {};
        else if (key == "default" && rest.starts_with('='))
            key = std::exchange(m_declaredFlag, {});
        const std::string_view call = before.substr(0, before.find_last_not_of("\"'\\") + 1);
        const auto isOfType = [](char c) { return isAlphanumeric(c) || contains(" []|.", {&c, 1}); };
        const std::string_view type = rest.starts_with(':') ? leading(rest.substr(1), isOfType) : "";
        if (rest.starts_with('=') ||
            (rest.starts_with(',') &&
             (call.ends_with("env(") || call.ends_with("environ.get(") || call.ends_with("setdefault("))))
            gap += 1;
        else if (contains(lowerCase(type), "str") && rest.substr(type.size() + 1).starts_with('='))
            gap += type.size() + 2;
        else if (before.ends_with("#define "))
            gap = 0;
        else
            return false;
        gap = gapToLiteral(gap);
        if (gap == 0)
            return false;
        const bool logsIn = isOneOf(key, {"key", "token"}) && follows("login(", 32);
        if (const Secrecy secrecy = logsIn ? Secrecy::Credential : secrecyOf(key); secrecy != Secrecy::None)
            readValue(gap, key, secrecy, false);
        return true;
    }

    /// Whether what looks like a secret `gap` bytes on is only code, in a source file.
    bool isOnlyCode(std::size_t gap, char quote, std::string_view value, Secrecy secrecy) const
    {
        if (hasMixedRun(value, quote == '\0' && m_source == Literals::Quoted ? 24 : 12))
            return false;
        if (refersToValue(value, quote == '\0' || m_source == Literals::Bare) ||
            (secrecy == Secrecy::IfRandom && looksRandom(value)))
            return true;
        // In `input("Password: ")`, the quote closes a string.
        if (quote != '\0')
            return !m_rest.substr(gap).starts_with('\\') && isInString(quote, gap);
        // A string may hold a command or an address, whose values have no quotes.
        const bool isAttached = gap == 1 && (m_rest.starts_with('=') || follows(" -"));
        return m_source == Literals::Quoted && !(isAttached && (isInString('"', gap) || isInString('\'', gap)));
    }

    /// After curl's flag: `user:password`.
    void readLogin()
    {
        const std::size_t gap = lengthOfGap(m_rest, " =,\"'");
        const std::size_t colon =
            gap + leading(m_rest.substr(gap, longestKey), [](char c) { return c != ':' && !isSpace(c); }).size();
        if (m_rest.substr(colon).starts_with(':'))
            readValue(colon + 1, "-u", Secrecy::Password, false);
    }

    /// Redacts what follows a URL's scheme: `user:password@host`, `token@host`, or the path of a webhook.
    void readAddress()
    {
        keep(3);
        const auto isInAddress = [](char c) { return !isSpace(c) && !contains("\"'<>", {&c, 1}); };
        const std::string_view address = leading(m_rest.substr(0, 4096), isInAddress);
        for (const std::string_view hook : {"hooks.slack.com/services/", "discord.com/api/webhooks/",
                                            "discordapp.com/api/webhooks/", "api.telegram.org/bot"}) {
            if (address.starts_with(hook) && looksRandom(leading(address.substr(hook.size()), [](char c) {
                    return isTokenCharacter(c) || c == '/' || c == ':';
                }))) {
                keep(hook.size());
                return hide(address.size() - hook.size());
            }
        }
        const std::size_t at = address.substr(0, address.find_first_of("/?")).rfind('@');
        if (at == std::string_view::npos)
            return;
        const std::string_view login = address.substr(0, at);
        const std::string_view user = login.substr(0, login.find(':'));
        if (looksRandom(user) || lengthOfIssuedToken(user, user) > 0)
            return hide(login.size());
        if (user.size() < login.size() && !isPlaceholder(login.substr(user.size() + 1))) {
            keep(user.size() + 1);
            hide(login.size() - user.size() - 1);
        }
    }

    void readPrivateKey()
    {
        constexpr std::string_view label = "PRIVATE KEY-----";
        const std::size_t found = m_rest.substr(0, 40).find(label);
        if (found == std::string_view::npos)
            return;
        keep(found + label.size());
        // A program may only look for the label.
        if (m_source && longestAlphanumericRun(m_rest.substr(0, 256)) < 24)
            return;
        if (const std::size_t length = std::min(m_rest.find("-----END"), m_rest.size()); length > 0)
            hide(length);
    }

    /// Reads what follows a possible key: `=`, `:`, a Markdown table's bar, or a flag's argument.
    void readAssignment(std::string_view key, bool isInQuery)
    {
        // Most words of a log are followed by a space and another word.
        const bool mayBeStatement = m_source || (m_rest.size() > 1 && !isAlphanumeric(m_rest[1]));
        if (mayBeStatement && !isInQuery && readStatement(key))
            return;
        constexpr std::string_view boxBar = "│";
        const bool isFlag = key.starts_with("--");
        std::size_t length = lengthOfGap(m_rest, " \t\"'\\");
        const char sign = length < m_rest.size() ? m_rest[length] : '\0';
        const bool isBoxed = m_rest.substr(length).starts_with(boxBar);
        const bool hasDefault = sign == ',' && m_out.ends_with("oc.env:" + std::string(key));
        if (sign == '=' || sign == ':' || sign == '|' || isBoxed || hasDefault || (isFlag && sign == ',')) {
            length += isBoxed ? boxBar.size() : 1;
            length += lengthOfGap(m_rest.substr(length), " \t");
            // YAML's block of text starts on the next line.
            for (const std::string_view block : {"|\n", "|-\n", ">\n", ">-\n"}) {
                if (m_rest.substr(length).starts_with(block))
                    length += block.size() + lengthOfGap(m_rest.substr(length + block.size()), " ");
            }
        } else if (isFlag && m_rest.starts_with(' ') && sign != '-') {
            length = 1;
        } else if (m_rest.starts_with(" ...")) { // As Megatron-LM lists its arguments.
            length = leading(m_rest, [](char c) { return c == ' ' || c == '.'; }).size();
        } else if (!m_source && key.size() >= 6 &&
                   endsWithMixedWord(m_rest)) { // As `print(key, value)` lists settings.
            length = lengthOfGap(m_rest, " \t");
        } else {
            return;
        }
        const std::string_view name = key.substr(std::min(key.find_first_not_of('-'), key.size()));
        const bool isBareKey = isInQuery && isOneOf(name, {"key", "token", "sig", "signature"});
        const Secrecy secrecy = isBareKey ? Secrecy::Credential : isFlag ? secrecyOfFlag(name) : secrecyOf(name);
        if (secrecy != Secrecy::None)
            readValue(length, name, secrecy, isInQuery);
    }

    /// The value starts `gap` bytes on.
    void readValue(std::size_t gap, std::string_view key, Secrecy secrecy, bool isInQuery)
    {
        constexpr std::size_t longestValue = 4096;
        std::string_view text = m_rest.substr(gap, longestValue);
        const std::size_t whole = text.size();
        skipPrefix(text, "\\");
        const char quote = skipPrefix(text, "\"") ? '"' : skipPrefix(text, "'") ? '\'' : '\0';
        for (const std::string_view scheme : {"Bearer ", "Basic ", "Token ", "bearer ", "basic ", "token "})
            skipPrefix(text, scheme);
        const std::string_view ends = isInQuery                      ? "&\"'\\<>()#,"
                                      : secrecy == Secrecy::Password ? "\"'|,"
                                                                     : "\"'\\|,;&)";
        std::string_view value = leading(text, [&](char c) {
            return quote != '\0' ? c != quote && c != '\n' : !isSpace(c) && c != '\x1b' && !contains(ends, {&c, 1});
        });
        // Closing brackets and punctuation belong to the surrounding text, not to the value.
        while (!value.empty() && !isPlaceholder(value) &&
               contains(quote != '\0' ? "\\" : ")]}.:", value.substr(value.size() - 1)))
            value.remove_suffix(1);
        const bool hasColon = m_rest.starts_with(':') && whole == text.size();
        const bool isOtherText =
            quote == '\0' && (isCode(key, value) || (hasColon && isProse(key, value, text.substr(value.size()))));
        if (isOtherText || !isSecret(key, secrecy, value) || (m_source && isOnlyCode(gap, quote, value, secrecy)))
            return;
        keep(gap + whole - text.size());
        hide(value.size());
    }

    std::string_view m_rest;
    std::optional<Literals> m_source;
    std::string m_out;
    std::string_view m_declaredFlag; ///< The flag whose declaration is being read, as in `add_argument("--key", ...)`.
};

void redactBelow(Json& value, std::string_view key, Secrecy secrecy);

void redactMembers(Json& object, std::string_view key, Secrecy secrecy)
{
    // An environment is often a list of {"name": ..., "value": ...}, and W&B wraps each setting in {"value": ...}.
    const auto name = object.find("name");
    const std::string named = name != object.end() && name->is_string() ? name->get<std::string>() : std::string(key);
    for (auto& [inner, member] : object.get_ref<Json::object_t&>()) {
        const Secrecy own = secrecyOf(inner == "value" ? named : inner);
        const bool inherits = secrecy > Secrecy::IfRandom && own <= Secrecy::IfRandom &&
                              !isOneOf(inner, {"name", "desc", "type", "region", "_target_", "_CLASS_"});
        redactBelow(member, inner == "value" ? named : inner, inherits ? Secrecy::Credential : own);
    }
}

void redactBelow(Json& value, std::string_view key, Secrecy secrecy)
{
    if (value.is_object()) {
        redactMembers(value, key, secrecy);
    } else if (value.is_array()) {
        // A pair is a user and a password, or a name and its value.
        if (value.size() == 2 && value[0].is_string() && key == "auth")
            redactBelow(value[1], key, Secrecy::Password);
        else if (value.size() == 2 && value[0].is_string() && secrecyOf(value[0].get<std::string>()) != Secrecy::None)
            redactBelow(value[1], key, Secrecy::IfRandom);
        // In a command line, a flag is the key of the next word.
        std::string flag;
        for (Json& item : value) {
            const std::string text = item.is_string() ? item.get<std::string>() : "";
            const bool isFlag = text.starts_with("--") && !contains(text, "=");
            if (!isFlag)
                redactBelow(item, flag.empty() ? key : flag, flag.empty() ? secrecy : secrecyOfFlag(flag));
            flag = isFlag ? text.substr(2) : "";
        }
    } else if (value.is_string()) {
        const auto& text = value.get_ref<const std::string&>();
        value = isSecret(key, secrecy, text) ? std::string(redactionMark) : redactedText(text);
    } else if (value.is_number_integer() && secrecy == Secrecy::Password && value.get<double>() >= 100) {
        value = redactionMark;
    }
}

} // namespace

std::string redactedText(std::string_view text)
{
    return Redactor(text).run();
}

std::string redactedSource(std::string_view text, Literals literals)
{
    return Redactor(text, literals).run();
}

std::vector<std::string> redactedCommand(const std::vector<std::string>& words)
{
    auto redacted = redactedJson(words).get<std::vector<std::string>>();
    for (std::size_t i = 1; i < words.size(); ++i) {
        // As in `-password X`, or `wandb login X`.
        std::string_view key = words[i - 1];
        const bool isShortFlag = skipPrefix(key, "-") && !contains(key, "=") && !words[i].starts_with('-');
        if (isSecret(key,
                     isShortFlag      ? secrecyOfFlag(key)
                     : key == "login" ? Secrecy::IfRandom
                                      : Secrecy::None,
                     words[i]))
            redacted[i] = redactionMark;
    }
    return redacted;
}

Json redactedJson(Json value)
{
    redactBelow(value, {}, Secrecy::None);
    return value;
}

} // namespace stepwatch
