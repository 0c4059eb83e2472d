package io.penstock.test.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.penstock.cma.RingFuzzer;
import io.penstock.test.harness.Scale;
import io.penstock.test.races.Tool;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bad input must close one endpoint with a clear reason. The fuzzers throw where it does not. */
class FuzzTest {
  private static final int SECONDS = Integer.getInteger("penstock.fuzz.seconds", 60);

  @Test
  void randomInputIsRefusedCleanly() {
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      byte[] input = new byte[random.nextInt(100)];
      random.nextBytes(input);
      assertThatCode(
              () -> {
                FrameFuzzer.fuzzerTestOneInput(input);
                HandshakeFuzzer.fuzzerTestOneInput(input);
                RingFuzzer.fuzzerTestOneInput(input);
              })
          .as("input %s", HexFormat.of().formatHex(input))
          .doesNotThrowAnyException();
    }
  }

  @Test
  void randomInputInAndAroundTlsIsRefusedCleanly() {
    Random random = new Random(2);
    for (int i = 0; i < Scale.repeats(100, 3000); i++) {
      byte[] input = new byte[4 + random.nextInt(100)];
      random.nextBytes(input);
      assertThatCode(() -> TlsFuzzer.fuzzerTestOneInput(input))
          .as("input %s", HexFormat.of().formatHex(input))
          .doesNotThrowAnyException();
    }
  }

  @Test
  void theTlsFuzzerGetsAsFarAsALinkInRecordsOfOneByte() throws SSLException {
    // As listener, with a greeting, and then TRY tcp and ACCEPT.
    byte[] input = HexFormat.of().parseHex("04000000" + "030004746370" + "000006");
    TlsFuzzer run = new TlsFuzzer(input);
    run.fuzz(input[0]);
    assertThat(run.linked).as("a link, and not %s", run.failure).isTrue();
  }

  @Test
  void aRefusalCannotPassForAFaultOnThisSide() {
    byte[] found = HexFormat.of().parseHex("6500009f0700030d000000000000000700");
    assertThatCode(() -> HandshakeFuzzer.fuzzerTestOneInput(found)).doesNotThrowAnyException();
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(
      classes = {FrameFuzzer.class, HandshakeFuzzer.class, TlsFuzzer.class, RingFuzzer.class})
  void jazzerFindsNothingAndItsInputsFitA64MebibyteHeap(Class<?> fuzzer, @TempDir Path folder)
      throws Exception {
    Path corpus = Files.createDirectory(folder.resolve("corpus"));
    String report =
        Tool.run(
            folder,
            Duration.ofSeconds(SECONDS + 300L),
            "java",
            "-Xmx1g",
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:+EnableDynamicAgentLoading",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
            "-cp",
            Tool.classPath(),
            "com.code_intelligence.jazzer.Jazzer",
            "--target_class=" + fuzzer.getName(),
            "--instrumentation_includes=io.penstock.**",
            "--custom_hook_includes=io.penstock.**",
            "-max_total_time=" + SECONDS,
            "-max_len=512",
            "-timeout=60",
            corpus.toString());
    String replay =
        Tool.run(
            folder,
            Duration.ofMinutes(5),
            "java",
            "-Xmx64m",
            "-XX:+ExitOnOutOfMemoryError",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
            "-cp",
            Tool.classPath(),
            Replay.class.getName(),
            fuzzer.getName(),
            corpus.toString());
    assertThat(replay).containsPattern("replayed [1-9]");
    List<String> done =
        report.lines().filter(line -> line.startsWith("Done ") || line.contains("DONE")).toList();
    System.out.println(fuzzer.getSimpleName() + ": " + done);
    assertThat(done).isNotEmpty();
    assertThat(report)
        .as("errors that the progress loop caught")
        .doesNotContain(" ERROR io.penstock");
  }
}
