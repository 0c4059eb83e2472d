package io.penstock.bench.work;

/**
 * Where a workload runs.
 *
 * @param transport the Penstock transport that it must use
 * @param host the IP address to listen on
 * @param secret what both ends prove, where the address is not loopback
 * @param keyStore the file of a {@link SelfSigned} certificate, for TLS; empty for plain text
 */
public record Site(String transport, String host, String secret, String keyStore) {
  /** Returns the same site with TLS. */
  public Site withTls(SelfSigned certificate) {
    return new Site(transport, host, secret, certificate.file().toString());
  }

  /** Returns whether both ends use TLS. */
  public boolean hasTls() {
    return !keyStore.isEmpty();
  }

  /** Returns a site on the loopback address. */
  public static Site loopback(String transport) {
    return new Site(transport, "127.0.0.1", "", "");
  }
}
