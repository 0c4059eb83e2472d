package io.penstock.test.verbs;

import static io.penstock.test.harness.Payloads.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.verbs.internal.datagram.Envelope;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fuzzes the header of datagrams and signals, which anyone on the network can send. */
@Tag("long")
public class EnvelopeFuzzTest {
  /** What is accepted lies within the input, and is written back alike but for ignored flags. */
  public static void fuzzerTestOneInput(byte[] input) {
    ByteBuffer padded = ByteBuffer.allocate(3 + input.length).order(ByteOrder.LITTLE_ENDIAN);
    Envelope envelope = Envelope.read(padded.put(3, input), 3, input.length);
    if (envelope == null) {
      return;
    }
    ByteBuffer again = ByteBuffer.allocate(Envelope.SIZE).order(ByteOrder.LITTLE_ENDIAN);
    envelope.write(again);
    again.put(3, (byte) (again.get(3) | (input[3] & 0xF0)));
    if (envelope.frameSize() > input.length
        || envelope.sequence() < 0
        || envelope.sender().getPort() != envelope.port()
        || !Arrays.equals(again.array(), Arrays.copyOf(input, Envelope.SIZE))) {
      throw new AssertionError(envelope + " was read from " + HexFormat.of().formatHex(input));
    }
  }

  @Test
  void noInputBreaksTheDecoder(@TempDir Path folder) throws Exception {
    ByteBuffer seed = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);
    new Envelope(Envelope.Type.SIGNAL, 1, true, 8, 2, 3, true, 4, 5, 6).write(seed);
    Path corpus = Files.createDirectory(folder.resolve("corpus"));
    Files.write(corpus.resolve("seed"), seed.array());
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + getClass().getName(),
                "--instrumentation_includes=io.penstock.**",
                "-runs=2000000",
                "-max_len=256",
                corpus.toString())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();

    String output = text(jazzer.getInputStream().readAllBytes());

    assertThat(jazzer.waitFor()).as(output).isZero();
    assertThat(output).contains("Done 2000000 runs");
  }
}
