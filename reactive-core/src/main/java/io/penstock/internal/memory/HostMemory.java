package io.penstock.internal.memory;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How much memory this process can have: the host's, or its container's if that is less. */
final class HostMemory {
  /** In bytes; {@link Long#MAX_VALUE} if the system does not say. */
  static final long LIMIT =
      Math.min(
          read("/proc/meminfo", "MemTotal:\\s*(\\d+) kB", 1024),
          Math.min(
              read("/sys/fs/cgroup/memory.max", "(\\d+)", 1),
              read("/sys/fs/cgroup/memory/memory.limit_in_bytes", "(\\d+)", 1)));

  private HostMemory() {}

  private static long read(String file, String firstLine, int unit) {
    try (BufferedReader lines = Files.newBufferedReader(Path.of(file))) {
      Matcher number = Pattern.compile(firstLine).matcher(String.valueOf(lines.readLine()));
      return number.matches() ? Long.parseLong(number.group(1)) * unit : Long.MAX_VALUE;
    } catch (IOException | NumberFormatException absent) {
      return Long.MAX_VALUE;
    }
  }
}
