#include "base/page_store.h"
#include "engine/database_state.h"
#include "engine/session.h"
#include "engine/source_cache.h"
#include "engine/statement_cache.h"
#include "index/store/index_store.h"
#include "storage/iceberg/catalog/warehouse_catalog.h"

namespace trawl {
namespace {

std::shared_ptr<const Settings> read_settings(const DatabaseOptions& options) {
  auto settings = std::make_shared<Settings>();
  // Restrictions come last, as they fix other settings.
  for (const bool restrictions : {false, true}) {
    for (const auto& [name, value] : options.settings) {
      if (const SettingDeclaration& setting = find_setting(name);
          setting.is_restriction == restrictions) {
        assign_setting(setting, value, *settings);
      }
    }
  }
  return settings;
}

}  // namespace

Database::Impl::Impl(const DatabaseOptions& options)
    : warehouse_(options.warehouse),
      initial_settings_(read_settings(options)),
      settings_(initial_settings_),
      sources_(std::make_unique<SourceCache>(memory_)),
      warehouse_catalog_(warehouse_ ? iceberg::open_warehouse(*warehouse_, cache_) : nullptr),
      indexes_(std::make_shared<indexing::IndexStore>(warehouse_, memory_, cache_)),
      statements_(std::make_shared<StatementCache>()) {
  apply(*initial_settings_);
}

Database::Impl::~Impl() = default;

void Database::Impl::change_settings(const std::function<void(Settings&)>& change) {
  settings_.update([&](Settings& settings) {
    change(settings);
    apply(settings);
  });
}

void Database::Impl::apply(const Settings& settings) {
  sources_->clear();
  memory_->set_limit(settings.memory_limit);
  limit_spare_pages(settings.memory_limit / 8);
  cache_.set_capacity(settings.cache_bytes());
}

Database::Database(const DatabaseOptions& options) : impl_(std::make_shared<Impl>(options)) {}

Connection Database::connect() const {
  return Connection(std::make_shared<Session>(impl_));
}

std::string_view version() {
  return TRAWL_VERSION;
}

}  // namespace trawl
