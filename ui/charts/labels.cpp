#include "ui/charts/labels.h"

#include "stepwatch/base/text.h"
#include "stepwatch/base/unicode.h"
#include "ui/common/text.h"

#include <QApplication>

namespace stepwatch::ui {

QFont labelFont()
{
    QFont font = QApplication::font();
    font.setPointSizeF(font.pointSizeF() * 0.88);
    return font;
}

const QStaticText& cachedLabel(const std::string& text)
{
    static TextMap<QStaticText> cache;
    if (cache.size() > 8192)
        cache.clear();
    const auto [label, isNew] = cache.try_emplace(text);
    if (isNew) {
        label->second.setTextFormat(Qt::PlainText);
        label->second.setText(toQt(printable(text)));
        label->second.prepare({}, labelFont());
    }
    return label->second;
}

void drawLabel(QPainter& painter, QPointF at, QPointF anchor, const std::string& text)
{
    const QStaticText& label = cachedLabel(text);
    painter.drawStaticText(
        (at - QPointF(label.size().width() * anchor.x(), label.size().height() * anchor.y())).toPoint(), label);
}

} // namespace stepwatch::ui
