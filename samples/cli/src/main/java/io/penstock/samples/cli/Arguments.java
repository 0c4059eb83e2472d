package io.penstock.samples.cli;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Refuses arguments that Java has changed. It decodes them by the locale, and puts U+FFFD in place
 * of bytes that do not fit, so that a name would stand for another file.
 */
final class Arguments {
  private static final char REPLACEMENT = 0xFFFD;

  private Arguments() {}

  static void checkUnchanged(List<String> arguments) {
    for (String argument : arguments) {
      if (argument.indexOf(REPLACEMENT) >= 0 && !wasGivenAsItIs(argument)) {
        String encoding = System.getProperty("native.encoding");
        throw new PenstockException(
            Reason.INVALID_ARGUMENT,
            "'"
                + argument
                + "' is not valid "
                + encoding
                + ("UTF-8".equals(encoding)
                    ? "; choose another name, or give - and let the shell open the file"
                    : "; use a UTF-8 locale, such as LC_ALL=C.UTF-8"));
      }
    }
  }

  /** A name may also hold that character itself. */
  private static boolean wasGivenAsItIs(String argument) {
    String bytes =
        new String(argument.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
    try {
      return Files.readString(Path.of("/proc/self/cmdline"), StandardCharsets.ISO_8859_1)
          .contains("\0" + bytes + "\0");
    } catch (IOException noProc) {
      return false;
    }
  }
}
