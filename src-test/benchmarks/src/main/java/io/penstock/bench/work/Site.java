package io.penstock.bench.work;

/**
 * Where a workload runs.
 *
 * @param transport the Penstock transport that it must use
 * @param host the IP address to listen on
 * @param secret what both ends prove, where the address is not loopback
 */
public record Site(String transport, String host, String secret) {
  /** Returns a site on the loopback address. */
  public static Site loopback(String transport) {
    return new Site(transport, "127.0.0.1", "");
  }
}
