package io.penstock.samples.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A process that a test started, with its standard error in a file. */
final class Run {
  static final Duration DEADLINE = Duration.ofMinutes(3);
  private static final Pattern LISTENING = Pattern.compile("listening on (\\S+)\\R");

  private final Process process;
  private final Path out;
  private final Path err;

  Run(Process process, Path out, Path err) {
    this.process = process;
    this.out = out;
    this.err = err;
  }

  static void until(String what, Callable<Boolean> condition) {
    await(what).atMost(DEADLINE).pollInterval(Duration.ofMillis(20)).until(condition);
  }

  Process process() {
    return process;
  }

  String out() throws IOException {
    return Files.readString(out);
  }

  String err() throws IOException {
    return Files.readString(err);
  }

  /** Waits until the process listens, and returns where. */
  String address() throws IOException {
    until("a listener", () -> LISTENING.matcher(err()).find() || !process.isAlive());
    Matcher address = LISTENING.matcher(err());
    assertThat(address.find()).as(err()).isTrue();
    return address.group(1);
  }

  Run exits(int status) throws IOException, InterruptedException {
    boolean ended = process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS);
    assertThat(ended).as("ended in time; it said: %s", err()).isTrue();
    assertThat(process.exitValue()).as("exit status; it said: %s", err()).isEqualTo(status);
    return this;
  }

  /** Expects a failure whose last line holds these words, and no stack trace. */
  void fails(String... words) throws IOException, InterruptedException {
    List<String> lines = exits(1).err().lines().toList();
    assertThat(lines.get(lines.size() - 1)).startsWith("penstock: ").contains(words);
    assertThat(err()).doesNotContain("\tat ");
  }

  void feed(byte[] bytes) throws IOException {
    process.getOutputStream().write(bytes);
    process.getOutputStream().flush();
  }

  void endInput() throws IOException {
    process.getOutputStream().close();
  }
}
