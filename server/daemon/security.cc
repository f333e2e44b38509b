#include "server/daemon/security.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "server/base/secret_file.h"
#include "server/base/status.h"

namespace bellman::daemon {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

Digest Hash(std::string_view text) {
  Digest digest = {};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return digest;
}

// Comparing digests takes the same time whatever the token's length or content.
bool Matches(const Digest& expected, std::string_view header) {
  const std::string scheme = "bearer ";
  if (!absl::EqualsIgnoreCase(std::string(header.substr(0, scheme.size())), scheme)) return false;
  const Digest given = Hash(header.substr(scheme.size()));
  return CRYPTO_memcmp(given.data(), expected.data(), expected.size()) == 0;
}

}  // namespace

absl::Status Secure(const Flags& flags, const Address& address, rpc::ServerOptions& options) {
  BELLMAN_ASSIGN_OR_RETURN(options.tls_certificate, ReadSecret(flags.tls_cert_file));
  BELLMAN_ASSIGN_OR_RETURN(options.tls_key, ReadSecret(flags.tls_key_file));
  BELLMAN_ASSIGN_OR_RETURN(options.client_authorities, ReadSecret(flags.client_ca_file));
  BELLMAN_ASSIGN_OR_RETURN(const std::string token, ReadSecret(flags.token_file));
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the token in ", flags.token_file, " must be one word of printable ASCII characters"));
  }
  if (!token.empty()) {
    options.authorize = [expected = Hash(token)](std::string_view header) {
      return Matches(expected, header);
    };
  }

  const bool knows_callers = !token.empty() || !options.client_authorities.empty();
  if (address.local() || flags.insecure || (knows_callers && !options.tls_certificate.empty())) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat(address.ToString(),
                   " is beyond loopback, so it needs TLS (--tls-cert and --tls-key) with "
                   "--token-file or --client-ca; --insecure does without"));
}

absl::Status CheckPlain(const Flags& flags, const Address& address) {
  if (address.local() || flags.insecure) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      address.ToString(), " is beyond loopback and would be open to all, so it needs --insecure"));
}

}  // namespace bellman::daemon
