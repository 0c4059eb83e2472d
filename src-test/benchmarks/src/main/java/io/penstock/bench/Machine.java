package io.penstock.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Facts about the host. */
final class Machine {
  private Machine() {}

  /** Returns one line on the hardware, the kernel and the JDK. */
  static String describe() {
    var system =
        (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    String hugePages =
        lines("/sys/kernel/mm/transparent_hugepage/enabled").stream()
            .map(line -> line.replaceAll(".*\\[(.*)].*", "$1"))
            .findFirst()
            .orElse("absent");
    return String.format(
        Locale.ROOT,
        "%s, %d CPUs%s, %.0f GiB; Linux %s, transparent huge pages %s; JDK %s",
        field("/proc/cpuinfo", "model name").orElse(system.getArch()),
        system.getAvailableProcessors(),
        field("/proc/cpuinfo", "flags").orElse("").contains("hypervisor") ? " (virtual)" : "",
        system.getTotalMemorySize() / (double) (1 << 30),
        system.getVersion().replaceAll("[^\\d.].*", ""),
        hugePages,
        System.getProperty("java.version"));
  }

  /** Returns for how long the hypervisor has kept this guest's CPUs from running, all together. */
  static long stolenNanos() {
    return stolenNanos(lines("/proc/stat").get(0));
  }

  /** The eighth number of the line counts that, in hundredths of a second. */
  static long stolenNanos(String cpuLine) {
    return Long.parseLong(cpuLine.split(" +", -1)[8]) * 10_000_000;
  }

  /** Returns the versions of the peers. */
  static String peers() {
    String ucx;
    try {
      ucx = Child.run("ucx_info", "-v").get(0).replaceAll("^\\D*", "");
    } catch (UncheckedIOException e) {
      ucx = "not installed";
    }
    return "Aeron "
        + jarVersion("aeron-all")
        + ", UCX "
        + ucx
        + ", RSocket "
        + jarVersion("rsocket-core")
        + ", gRPC "
        + jarVersion("grpc-netty-shaded");
  }

  private static String jarVersion(String artifact) {
    return ClassPath.own().replaceAll(".*" + artifact + "-([\\d.]+)\\.jar.*|.+", "$1");
  }

  /** Returns the first two CPUs that this process may use, or its only one twice. */
  static List<String> twoCpus() {
    String allowed = field("/proc/self/status", "Cpus_allowed_list").orElseThrow();
    List<String> cpus =
        Arrays.stream(allowed.split(",", -1))
            .map(range -> range.split("-", -1))
            .flatMapToInt(
                ends ->
                    IntStream.rangeClosed(
                        Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])))
            .limit(2)
            .mapToObj(Integer::toString)
            .toList();
    return List.of(cpus.get(0), cpus.get(cpus.size() - 1));
  }

  private static Optional<String> field(String file, String name) {
    return lines(file).stream()
        .filter(line -> line.startsWith(name))
        .map(line -> line.substring(line.indexOf(':') + 1).strip())
        .findFirst();
  }

  /** Returns the lines of a kernel file; none if this kernel lacks it. */
  static List<String> lines(String file) {
    try {
      return Files.exists(Path.of(file)) ? Files.readAllLines(Path.of(file)) : List.of();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
