#include "stepwatch/engine/answers/escaped_text.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/steps/column_names.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace stepwatch {
namespace {

/// Whether GitHub would link the `@` at `at`, as a mention or in a mail address. It does not in `pass@k` or `mAP@0.5`.
bool isMentionOrAddress(std::string_view text, std::size_t at)
{
    constexpr std::size_t longestDomain = 255;
    std::string_view after = text.substr(at + 1, longestDomain);
    after = after.substr(0, after.find(' '));
    const bool startsWord = at == 0 || !(isLetter(text[at - 1]) || isDigit(text[at - 1]));
    return std::ranges::any_of(after, isLetter) && (startsWord || contains(after, "."));
}

/// What stands for each character that LaTeX would obey, or would set as another one.
const std::map<char32_t, std::string_view>& latexCommands()
{
    // clang-format off
    static const std::map<char32_t, std::string_view> commands{
        {U'\\', "\\textbackslash{}"}, {U'{', "\\{"}, {U'}', "\\}"}, {U'$', "\\$"}, {U'&', "\\&"}, {U'#', "\\#"},
        {U'%', "\\%"}, {U'_', "\\_"}, {U'~', "\\textasciitilde{}"}, {U'^', "\\textasciicircum{}"},
        {U'<', "\\textless{}"}, {U'>', "\\textgreater{}"}, {U'|', "\\textbar{}"}, {U'`', "\\textasciigrave{}"},
        {U'\'', "\\textquotesingle{}"}, {U'"', "\\UseTextSymbol{T1}{\\textquotedbl}"},
        // At the start of a row, these two would be an argument of the command that ends the row before it.
        {U'[', "{[}"}, {U'*', "{*}"},
        {U'–', "\\textendash{}"}, {U'—', "\\textemdash{}"}, {U'‘', "{`}"}, {U'’', "{'}"}, {U'“', "{``}"},
        {U'”', "{''}"}, {U'…', "\\dots{}"}, {U'€', "\\texteuro{}"}};
    // clang-format on
    return commands;
}

/// The characters that pdflatex has only in formulas, or has best there.
const std::map<char32_t, std::string_view>& latexFormulas()
{
    // clang-format off
    static const std::map<char32_t, std::string_view> formulas{
        {U'α', "\\alpha"}, {U'β', "\\beta"}, {U'γ', "\\gamma"}, {U'δ', "\\delta"}, {U'ε', "\\varepsilon"},
        {U'ζ', "\\zeta"}, {U'η', "\\eta"}, {U'θ', "\\theta"}, {U'ι', "\\iota"}, {U'κ', "\\kappa"}, {U'λ', "\\lambda"},
        {U'μ', "\\mu"}, {U'ν', "\\nu"}, {U'ξ', "\\xi"}, {U'π', "\\pi"}, {U'ρ', "\\rho"}, {U'σ', "\\sigma"},
        {U'τ', "\\tau"}, {U'υ', "\\upsilon"}, {U'φ', "\\varphi"}, {U'χ', "\\chi"}, {U'ψ', "\\psi"}, {U'ω', "\\omega"},
        {U'Γ', "\\Gamma"}, {U'Δ', "\\Delta"}, {U'Θ', "\\Theta"}, {U'Λ', "\\Lambda"}, {U'Ξ', "\\Xi"}, {U'Π', "\\Pi"},
        {U'Σ', "\\Sigma"}, {U'Φ', "\\Phi"}, {U'Ψ', "\\Psi"}, {U'Ω', "\\Omega"},
        {U'±', "\\pm"}, {U'×', "\\times"}, {U'−', "-"}, {U'≤', "\\leq"}, {U'≥', "\\geq"}, {U'≈', "\\approx"},
        {U'∞', "\\infty"}, {U'←', "\\leftarrow"}, {U'→', "\\rightarrow"}, {U'↑', "\\uparrow"}, {U'↓', "\\downarrow"}};
    // clang-format on
    return formulas;
}

std::string latexCharacter(char32_t character, std::string_view bytes)
{
    if (const auto command = latexCommands().find(character); command != latexCommands().end())
        return std::string(command->second);
    if (const auto formula = latexFormulas().find(character); formula != latexFormulas().end())
        return fmt::format("${}$", formula->second);
    const auto isAmong = [&](std::u32string_view some) { return some.find(character) != std::u32string_view::npos; };
    if (isAmong(U"«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„"))
        return fmt::format("{{\\fontencoding{{T1}}\\selectfont {}}}", bytes);
    if ((character <= U'ž' && !isAmong(U"ĦħĸĿŀŉŦŧ")) || isAmong(U"ȘșȚț"))
        return std::string(bytes);
    return fmt::format("\\codepoint{{{:04X}}}", static_cast<std::uint32_t>(character));
}

} // namespace

std::string alignedText(const TextRows& rows)
{
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], characterCount(row[column]));
    }
    std::string text;
    for (const auto& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column)
            text.append(printable(row[column])).append(widths[column] - characterCount(row[column]) + 2, ' ');
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string plainText(const TableForm& form)
{
    std::string text;
    for (const TextBlock& block : form) {
        text += &block == &form.front() ? "" : "\n";
        for (const std::string& line : block.lines)
            text += printable(line) + "\n";
        text += alignedText(block.rows);
    }
    return text;
}

std::string csvCell(std::string_view text)
{
    // CSV has no escapes of its own, and is often printed on a terminal.
    std::string spelled = withControlsSpelled(text);
    if (spelled.find_first_of(",;|\t\"\n#") == std::string::npos)
        return spelled;
    std::string quoted = "\"";
    for (const char c : spelled)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

std::string csvLabel(std::string_view text)
{
    return std::isfinite(parseDouble(text).value_or(notANumber)) ? csvCell(text) : csvCell(escapeFormula(text));
}

std::string markdownText(std::string_view text)
{
    const std::string line = printable(text);
    const auto isInWord = [&](std::size_t at) { return at < line.size() && (isLetter(line[at]) || isDigit(line[at])); };
    std::string escaped;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char c = line[at];
        const bool isMarkup = contains("\\`*[]|~$#", {&c, 1}) || (c == '_' && !(isInWord(at - 1) && isInWord(at + 1)));
        const bool makesLink = (c == ':' && line.compare(at, 3, "://") == 0) || (c == '.' && escaped.ends_with("www"));
        if (c == '<' || c == '>' || c == '&')
            escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
        else
            escaped.append(isMarkup || makesLink ? 1 : 0, '\\').append(1, c);
        // Addresses are found after escapes are removed, so only an invisible word joiner prevents the link.
        if (c == '@' && isMentionOrAddress(line, at))
            escaped += "&#8288;";
    }
    return escaped;
}

std::string latexText(std::string_view text)
{
    const std::string line = printable(text);
    std::string escaped;
    for (std::string_view rest = line; !rest.empty();) {
        const std::string_view start = rest;
        const char32_t character = takeCharacter(rest);
        escaped += latexCharacter(character, start.substr(0, start.size() - rest.size()));
        // Two hyphens would be set as a dash, and two commas as a quotation mark.
        if ((character == U'-' || character == U',') && rest.starts_with(start.front()))
            escaped += "\\/";
    }
    return escaped;
}

} // namespace stepwatch
