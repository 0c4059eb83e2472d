package io.penstock.samples.webflux;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a JVM holds after a full collection.
 *
 * @param penstockObjects the live instances of the library's and the sample's classes
 */
record Memory(long heapBytes, long residentBytes, long penstockObjects) {
  static Memory parse(String histogram, String procStatus) {
    return new Memory(
        sum("(?m)^Total +\\d+ +(\\d+)", histogram),
        sum("VmRSS:\\s+(\\d+) kB", procStatus) << 10,
        sum("(\\d+) +\\d+ +io\\.penstock\\.", histogram));
  }

  private static long sum(String regex, String text) {
    Matcher matcher = Pattern.compile(regex).matcher(text);
    return matcher
        .results()
        .map(match -> Long.parseLong(match.group(1)))
        .reduce(Long::sum)
        .orElseThrow(() -> new AssertionError("no '" + regex + "' in:\n" + text));
  }
}
