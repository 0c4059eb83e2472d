package io.penstock.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** A process that the benchmark started, read line by line under a deadline. */
final class Child implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final Duration EXIT_PATIENCE = Duration.ofSeconds(10);

  private final String name;
  private final Process process;
  private final BlockingQueue<Optional<String>> output = new LinkedBlockingQueue<>(10_000);

  /**
   * Starts a command.
   *
   * @param wanted picks the lines that {@link #read} returns; others go to standard error
   */
  Child(
      String name,
      List<String> command,
      Map<String, String> environment,
      Predicate<String> wanted) {
    this.name = name;
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(environment);
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
    Thread reader = new Thread(() -> pump(wanted), name);
    reader.setDaemon(true);
    reader.start();
  }

  /** Runs a command to its end, and returns what it printed. */
  static List<String> run(String... command) {
    try (Child child = new Child(command[0], List.of(command), Map.of(), line -> true)) {
      return child.finish();
    }
  }

  private void pump(Predicate<String> wanted) {
    try {
      try (BufferedReader lines = process.inputReader(StandardCharsets.UTF_8)) {
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
          if (wanted.test(line)) {
            output.put(Optional.of(line));
          } else {
            System.err.println(name + ": " + line);
          }
        }
      } catch (IOException e) {
        output.put(Optional.of("its output broke off: " + e));
      }
      output.put(Optional.empty());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void write(String line) {
    try {
      process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      throw new UncheckedIOException(name + " has ended", e);
    }
  }

  String read() {
    return next().orElseThrow(() -> new IllegalStateException(name + " has ended"));
  }

  private Optional<String> next() {
    try {
      Optional<String> line = output.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
      return Optional.ofNullable(line)
          .orElseThrow(
              () ->
                  new IllegalStateException(
                      name + " was silent for " + PATIENCE.toSeconds() + " s"));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted", e);
    }
  }

  /** Returns the rest of the output, and throws unless the process then exits with status 0. */
  List<String> finish() {
    List<String> lines = new ArrayList<>();
    for (Optional<String> line = next(); line.isPresent(); line = next()) {
      lines.add(line.get());
    }
    if (!exits() || process.exitValue() != 0) {
      throw new IllegalStateException(name + " failed: " + String.join(" ", lines).strip());
    }
    return lines;
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Returns how long the process's threads have run. */
  long cpuNanos() {
    long sum = 0;
    try (DirectoryStream<Path> tasks =
        Files.newDirectoryStream(Path.of("/proc/" + process.pid() + "/task"))) {
      for (Path task : tasks) {
        sum += cpuNanos(task);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(name + " has ended", e);
    }
    return sum;
  }

  private static long cpuNanos(Path task) throws IOException {
    try {
      String counters = Files.readString(task.resolve("schedstat"));
      return Long.parseLong(counters.substring(0, counters.indexOf(' ')));
    } catch (IOException e) {
      if (Files.exists(task)) {
        throw e;
      }
      return 0;
    }
  }

  private boolean exits() {
    try {
      return process.waitFor(EXIT_PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Ends the process's input, which asks a worker to exit. */
  void hangUp() {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      process.destroy();
    }
  }

  /** Ends the process: by the end of its input, so that a profiler can write, or else by force. */
  @Override
  public void close() {
    hangUp();
    if (!exits()) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }
}
