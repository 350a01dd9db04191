#include "libs/http/certificate.h"

#include <array>
#include <memory>

#include <absl/strings/str_join.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "libs/base/status.h"

namespace snug::http {
namespace {

template <auto Free>
struct Freed {
  void operator()(auto* handle) const { Free(handle); }
};
using Bio = std::unique_ptr<BIO, Freed<BIO_free>>;
using Key = std::unique_ptr<EVP_PKEY, Freed<EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, Freed<X509_free>>;

absl::Status OpenSslError(absl::string_view attempt) {
  std::array<char, 256> text{};
  ERR_error_string_n(ERR_get_error(), text.data(), text.size());
  ERR_clear_error();
  return Invalid(attempt, ": ", text.data());
}

bool IsIpAddress(const std::string& host) {
  return std::unique_ptr<ASN1_OCTET_STRING, Freed<ASN1_OCTET_STRING_free>>(
             a2i_IPADDRESS(host.c_str())) != nullptr;
}

bool AddExtension(X509* certificate, int id, const std::string& value) {
  const std::unique_ptr<X509_EXTENSION, Freed<X509_EXTENSION_free>> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str()));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

bool SetRandomSerial(X509* certificate) {
  const std::unique_ptr<BIGNUM, Freed<BN_free>> serial(BN_new());
  return serial && BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
         BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr;
}

bool SetName(X509* certificate, const std::string& common_name) {
  X509_NAME* name = X509_get_subject_name(certificate);
  const auto* bytes = reinterpret_cast<const unsigned char*>(common_name.c_str());
  return X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_UTF8, bytes, -1, -1, 0) == 1 &&
         X509_set_issuer_name(certificate, name) == 1;
}

std::string Contents(const Bio& memory) {
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(memory.get(), &data));
  return {data, size};
}

Bio Reading(const std::string& text) {
  return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

}  // namespace

absl::StatusOr<KeyPair> MakeSelfSigned(const std::string& common_name,
                                       const std::vector<std::string>& hosts, absl::Time valid_from,
                                       absl::Time valid_until) {
  const std::string names =
      absl::StrJoin(hosts, ",", [](std::string* out, const std::string& host) {
        absl::StrAppend(out, IsIpAddress(host) ? "IP:" : "DNS:", host);
      });
  const Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Certificate owned(X509_new());
  X509* certificate = owned.get();
  const Bio certificate_pem(BIO_new(BIO_s_mem()));
  const Bio key_pem(BIO_new(BIO_s_mem()));
  const bool made =
      key && owned && X509_set_version(certificate, X509_VERSION_3) == 1 &&
      SetRandomSerial(certificate) && SetName(certificate, common_name) &&
      ASN1_TIME_set(X509_getm_notBefore(certificate), absl::ToTimeT(valid_from)) != nullptr &&
      ASN1_TIME_set(X509_getm_notAfter(certificate), absl::ToTimeT(valid_until)) != nullptr &&
      X509_set_pubkey(certificate, key.get()) == 1 &&
      AddExtension(certificate, NID_basic_constraints, "critical,CA:TRUE") &&
      AddExtension(certificate, NID_key_usage, "critical,digitalSignature,keyCertSign") &&
      AddExtension(certificate, NID_ext_key_usage, "serverAuth,clientAuth") &&
      AddExtension(certificate, NID_subject_alt_name, names) &&
      X509_sign(certificate, key.get(), EVP_sha256()) > 0 &&
      PEM_write_bio_X509(certificate_pem.get(), certificate) == 1 &&
      PEM_write_bio_PrivateKey(key_pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) ==
          1;
  if (!made) return OpenSslError("making a certificate");
  return KeyPair{.certificate = Contents(certificate_pem), .key = Contents(key_pem)};
}

absl::StatusOr<absl::Time> ExpiryOf(const KeyPair& pair, const std::vector<std::string>& hosts) {
  const auto no_passphrase = [](char*, int, int, void*) { return 0; };
  const Certificate certificate(
      PEM_read_bio_X509(Reading(pair.certificate).get(), nullptr, no_passphrase, nullptr));
  if (!certificate) return OpenSslError("reading the certificate");
  const Key key(PEM_read_bio_PrivateKey(Reading(pair.key).get(), nullptr, no_passphrase, nullptr));
  if (!key || X509_check_private_key(certificate.get(), key.get()) != 1) {
    return OpenSslError("reading the certificate's key");
  }
  for (const std::string& host : hosts) {
    const int covered = IsIpAddress(host) ? X509_check_ip_asc(certificate.get(), host.c_str(), 0)
                                          : X509_check_host(certificate.get(), host.data(),
                                                            host.size(), 0, nullptr);
    if (covered != 1) return Invalid("the certificate is not valid for ", host);
  }
  tm expiry{};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &expiry) != 1) {
    return OpenSslError("reading the certificate's expiry");
  }
  return absl::FromTM(expiry, absl::UTCTimeZone());
}

}  // namespace snug::http
