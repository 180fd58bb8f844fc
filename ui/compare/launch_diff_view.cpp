#include "ui/compare/launch_diff_view.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QComboBox>
#include <QEvent>
#include <QTextBlock>

namespace stepwatch::ui {

LaunchDiffView::LaunchDiffView()
    : m_from(named(new QComboBox, tr("Code from"))), m_arrow(oneLineLabel(tr("→"))),
      m_to(named(new QComboBox, tr("Code to"))), m_text(named(new QPlainTextEdit, tr("Code diff")))
{
    m_text->setFont(codeFont());
    m_text->setReadOnly(true);
    m_text->setUndoRedoEnabled(false);
    m_text->setTabChangesFocus(true);
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setLayout(column({row({oneLineLabel(tr("Code")), m_from, m_arrow, m_to, 1}), m_text}));
    for (QComboBox* const box : {m_from, m_to}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(16);
        connect(box, &QComboBox::activated, this, [this] {
            m_isChosen = true;
            compare();
        });
    }
}

void LaunchDiffView::setRuns(std::span<const RunPtr> runs)
{
    std::vector<NamedLaunch> offered = allLaunchesOf(runs);
    setVisible(!offered.empty());
    if (offered == m_offered)
        return;
    m_offered = std::move(offered);
    const QStringList names = toQt(transformed(m_offered, &NamedLaunch::name));
    const std::array<qsizetype, 2> kept{names.indexOf(m_from->currentText()), names.indexOf(m_to->currentText())};
    m_isChosen = m_isChosen && kept[0] >= 0 && kept[1] >= 0;
    std::vector<qsizetype> pair(kept.begin(), kept.end());
    if (!m_isChosen)
        pair = transformed(defaultPairOf(runs), [](std::size_t index) { return static_cast<qsizetype>(index); });
    for (QComboBox* const box : {m_from, m_to}) {
        box->clear();
        box->addItems(names);
        box->setCurrentIndex(pair.empty() ? -1 : static_cast<int>(box == m_from ? pair.front() : pair.back()));
    }
    m_arrow->setVisible(names.size() > 1);
    m_to->setVisible(names.size() > 1);
    compare();
}

void LaunchDiffView::compare()
{
    std::vector<NamedLaunch> pair;
    if (m_from->currentIndex() >= 0)
        pair.push_back(m_offered[m_from->currentIndex()]);
    if (m_to->currentIndex() != m_from->currentIndex())
        pair.push_back(m_offered[m_to->currentIndex()]);
    if (pair == m_compared)
        return;
    m_compared = pair;
    m_lines = {{DiffLine::Kind::Note, tr("Comparing…").toStdString()}};
    showLines();
    m_job.cancel();
    m_job.request([pair] { return Result<std::vector<DiffLine>>(LaunchDifferences::of(pair).allLines()); },
                  [this](const Result<std::vector<DiffLine>>& lines) {
                      m_lines = lines ? *lines : std::vector<DiffLine>{{DiffLine::Kind::Note, lines.error().message}};
                      showLines();
                  });
}

void LaunchDiffView::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        showLines();
}

void LaunchDiffView::showLines()
{
    constexpr std::size_t mostLines = 5000;
    constexpr qsizetype longestLine = 1000;
    using Kind = DiffLine::Kind;
    const Theme& theme = Theme::current();
    m_text->clear();
    QTextCursor cursor(m_text->document());
    cursor.beginEditBlock();
    for (const auto& [kind, text] : std::span(m_lines).first(std::min(m_lines.size(), mostLines))) {
        QTextCharFormat letters;
        letters.setForeground(kind == Kind::Added     ? theme.good
                              : kind == Kind::Removed ? theme.bad
                              : kind == Kind::Note    ? theme.faintText
                                                      : theme.text);
        letters.setFontWeight(kind == Kind::Heading ? QFont::Bold : QFont::Normal);
        if (kind == Kind::Added || kind == Kind::Removed) {
            QColor tint = letters.foreground().color();
            tint.setAlpha(24);
            letters.setBackground(tint);
        }
        const QString line = toQt(text);
        cursor.insertText(line.left(longestLine) + (line.size() > longestLine ? "…\n" : "\n"), letters);
    }
    if (m_lines.size() > mostLines)
        cursor.insertText(tr("%1 more lines; stepwatch diff prints them all").arg(m_lines.size() - mostLines),
                          QTextCharFormat());
    cursor.endEditBlock();
    m_text->moveCursor(QTextCursor::Start);
}

} // namespace stepwatch::ui
