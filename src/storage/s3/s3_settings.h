#pragma once

#include <string>

namespace trawl {

// What is empty here is taken from the AWS variables and profiles.
struct S3Settings {
  // Such as "http://localhost:9000".
  std::string endpoint;
  std::string region;
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;
};

}  // namespace trawl
