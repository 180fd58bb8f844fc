#include "stepwatch/formats/notebooks/saved_cells.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <nlohmann/json.hpp>
#include <simdjson.h>

namespace stepwatch {
namespace {

using LazyJson = simdjson::ondemand::value;

struct CellOutput {
    std::string type;
    std::string stream;
    std::string text;
    std::string html;
    std::string exceptionName;
    std::string exceptionMessage;
    bool isPictureOrWidget = false;
};

/// A notebook stores a text as one string, or as a list of its lines.
std::string notebookText(LazyJson value)
{
    const simdjson::ondemand::json_type type = value.type();
    std::string text;
    if (type == simdjson::ondemand::json_type::string) {
        text = value.get_string().value();
    } else if (type == simdjson::ondemand::json_type::array) {
        for (auto line : value.get_array())
            text += line.get_string().value();
    }
    return text;
}

void readOutputFields(LazyJson fields, CellOutput& output, bool isBundle)
{
    for (simdjson::ondemand::field field : fields.get_object()) {
        const std::string_view key = field.unescaped_key();
        if (key == "data" && !isBundle)
            readOutputFields(field.value(), output, true);
        else if (key == "output_type")
            output.type = notebookText(field.value());
        else if (isOneOf(key, {"name", "stream"}))
            output.stream = notebookText(field.value());
        else if (isOneOf(key, {"text", "text/plain"}))
            output.text = notebookText(field.value());
        else if (isOneOf(key, {"html", "text/html"}))
            output.html = notebookText(field.value());
        else if (key == "ename")
            output.exceptionName = notebookText(field.value());
        else if (key == "evalue")
            output.exceptionMessage = notebookText(field.value());
        else if (key.starts_with("image/") || contains(key, "widget-view") || key == "png")
            output.isPictureOrWidget = true;
    }
}

void endCellLine(std::string& text)
{
    if (!text.empty() && text.back() != '\n')
        text += '\n';
}

void readCellOutputs(LazyJson outputs, SavedCell& cell)
{
    std::string lastStream;
    for (auto item : outputs.get_array()) {
        CellOutput output;
        readOutputFields(item.value(), output, false);
        // Of an object that is shown as HTML, the plain text is only its class. A DataFrame's is its rows.
        const bool isObject = output.text.empty() || output.text.starts_with('<');
        if (output.type == "stream") {
            // A stream is saved in pieces, which may end in the middle of a line.
            if (output.stream != lastStream)
                endCellLine(cell.text);
            cell.text += output.text;
            lastStream = output.stream;
        } else if (!output.exceptionName.empty()) {
            cell.exception = output.exceptionName + (output.exceptionMessage.empty() ? "" : ": ");
            cell.exception += output.exceptionMessage;
        } else if (contains(output.html, "<table")) {
            if (isObject)
                cell.tables.push_back(std::move(output.html));
        } else if (output.type == "display_data" && !isObject && !output.isPictureOrWidget) {
            // A widget's text is that of its progress bar before the first step.
            endCellLine(cell.text);
            cell.text += output.text;
            lastStream.clear();
        }
    }
    endCellLine(cell.text);
}

void readCellList(LazyJson list, std::vector<SavedCell>& cells)
{
    for (auto item : list.get_array()) {
        SavedCell& cell = cells.emplace_back(SavedCell{cells.size() + 1});
        for (simdjson::ondemand::field field : item.get_object()) {
            const std::string_view key = field.unescaped_key();
            if (key == "outputs")
                readCellOutputs(field.value(), cell);
            else if (key == "execution_count")
                cell.executionCount = parseInteger(trimmed(field.value().raw_json_token())).value_or(0);
        }
    }
}

} // namespace

Result<std::vector<SavedCell>> savedCellsOf(std::string_view notebook)
{
    std::vector<SavedCell> cells;
    try {
        const simdjson::padded_string padded(notebook);
        simdjson::ondemand::parser parser;
        simdjson::ondemand::document document = parser.iterate(padded);
        for (simdjson::ondemand::field field : document.get_object()) {
            const std::string_view key = field.unescaped_key();
            if (key == "cells") {
                readCellList(field.value(), cells);
            } else if (key == "worksheets") {
                for (auto sheet : field.value().get_array())
                    readCellList(sheet["cells"].value(), cells);
            }
        }
    } catch (const simdjson::simdjson_error& error) {
        if (error.error() == simdjson::MEMALLOC)
            throw std::bad_alloc();
        // The slower parser knows the line and the column.
        const Result<Json> parsed = parseJson(notebook);
        return parsed ? failure("cell " + std::to_string(cells.size()) + " is not laid out as Jupyter saves a cell")
                      : failure(parsed.error());
    }
    const auto last = std::ranges::max_element(cells, {}, &SavedCell::executionCount);
    for (SavedCell& cell : cells)
        cell.hasEnded = cell.executionCount > 0 && cell.executionCount < last->executionCount;
    std::erase_if(cells, [](const SavedCell& cell) { return cell.text.empty() && cell.tables.empty(); });
    return cells;
}

} // namespace stepwatch
