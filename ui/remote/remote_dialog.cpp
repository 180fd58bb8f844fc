#include "ui/remote/remote_dialog.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/remote/browsing.h"
#include "ui/common/background.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/models/recent_paths.h"

#include <QComboBox>
#include <QDir>
#include <QListWidget>
#include <QStyle>

namespace stepwatch::ui {

RemoteDialog::RemoteDialog(QWidget* parent)
    : QDialog(parent), m_address(named(new QComboBox, tr("Address"))), m_folders(named(new QListWidget, tr("Folders"))),
      m_message(named(plainLabel(), tr("Remote state")))
{
    setWindowTitle(tr("Open Remote"));
    m_address->setEditable(true);
    m_address->setInsertPolicy(QComboBox::NoInsert);
    m_address->setCompleter(nullptr);
    m_address->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_address->lineEdit()->setPlaceholderText(tr("cluster:runs, ssh://me@host/scratch or s3://bucket/runs"));
    m_message->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QPushButton* const browseButton = button(tr("Browse"), this, &RemoteDialog::browse);
    QPushButton* const openButton = button(tr("Open"), this, &RemoteDialog::openChosen);
    QPushButton* const cancel = button(tr("Cancel"), this, &QDialog::reject);
    // Return belongs to the field and to the list.
    for (QPushButton* const each : {browseButton, openButton, cancel})
        each->setAutoDefault(false);
    QBoxLayout* const top = row({m_address, browseButton});
    top->setStretchFactor(m_address, 1);
    setLayout(column({top, m_folders, m_message, row({1, cancel, openButton})}, dialogMargin));
    resize(560, 440);

    connect(m_address->lineEdit(), &QLineEdit::returnPressed, this, &RemoteDialog::browse);
    connect(m_address, &QComboBox::activated, this, &RemoteDialog::browse);
    connect(m_address, &QComboBox::editTextChanged, m_folders, &QListWidget::clearSelection);
    connect(m_folders, &QListWidget::itemActivated, this, [this](const QListWidgetItem* item) { enter(item->text()); });
    say(tr("Type an address. Your own ssh or rclone makes the connection."), false);
    offerHosts();
}

void RemoteDialog::offerHosts()
{
    const auto find = [recent = fromQt(recentPaths()), folder = QDir::home().filePath(".ssh").toStdString()] {
        return Result<std::vector<std::string>>(placesToOffer(recent, folder));
    };
    inBackground("ssh config", this, find, [this](const Result<std::vector<std::string>>& places) {
        const QString typed = m_address->currentText();
        for (const std::string& place : places.value_or(std::vector<std::string>()))
            m_address->addItem(toQt(place));
        m_address->setCurrentIndex(-1);
        m_address->setEditText(typed);
        if (m_folder || m_address->count() == 0)
            return;
        for (int i = 0; i < m_address->count(); ++i)
            new QListWidgetItem(style()->standardIcon(QStyle::SP_ComputerIcon), m_address->itemText(i), m_folders);
        say(tr("Choose a host, or type an address. Your own ssh or rclone makes the connection."), false);
    });
}

std::optional<Location> RemoteDialog::typedLocation()
{
    const Result<std::string> address = addressTypedAs(m_address->currentText().toStdString());
    if (!address) {
        say(toQt(address.error().message), true);
        return std::nullopt;
    }
    return Location::named(*address);
}

void RemoteDialog::browse()
{
    const std::optional<Location> folder = typedLocation();
    if (!folder)
        return;
    m_folder = folder;
    m_folders->clear();
    m_address->setEditText(toQt(folder->path()));
    say(tr("Looking at %1…").arg(toQt(folder->path())), false);
    folder->storage().reconnect();
    inBackground(
        folder->path(), this, [place = *folder] { return subfoldersOf(place); },
        [this, place = *folder](const Result<std::vector<std::string>>& subfolders) { show(place, subfolders); });
}

void RemoteDialog::show(const Location& folder, const Result<std::vector<std::string>>& subfolders)
{
    if (!m_folder || m_folder->path() != folder.path())
        return;
    if (!subfolders)
        return say(toQt(folder.path() + ": " + subfolders.error().message), true);
    m_folders->clear();
    const QIcon icon = style()->standardIcon(QStyle::SP_DirIcon);
    new QListWidgetItem(style()->standardIcon(QStyle::SP_FileDialogToParent), "..", m_folders);
    for (const std::string& name : *subfolders)
        new QListWidgetItem(icon, toQt(name), m_folders);
    say(tr("%1 here. Open finds every run below the chosen one, or below this one.")
            .arg(toQt(counted(subfolders->size(), "folder"))),
        false);
}

void RemoteDialog::enter(const QString& name)
{
    m_address->setEditText(m_folder ? toQt(joinPath(m_folder->path(), name.toStdString())) : name);
    browse();
}

void RemoteDialog::openChosen()
{
    if (const QList<QListWidgetItem*> selected = m_folders->selectedItems(); !selected.isEmpty()) {
        const QString name = selected.front()->text();
        m_address->setEditText(m_folder ? toQt(joinPath(m_folder->path(), name.toStdString())) : name);
    }
    if (const std::optional<Location> folder = typedLocation()) {
        emit chosen(toQt(folder->path()));
        accept();
    }
}

void RemoteDialog::say(const QString& message, bool isFault)
{
    m_message->setText(message);
    setTextColour(m_message, isFault ? Theme::current().bad : Theme::current().faintText);
}

} // namespace stepwatch::ui
