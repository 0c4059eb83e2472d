package io.penstock.samples.webflux;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The sample in a JVM of its own, with a 128 MiB heap and its output in {@code target/logs}. */
final class Jvm implements AutoCloseable {
  static final List<String> JAR = List.of("-jar", "target/penstock-webflux.jar");

  private static final Path BIN = Path.of(System.getProperty("java.home"), "bin");

  private final Process process;
  private final Path log;

  Jvm(List<String> program, List<String> args) throws IOException {
    // A build that runs in the background would pass on that it ignores SIGINT.
    List<String> command = new ArrayList<>(List.of("env", "--default-signal=INT"));
    command.add(BIN.resolve("java").toString());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-Xmx128m"));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+ExitOnOutOfMemoryError"));
    // Verifying Spring's classes is a tenth of its start.
    command.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"));
    command.addAll(program);
    command.addAll(args);
    log = Files.createTempFile(Files.createDirectories(Path.of("target/logs")), "jvm", ".log");
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  ProcessHandle handle() {
    return process.toHandle();
  }

  String output() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for output that matches, and returns its first group. */
  String awaitOutput(String regex) {
    Pattern pattern = Pattern.compile(regex);
    Wait.patiently().until(() -> !process.isAlive() || pattern.matcher(output()).find());
    Matcher matcher = pattern.matcher(output());
    assertThat(matcher.find()).as("'%s' in:%n%s", regex, output()).isTrue();
    return matcher.group(1);
  }

  String awaitUrl() {
    return awaitOutput("Gateway ready at (\\S+)/ ");
  }

  String awaitAddress() {
    return awaitOutput("Engine listening on (\\S+)\n");
  }

  int awaitExit() throws InterruptedException {
    assertThat(process.waitFor(60, SECONDS)).as("has ended:%n%s", output()).isTrue();
    return process.exitValue();
  }

  /** Collects garbage, and describes what is left. */
  Memory memory() throws IOException, InterruptedException {
    String pid = Long.toString(process.pid());
    return Memory.parse(
        Command.run(BIN.resolve("jcmd").toString(), pid, "GC.class_histogram"),
        Files.readString(Path.of("/proc", pid, "status")));
  }

  /** Kills it, with no chance to clean up. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
