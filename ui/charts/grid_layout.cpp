#include "ui/charts/grid_layout.h"

namespace stepwatch::ui {
namespace {

constexpr int gridGap = 8;
constexpr int headerHeight = 28;
constexpr int mostRows = 3;
constexpr int leastCardWidth = 260;
constexpr int leastCardHeight = 160;

} // namespace

GridLayout::GridLayout(std::vector<MetricSection> sections, const std::set<std::string>& collapsed, const Sizes& sizes,
                       QSize viewport)
{
    std::size_t longest = sizes.empty() ? 1 : 99;
    for (const MetricSection& section : sections)
        longest = std::max(longest, section.charts.size());
    const int narrowest = viewport.width() > 2200 ? 480 : 310;
    // A small window gets smaller cards instead of fewer: two columns, and two or three whole rows.
    const int columns = std::max(viewport.width() / narrowest, std::min(viewport.width() / leastCardWidth, 2));
    m_columns = std::clamp(columns, 1, static_cast<int>(longest));
    const int width = (viewport.width() - gridGap) / m_columns;
    const int room = viewport.height() - headerHeight;
    const int usualHeight = std::clamp(width * 62 / 100, 215, 380);
    const int rowsInView = std::max(2, (room + usualHeight / 2) / usualHeight);
    m_cell = QSize(width, rowsInView > 3 ? usualHeight : std::clamp(room / rowsInView, leastCardHeight, usualHeight));
    const bool canSpareACell = m_columns * (room / m_cell.height()) > 4;
    if (sizes.empty() && sections.size() == 1 && longest <= 4)
        spreadOut(static_cast<int>(longest), viewport);

    for (MetricSection& moved : sections) {
        const bool isCollapsed = collapsed.contains(moved.title);
        Section& section = m_sections.emplace_back(Section{
            std::move(moved), isCollapsed, QRect(gridGap, m_height, viewport.width() - 2 * gridGap, headerHeight)});
        m_height += headerHeight;
        const std::vector<std::string>& charts = section.metrics.charts;
        if (isCollapsed || charts.empty())
            continue;
        // Rows of equal cards look best. If a cell is spare, it widens the training loss, or a leading layer map.
        const auto count = static_cast<int>(charts.size());
        const int rows = (count + m_columns - 1) / m_columns;
        const bool hasOwnSizes = std::ranges::any_of(charts, [&](const std::string& id) { return sizes.contains(id); });
        const bool isEven = count % rows == 0 && !hasOwnSizes;
        const bool leads = m_sections.size() == 1 || Chart::unedited(charts.front()).kind == Chart::Kind::LayerMap;
        placeCharts(section, sizes, isEven ? count / rows : m_columns,
                    leads && canSpareACell && rows > 1 && !isEven && count % m_columns != 0);
    }
}

/// A few charts take the height that would be left empty.
void GridLayout::spreadOut(int charts, QSize viewport)
{
    const auto heightIn = [&](int columns) {
        return (viewport.height() - headerHeight) / ((charts + columns - 1) / columns);
    };
    while (m_columns > 1 && heightIn(m_columns - 1) >= std::max(240, viewport.width() / (m_columns - 1) / 3))
        --m_columns;
    m_cell = QSize((viewport.width() - gridGap) / m_columns, std::clamp(heightIn(m_columns), leastCardHeight, 640));
}

void GridLayout::placeCharts(Section& section, const Sizes& sizes, int columns, bool firstIsWide)
{
    const int width = m_cell.width() * m_columns / columns;
    int column = 0;
    int top = m_height;
    bool rowMayStretch = true;
    for (const std::string& id : section.metrics.charts) {
        const auto own = sizes.find(id);
        const Chart::Size size = own == sizes.end() ? Chart::Size() : own->second;
        const int usual = firstIsWide && section.areas.empty() ? 2 : 1;
        const int span = std::min(size.columns > 0 ? size.columns : usual, columns);
        if (column + span > columns) {
            column = 0;
            top = m_height;
            rowMayStretch = true;
        }
        const int height = std::min(size.rows, mostRows) * m_cell.height();
        section.areas.emplace_back(gridGap + column * width, top, span * width - gridGap, height - gridGap);
        column += span;
        rowMayStretch = rowMayStretch && size.columns == 0;
        m_height = std::max(m_height, top + height);
    }
    for (auto area = section.areas.rbegin(); rowMayStretch && area != section.areas.rend() && area->top() == top;
         ++area) {
        const int left = gridGap + (area->left() - gridGap) * columns / column;
        *area = QRect(left, top, (area->width() + gridGap) * columns / column - gridGap, area->height());
    }
}

std::vector<GridLayout::Place> GridLayout::placesBetween(int top, int bottom) const
{
    std::vector<Place> places;
    for (std::size_t number = 0; number < m_sections.size() && m_sections[number].header.top() < bottom; ++number) {
        const std::vector<QRect>& areas = m_sections[number].areas;
        auto area = std::ranges::lower_bound(areas, top - mostRows * m_cell.height(), {}, &QRect::top);
        for (; area != areas.end() && area->top() < bottom; ++area) {
            if (area->bottom() >= top)
                places.push_back({number, m_sections[number].metrics.charts[area - areas.begin()], *area});
        }
    }
    return places;
}

std::optional<QRect> GridLayout::areaOf(const std::string& chart, std::string_view section) const
{
    for (auto item = m_sections.rbegin(); item != m_sections.rend(); ++item) {
        const std::vector<std::string>& charts = item->metrics.charts;
        const auto found =
            section.empty() || section == item->metrics.title ? std::ranges::find(charts, chart) : charts.end();
        if (found != charts.end())
            return item->collapsed ? item->header : item->areas[found - charts.begin()];
    }
    return std::nullopt;
}

} // namespace stepwatch::ui
