package io.penstock.bench.report;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes the size of a message. */
public final class Size {
  public static final int KIB = 1 << 10;
  public static final int MIB = 1 << 20;

  private static final Pattern FORM = Pattern.compile("(\\d{1,8})([km]?)");

  private Size() {}

  /** Reads a size such as {@code 64}, {@code 8k} or {@code 1m}, which a workload can carry. */
  public static int parse(String text) {
    Matcher parts = FORM.matcher(text.toLowerCase(Locale.ROOT));
    if (parts.matches()) {
      int unit =
          switch (parts.group(2)) {
            case "k" -> KIB;
            case "m" -> MIB;
            default -> 1;
          };
      long bytes = Long.parseLong(parts.group(1)) * unit;
      if (bytes >= 64 && bytes <= 16 * MIB && bytes % Long.BYTES == 0) {
        return (int) bytes;
      }
    }
    throw new IllegalArgumentException(
        text + " is not a size; give a multiple of 8 from 64 to 16m, such as 512, 8k or 1m");
  }

  /** Writes a size in the largest unit that divides it. */
  public static String format(int bytes) {
    if (bytes % MIB == 0) {
      return bytes / MIB + " MiB";
    }
    return bytes % KIB == 0 ? bytes / KIB + " KiB" : bytes + " B";
  }
}
