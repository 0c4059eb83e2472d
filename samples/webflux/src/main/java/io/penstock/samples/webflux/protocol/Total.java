package io.penstock.samples.webflux.protocol;

/**
 * How many blobs a prefix has, and their size together. Unlike the other routes, it uses RSocket.
 */
public record Total(long blobs, long bytes) {
  /** The RSocket route. */
  public static final String ROUTE = "blobs.total";

  /** The request. */
  public record Query(String prefix) {}
}
