package io.penstock.samples.webflux.gateway;

import io.penstock.samples.webflux.protocol.Precondition;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ETag;
import org.springframework.http.HttpHeaders;

/** Reads conditional headers, as RFC 9110 section 13.1 defines them. */
final class Preconditions {
  private Preconditions() {}

  static Precondition of(HttpHeaders request) {
    return new Precondition(match(request), tags(request, HttpHeaders.IF_NONE_MATCH, tag -> true));
  }

  /** Leaves out {@code If-None-Match}, which gives a reader 304 and not 412. */
  static Precondition ofReader(HttpHeaders request) {
    return new Precondition(match(request), List.of());
  }

  /** A weak or malformed tag matches nothing here, and so fails the request. */
  private static @Nullable List<String> match(HttpHeaders request) {
    return request.containsHeader(HttpHeaders.IF_MATCH)
        ? tags(request, HttpHeaders.IF_MATCH, tag -> !tag.weak())
        : null;
  }

  private static List<String> tags(HttpHeaders request, String header, Predicate<ETag> counts) {
    return request.getOrEmpty(header).stream()
        .flatMap(line -> ETag.parse(line).stream())
        .filter(counts)
        .map(tag -> tag.isWildcard() ? Precondition.ANY : '"' + tag.tag() + '"')
        .toList();
  }
}
