package io.penstock.samples.webflux.gateway;

import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRange;
import org.springframework.http.server.reactive.ServerHttpRequest;

/** The bytes from {@code start} up to, but without, {@code end}. */
record ByteRange(long start, long end) {
  /**
   * Returns the part of a blob that a request asks for, which has no length if it lies beyond the
   * end. As HTTP allows, several ranges, a malformed one or a stale {@code If-Range} ask for all,
   * and so does any method but {@code GET}.
   */
  static Optional<ByteRange> requested(ServerHttpRequest request, long size, String etag) {
    String ifRange = request.getHeaders().getFirst(HttpHeaders.IF_RANGE);
    if (!HttpMethod.GET.equals(request.getMethod()) || (ifRange != null && !ifRange.equals(etag))) {
      return Optional.empty();
    }
    List<HttpRange> ranges;
    try {
      ranges = request.getHeaders().getRange();
    } catch (IllegalArgumentException malformed) {
      return Optional.empty();
    }
    if (ranges.size() != 1) {
      return Optional.empty();
    }
    HttpRange range = ranges.get(0);
    return Optional.of(new ByteRange(range.getRangeStart(size), range.getRangeEnd(size) + 1));
  }

  long length() {
    return Math.max(0, end - start);
  }
}
