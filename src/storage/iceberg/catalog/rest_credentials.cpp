#include "storage/iceberg/catalog/rest_credentials.h"

#include <algorithm>

#include "storage/iceberg/clock.h"

namespace trawl::iceberg {
namespace {

constexpr std::string_view s3_scheme = "s3://";
constexpr int64_t renewal_margin_ms = 300'000;
constexpr int64_t least_renewal_interval_ms = 1000;
constexpr int64_t failed_renewal_interval_ms = 30'000;

struct Grant {
  std::vector<PrefixSettings> scopes;
  int64_t renew_at_ms = INT64_MAX;
};

// Each ends with a slash.
std::vector<std::string> folders_of(const TableMetadata& metadata) {
  std::vector<std::string> folders;
  for (const std::string& location :
       {metadata.location, value_of(metadata.properties, "write.data.path"),
        value_of(metadata.properties, "write.metadata.path")}) {
    if (const std::string path = plain_path(location); path.starts_with(s3_scheme)) {
      folders.push_back(path.ends_with('/') ? path : path + '/');
    }
  }
  return folders;
}

// A key is taken whole: the id from one place never meets the token from another.
void overlay(const Properties& properties, S3Settings& settings, RestClient& client) {
  for (const std::string group : {"client.", "s3."}) {
    if (const std::string region = value_of(properties, group + "region"); !region.empty()) {
      settings.region = region;
    }
    if (const std::string id = value_of(properties, group + "access-key-id"); !id.empty()) {
      settings.access_key_id = id;
      settings.secret_access_key = value_of(properties, group + "secret-access-key");
      settings.session_token = value_of(properties, group + "session-token");
      client.conceal(settings.secret_access_key);
      client.conceal(settings.session_token);
    }
  }
  if (const std::string endpoint = value_of(properties, "s3.endpoint"); !endpoint.empty()) {
    settings.endpoint = endpoint;
  }
}

void note_expiry(const Properties& properties, Grant& grant) {
  if (const auto expiry = number_of(properties, "s3.session-token-expires-at-ms")) {
    const int64_t now = current_time_ms();
    const int64_t left = std::max(*expiry, now) - now;
    const int64_t wait = left - std::min(left / 2, renewal_margin_ms);
    grant.renew_at_ms =
        std::min(grant.renew_at_ms, now + std::max(wait, least_renewal_interval_ms));
  }
}

// A prefix that is apart from the table's folders is for files that were added from elsewhere.
std::vector<std::string> narrow(const std::string& prefix,
                                const std::vector<std::string>& folders) {
  std::vector<std::string> within;
  std::ranges::copy_if(folders, std::back_inserter(within),
                       [&](const std::string& folder) { return folder.starts_with(prefix); });
  const bool names_bucket = prefix.starts_with(s3_scheme) && prefix.size() > s3_scheme.size();
  return within.empty() && names_bucket ? std::vector{prefix} : within;
}

Grant read_grant(RestApi& api, const std::vector<std::string>& folders, JsonObject& answer) {
  Grant grant;
  S3Settings shared;
  const Properties configuration = read_properties(answer.object("config"));
  overlay(api.configuration(), shared, api.client());
  overlay(configuration, shared, api.client());
  note_expiry(configuration, grant);
  if (!shared.endpoint.empty() || !shared.region.empty() || !shared.access_key_id.empty()) {
    for (const std::string& folder : folders) {
      grant.scopes.push_back({folder, shared});
    }
  }

  // Of two that narrow to the same folder, the later one is used.
  std::vector<std::pair<std::string, Properties>> vended;
  for (Json& entry : answer.array("storage-credentials")) {
    JsonObject credential(std::move(entry), "a storage credential");
    vended.emplace_back(plain_path(credential.text("prefix")),
                        read_properties(credential.object("config")));
  }
  std::ranges::stable_sort(vended, {}, [](const auto& entry) { return entry.first.size(); });
  for (const auto& [prefix, properties] : vended) {
    S3Settings settings = shared;
    overlay(properties, settings, api.client());
    note_expiry(properties, grant);
    for (std::string& scope : narrow(prefix, folders)) {
      grant.scopes.push_back({std::move(scope), settings});
    }
  }
  return grant;
}

class TableCredentials final : public VendedCredentials {
 public:
  TableCredentials(std::shared_ptr<RestApi> api, ObjectName name, std::vector<std::string> folders,
                   Grant grant)
      : api_(std::move(api)),
        name_(std::move(name)),
        folders_(std::move(folders)),
        grant_(std::move(grant)) {}

  std::vector<PrefixSettings> covering(const std::string& path,
                                       const QueryContext& context) override {
    std::unique_lock lock(mutex_);
    if (current_time_ms() >= grant_.renew_at_ms && !matching(path).empty()) {
      // Meanwhile other threads go on with the old keys, which have some time left.
      grant_.renew_at_ms = current_time_ms() + failed_renewal_interval_ms;
      lock.unlock();
      std::optional<Grant> renewed = renew(context);
      lock.lock();
      if (renewed && !renewed->scopes.empty()) {
        grant_ = std::move(*renewed);
      }
    }
    return matching(path);
  }

 private:
  std::vector<PrefixSettings> matching(const std::string& path) const {
    std::vector<PrefixSettings> found;
    std::ranges::copy_if(
        grant_.scopes, std::back_inserter(found),
        [&](const PrefixSettings& scope) { return path.starts_with(scope.prefix); });
    return found;
  }

  // If the catalog cannot help, it is for S3 to say whether the old keys still do.
  std::optional<Grant> renew(const QueryContext& context) const {
    std::optional<Grant> grant;
    Route route = api_->object_route(name_, ObjectKind::Table);
    route.query = {{"snapshots", "refs"}};
    try {
      api_->get("renew credentials", route, context,
                [&](JsonObject& answer) { grant = read_grant(*api_, folders_, answer); });
    } catch (const Error&) {
      context.cancellation->check();
    }
    return grant;
  }

  std::shared_ptr<RestApi> api_;
  ObjectName name_;
  std::vector<std::string> folders_;
  std::mutex mutex_;
  Grant grant_;
};

}  // namespace

std::shared_ptr<VendedCredentials> read_credentials(const std::shared_ptr<RestApi>& api,
                                                    const ObjectName& name,
                                                    const TableMetadata& metadata,
                                                    JsonObject& answer) {
  std::vector<std::string> folders = folders_of(metadata);
  Grant grant = read_grant(*api, folders, answer);
  if (grant.scopes.empty()) {
    return nullptr;
  }
  return std::make_shared<TableCredentials>(api, name, std::move(folders), std::move(grant));
}

}  // namespace trawl::iceberg
