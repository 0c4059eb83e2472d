package io.penstock.samples.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Runs the packaged jar in a folder of the test's own, and ends whatever is left running. */
abstract class ProcessTestBase {
  static final String ANY_PORT = "127.0.0.1:0";
  static final Path JAR = Path.of("target", "penstock.jar").toAbsolutePath();
  static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));

  @TempDir Path folder;
  @TempDir Path logs;

  private final List<Process> started = new ArrayList<>();

  @AfterEach
  void endProcesses() throws InterruptedException {
    for (Process process : started) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly().waitFor();
    }
  }

  static List<String> java(Path jar, String... args) {
    List<String> command =
        new ArrayList<>(
            List.of(
                JAVA_HOME.resolve("bin/java").toString(),
                "-Xmx128m",
                "-XX:TieredStopAtLevel=1",
                "-jar",
                jar.toString()));
    command.addAll(List.of(args));
    return command;
  }

  Run penstock(String... args) throws IOException {
    return start(java(JAR, args));
  }

  /** Runs a shell script in which {@code "$@"} is the command line with these arguments. */
  Run shell(String script, String... args) throws IOException {
    return within(List.of("bash", "-o", "pipefail", "-c", script, "bash"), args);
  }

  /** Runs the command line under another command, such as {@code env} or {@code unshare}. */
  Run within(List<String> wrapper, String... args) throws IOException {
    return start(Stream.concat(wrapper.stream(), java(JAR, args).stream()).toList());
  }

  Run start(List<String> command) throws IOException {
    Path out = logs.resolve(started.size() + ".out");
    Path err = logs.resolve(started.size() + ".err");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder
        .environment()
        .keySet()
        .removeAll(
            List.of(
                NodeOptions.SECRET_VARIABLE, "JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
    Process process = builder.start();
    started.add(process);
    return new Run(process, out, err);
  }

  static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  Path write(String name, byte[] content) throws IOException {
    return Files.write(folder.resolve(name), content);
  }

  /** Returns the names in the folder, hidden ones too. */
  List<String> names() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).toList();
    }
  }

  /** Feeds a sender some bytes, and waits until the receiver has written them. */
  void reachMidTransfer(Run sender) throws IOException {
    sender.feed(noise(1000));
    Run.until(
        "a partial file",
        () ->
            names().stream()
                .anyMatch(
                    name ->
                        name.endsWith(".part") && folder.resolve(name).toFile().length() == 1000));
  }
}
