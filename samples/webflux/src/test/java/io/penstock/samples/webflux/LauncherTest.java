package io.penstock.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LauncherTest {
  @Test
  void startsBothAndStopsBothOnInterrupt() throws Exception {
    try (var launcher = new Jvm(Jvm.JAR, List.of("--port", "0", "--penstock.transports=tcp"))) {
      Http http = new Http(launcher.awaitUrl());
      ProcessHandle engine = launcher.handle().children().findFirst().orElseThrow();
      assertThat(http.url()).startsWith("http://127.0.0.1:");
      assertThat(engine.info().arguments().orElseThrow()).contains("-Xmx128m");
      assertThat(http.status().transport()).isEqualTo("tcp");
      byte[] blob = Http.bytes(9 * Http.MIB);
      http.put("/blobs/a", blob);
      assertThat(http.get("/blobs/a").body()).isEqualTo(blob);
      assertThat(http.get("/total").json().get("bytes").asInt()).isEqualTo(blob.length);

      try (var ticks = new RawClient(http, "GET /ticks")) {
        assertThat(ticks.readHead()).isEqualTo(200);
        Command.run("kill", "-INT", Long.toString(launcher.handle().pid()));
        assertThat(ticks.read(Http.MIB)).asString().endsWith("\r\n0\r\n\r\n");
      }
      assertThat(launcher.awaitExit()).isEqualTo(130);
      assertThat(engine.isAlive()).isFalse();
      assertThat(launcher.output()).doesNotContain(" WARN ", " ERROR ", "\tat ");
    }
  }

  @Test
  @Tag("once")
  void theEngineDoesNotOutliveAKilledLauncher() throws Exception {
    ProcessHandle engine;
    try (var launcher = new Jvm(Jvm.JAR, List.of("--port", "0"))) {
      launcher.awaitAddress();
      engine = launcher.handle().children().findFirst().orElseThrow();
    }
    try {
      Wait.patiently().until(() -> hasEnded(engine));
    } finally {
      engine.destroyForcibly();
    }
  }

  @Test
  @Tag("once")
  void saysThatThePortIsTaken() throws Exception {
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        var launcher = new Jvm(Jvm.JAR, List.of("--port=" + taken.getLocalPort()))) {
      assertThat(launcher.awaitExit()).isEqualTo(1);
      assertThat(launcher.output()).contains(taken.getLocalPort() + " was already in use");
    }
  }

  @ParameterizedTest
  @Tag("once")
  @CsvSource({
    "--help, 0, usage: penstock webflux",
    "--port, 2, --port takes a number",
    "--port=65536, 2, --port takes a number",
    "engin, 2, unexpected argument 'engin'",
    "--penstock.adress=x, 1, penstock.adress",
    "--penstock.threads=0, 1, threads"
  })
  void explainsItsArguments(String argument, int status, String message) throws Exception {
    try (var launcher = new Jvm(Jvm.JAR, List.of(argument))) {
      assertThat(launcher.awaitExit()).isEqualTo(status);
      assertThat(launcher.output()).contains(message).doesNotContain("\tat ");
    }
  }

  /** An orphan stays a zombie, which Java calls alive, if a container's first process is lazy. */
  private static boolean hasEnded(ProcessHandle process) throws Exception {
    try {
      return !process.isAlive()
          || Files.readString(Path.of("/proc/" + process.pid() + "/status")).contains("(zombie)");
    } catch (NoSuchFileException gone) {
      return true;
    }
  }
}
