// The options of a REST catalog. Each has Iceberg's name, and most have a shorter one too.
// No error quotes a value.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/http/aws_profile.h"
#include "storage/http/http_client.h"
#include "storage/iceberg/properties.h"

namespace trawl::iceberg {

// Iceberg's name for an option. Empty if there is no such option.
std::optional<std::string> find_rest_option(std::string_view spelling);
std::vector<std::string> rest_option_spellings();

struct OAuthOptions {
  http::Url server;
  // The form that asks for a token.
  http::Pairs form;
};

struct SigningOptions {
  std::string region;
  std::string service;
  // Without an id, the key is looked for in `profile` and the AWS variables.
  http::AwsKey key;
  std::string profile;
};

// How to reach the server, and as whom. Its configuration has no say in this, so that it cannot
// have a secret sent elsewhere.
struct RestConnection {
  http::Url server;
  http::ClientOptions transport;
  int retries = 4;
  http::Pairs headers;
  std::string token;
  std::optional<OAuthOptions> oauth;
  std::optional<SigningOptions> signing;
  // The values among the options that nobody may see.
  std::vector<std::string> secrets;
};

// `options` go by Iceberg's names.
RestConnection read_connection(const std::string& uri, const Properties& options);

}  // namespace trawl::iceberg
