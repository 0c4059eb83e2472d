package io.penstock.samples.cli;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Sizes, times and rates as people read and type them. */
final class Units {
  private static final List<String> BINARY = List.of("B", "KiB", "MiB", "GiB", "TiB");
  private static final List<String> DECIMAL = List.of("B/s", "kB/s", "MB/s", "GB/s");
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,9}) ?(?:([KMG])(?:i?B)?|B)?", Pattern.CASE_INSENSITIVE);

  private Units() {}

  static String size(long bytes) {
    return scaled((double) bytes, 1024, BINARY).replace(".0 ", " ");
  }

  static String bandwidth(double bytesPerSecond) {
    return scaled(bytesPerSecond, 1000, DECIMAL);
  }

  static String count(double count) {
    return String.format(Locale.ROOT, "%,.0f", count);
  }

  static String micros(long nanos) {
    return String.format(Locale.ROOT, "%.2f", nanos / 1e3);
  }

  static double secondsSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 1e9;
  }

  /** Parses {@code 64}, {@code 4K} or {@code 1MiB}; the multiples are of 1,024. */
  static long parseSize(String text) {
    Matcher size = SIZE.matcher(text.strip());
    if (!size.matches()) {
      throw new TypeConversionException("'" + text + "' is not a size such as 64, 4K or 1M");
    }
    int power =
        size.group(2) == null ? 0 : "KMG".indexOf(size.group(2).toUpperCase(Locale.ROOT)) + 1;
    return Long.parseLong(size.group(1)) << (10 * power);
  }

  static Duration parseSeconds(String text) {
    if (!text.matches("\\d{1,6}(\\.\\d{1,9})?s?")) {
      throw new TypeConversionException(
          "'" + text + "' is not a number of seconds from 0 to 999999, such as 10 or 0.5");
    }
    return Duration.parse("PT" + text.replace("s", "") + "S");
  }

  private static String scaled(double amount, int step, List<String> units) {
    int unit = 0;
    double value = amount;
    while (value >= step && unit < units.size() - 1) {
      value /= step;
      unit++;
    }
    return String.format(Locale.ROOT, unit == 0 ? "%.0f %s" : "%.1f %s", value, units.get(unit));
  }
}
