package io.penstock.samples.webflux.protocol;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request's {@code If-Match} and {@code If-None-Match}. The engine checks it in the same step as
 * the change, so that of two writers who read one version only the first wins.
 *
 * @param match the entity tags, quoted, of which the blob must have one; null if any state will do
 * @param noneMatch the entity tags of which it must have none
 */
public record Precondition(@Nullable List<String> match, List<String> noneMatch) {
  /** Stands for every version. */
  public static final String ANY = "*";

  /** What a request without those headers has. */
  public static final Precondition NONE = new Precondition(null, List.of());

  /** Returns the entity tag of a version. */
  public static String etag(long version) {
    return '"' + Long.toHexString(version) + '"';
  }

  /** Refuses unless it holds for a blob's entity tag, which is null if there is no such blob. */
  public void check(String name, @Nullable String etag) {
    if (match != null && !names(match, etag)) {
      throw Refusal.PRECONDITION_FAILED.because("If-Match failed: " + describe(name, etag));
    }
    if (names(noneMatch, etag)) {
      throw Refusal.PRECONDITION_FAILED.because("If-None-Match failed: " + describe(name, etag));
    }
  }

  private static boolean names(List<String> tags, @Nullable String etag) {
    return etag != null && (tags.contains(ANY) || tags.contains(etag));
  }

  private static String describe(String name, @Nullable String etag) {
    return etag == null
        ? "there is no blob named '" + name + "'"
        : "'" + name + "' exists, with the ETag " + etag;
  }
}
