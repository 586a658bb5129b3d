#include "storage/iceberg/catalog/rest_options.h"

#include <algorithm>

#include "base/error.h"

namespace trawl::iceberg {
namespace {

constexpr std::string_view header_prefix = "header.";
constexpr std::string_view delegation_header = "X-Iceberg-Access-Delegation";

struct Declaration {
  std::string_view name;
  std::string_view short_name;
  bool is_secret = false;
};

constexpr Declaration declarations[] = {
    {"warehouse"},
    {"prefix"},
    {"token", "", true},
    {"credential", "", true},
    {"client-id"},
    {"client-secret", "", true},
    {"oauth2-server-uri"},
    {"scope", "oauth2-scope"},
    {"audience"},
    {"resource"},
    {"rest.auth.type"},
    {"rest.sigv4-enabled", "sigv4"},
    {"rest.signing-region", "signing-region"},
    {"rest.signing-name", "signing-name"},
    {"rest.access-key-id"},
    {"rest.secret-access-key", "", true},
    {"rest.session-token", "", true},
    {"client.profile-name", "profile"},
    {"client.region"},
    {"client.access-key-id"},
    {"client.secret-access-key", "", true},
    {"client.session-token", "", true},
    {"s3.endpoint"},
    {"s3.region"},
    {"s3.access-key-id"},
    {"s3.secret-access-key", "", true},
    {"s3.session-token", "", true},
    {"vended-credentials"},
    {"view-endpoints-supported"},
    {"rest-page-size", "page-size"},
    {"rest.client.socket-timeout-ms", "timeout-ms"},
    {"rest.client.max-retries", "retries"},
    {"ssl.cabundle", "ca-bundle"},
};

Error bad_options(std::string_view message) {
  return error(sqlstate::invalid_parameter_value, "{}", message);
}

int64_t bounded(const Properties& options, std::string_view name, int64_t least, int64_t greatest,
                int64_t otherwise) {
  const std::optional<int64_t> number = number_of(options, name);
  if (options.contains(name) && (!number || *number < least || *number > greatest)) {
    throw bad_options(
        fmt::format("option \"{}\" must be a whole number from {} to {}", name, least, greatest));
  }
  return number.value_or(otherwise);
}

bool is_on(const Properties& options, std::string_view name, bool otherwise) {
  const std::string value = http::lower_case(value_of(options, name));
  if (options.contains(name) && value != "true" && value != "false") {
    throw bad_options(fmt::format("option \"{}\" must be true or false", name));
  }
  return options.contains(name) ? value == "true" : otherwise;
}

void read_headers(const Properties& options, RestConnection& connection) {
  std::vector<std::string> taken{"host",       "content-length",       "content-type",
                                 "connection", "transfer-encoding",    "expect",
                                 "x-amz-date", "x-amz-content-sha256", "x-amz-security-token"};
  if (!connection.token.empty() || connection.oauth) {
    taken.emplace_back("authorization");
  }
  for (const auto& [option, value] : options) {
    if (!option.starts_with(header_prefix)) {
      continue;
    }
    const std::string name = option.substr(header_prefix.size());
    http::require_valid_header(name, value);
    if (std::ranges::count(taken, http::lower_case(name)) > 0) {
      throw bad_options(fmt::format("the header {} is set already", name));
    }
    taken.push_back(http::lower_case(name));
    connection.headers.emplace_back(name, value);
    // Any header may be a key. To hide a very short one would garble messages.
    constexpr size_t shortest_key = 6;
    if (const std::string last_word = value.substr(value.rfind(' ') + 1);
        last_word.size() >= shortest_key) {
      connection.secrets.push_back(last_word);
    }
  }
  if (is_on(options, "vended-credentials", true) &&
      std::ranges::count(taken, http::lower_case(delegation_header)) == 0) {
    connection.headers.emplace_back(delegation_header, "vended-credentials");
  }
}

void read_oauth(const Properties& options, RestConnection& connection) {
  std::string id = value_of(options, "client-id");
  std::string secret = value_of(options, "client-secret");
  if (const std::string credential = value_of(options, "credential"); !credential.empty()) {
    if (!id.empty() || !secret.empty()) {
      throw bad_options("give either credential, or client_id and client_secret");
    }
    const size_t colon = credential.find(':');
    id = colon == std::string::npos ? "" : credential.substr(0, colon);
    secret = credential.substr(colon + 1);
  }
  const std::string server = value_of(options, "oauth2-server-uri");
  if (secret.empty()) {
    if (!id.empty() || (!server.empty() && connection.token.empty())) {
      throw bad_options("OAuth needs the option client_secret or credential");
    }
    return;
  }
  connection.secrets.push_back(secret);
  OAuthOptions oauth{connection.server,
                     {{"grant_type", "client_credentials"}, {"client_secret", secret}}};
  oauth.server.path += "/v1/oauth/tokens";
  if (!server.empty()) {
    oauth.server = http::parse_url(server, "oauth2_server_uri");
  }
  const http::Pairs optional_fields{
      {"client_id", id},
      {"scope", options.contains("scope") ? value_of(options, "scope") : "catalog"},
      {"audience", value_of(options, "audience")},
      {"resource", value_of(options, "resource")}};
  std::ranges::copy_if(optional_fields, std::back_inserter(oauth.form),
                       [](const auto& field) { return !field.second.empty(); });
  connection.oauth = std::move(oauth);
}

std::optional<SigningOptions> read_signing(const Properties& options) {
  const std::string type = http::lower_case(value_of(options, "rest.auth.type"));
  if (!type.empty() && type != "none" && type != "oauth2" && type != "sigv4") {
    throw bad_options("option \"rest.auth.type\" must be none, oauth2 or sigv4");
  }
  if (!is_on(options, "rest.sigv4-enabled", type == "sigv4")) {
    return std::nullopt;
  }
  const std::string group = options.contains("rest.access-key-id") ? "rest." : "client.";
  SigningOptions signing{
      value_of(options, "rest.signing-region"),
      value_of(options, "rest.signing-name"),
      {value_of(options, group + "access-key-id"), value_of(options, group + "secret-access-key"),
       value_of(options, group + "session-token")},
      value_of(options, "client.profile-name")};
  for (const std::string& region :
       {value_of(options, "client.region"), http::find_aws_region(signing.profile)}) {
    signing.region = signing.region.empty() ? region : signing.region;
  }
  if (signing.region.empty()) {
    throw bad_options("SigV4 needs a region").with_hint("Give signing_region, or set AWS_REGION.");
  }
  if (signing.service.empty()) {
    signing.service = "execute-api";
  }
  return signing;
}

}  // namespace

std::optional<std::string> find_rest_option(std::string_view spelling) {
  std::string name = http::lower_case(spelling);
  if (name.starts_with(header_prefix)) {
    return std::string(header_prefix).append(spelling.substr(header_prefix.size()));
  }
  std::ranges::replace(name, '_', '-');
  if (name.starts_with("s3-")) {
    name[2] = '.';
  }
  for (const Declaration& option : declarations) {
    if (name == option.name || (name == option.short_name && !name.empty())) {
      return std::string(option.name);
    }
  }
  return std::nullopt;
}

std::vector<std::string> rest_option_spellings() {
  std::vector<std::string> spellings;
  for (const Declaration& option : declarations) {
    std::string& name =
        spellings.emplace_back(option.short_name.empty() ? option.name : option.short_name);
    if (name.find('.') == std::string::npos) {
      std::ranges::replace(name, '-', '_');
    }
  }
  return spellings;
}

RestConnection read_connection(const std::string& uri, const Properties& options) {
  RestConnection connection{http::parse_url(uri, "the URI of a REST catalog")};
  if (!connection.server.query.empty()) {
    throw bad_options("the URI of a REST catalog cannot have a query");
  }
  connection.server.path.erase(connection.server.path.find_last_not_of('/') + 1);
  connection.transport.timeout_milliseconds =
      bounded(options, "rest.client.socket-timeout-ms", 1, INT32_MAX,
              connection.transport.timeout_milliseconds);
  connection.transport.ca_bundle = value_of(options, "ssl.cabundle");
  connection.retries =
      static_cast<int>(bounded(options, "rest.client.max-retries", 0, 100, connection.retries));
  bounded(options, "rest-page-size", 1, INT32_MAX, 0);
  is_on(options, "view-endpoints-supported", false);
  connection.token = value_of(options, "token");
  http::require_valid_header("Authorization", connection.token);
  read_oauth(options, connection);
  read_headers(options, connection);
  connection.signing = read_signing(options);
  for (const Declaration& option : declarations) {
    if (option.is_secret) {
      connection.secrets.push_back(value_of(options, option.name));
    }
  }
  return connection;
}

}  // namespace trawl::iceberg
