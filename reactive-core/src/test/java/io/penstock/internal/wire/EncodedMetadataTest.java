package io.penstock.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.call.Metadata;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EncodedMetadataTest {
  @Test
  void aLaterValueReplacesAnEarlierAndLeavesTheOriginal() {
    Metadata first = Metadata.of("a", "1").with("b", "");
    Metadata second = first.with("a", "größer");

    assertThat(second.asMap()).containsExactly(Map.entry("a", "größer"), Map.entry("b", ""));
    assertThat(first.get("a")).contains("1");
    assertThat(first.get("A")).isEmpty();
    assertThat(second)
        .isEqualTo(Metadata.of("b", "").with("a", "größer"))
        .hasToString("Metadata[a, b]");
  }

  @Test
  void theLimitsAreInBytesAndPairs() {
    assertThat(Metadata.of("ab", "é".repeat(4095)).get("ab")).isPresent();
    assertThatThrownBy(() -> Metadata.of("abc", "é".repeat(4095)))
        .hasMessageContainingAll("8192", "8193");
    assertThatThrownBy(() -> Metadata.of("", "value")).hasMessageContaining("empty");
    Metadata full =
        IntStream.range(0, 256)
            .boxed()
            .reduce(Metadata.empty(), (all, n) -> all.with("k" + n, ""), (one, other) -> one);
    assertThatThrownBy(() -> full.with("one more", "")).hasMessageContaining("257");
  }

  @Test
  void whatIsNoListOfPairsIsAViolation() {
    for (byte[] bytes :
        new byte[][] {
          {1}, {1, 0}, {1, 0, 'k'}, {1, 0, 'k', 2, 0, 'v'}, {0, 0, 0, 0}, {-1, -1, 'k'}
        }) {
      assertThatThrownBy(() -> EncodedMetadata.read(bytes))
          .hasMessageContaining("broke the protocol");
    }
  }

  @Test
  void aKeyThatAPeerRepeatsHasOneValueForEveryReader() {
    Metadata twice = EncodedMetadata.read(new byte[] {1, 0, 'k', 1, 0, 'a', 1, 0, 'k', 1, 0, 'b'});

    assertThat(twice.get("k")).contains("a");
    assertThat(twice.with("other", "").get("k")).contains("a");
  }

  @Test
  void aPeerIsHeldToTheSameLimits() {
    assertThat(EncodedMetadata.read(pairs(1, 8191)).get("k")).isPresent();
    assertThat(EncodedMetadata.read(pairs(256, 0)).get("k")).isPresent();
    assertThatThrownBy(() -> EncodedMetadata.read(pairs(1, 8192)))
        .hasMessageContaining("too large");
    assertThatThrownBy(() -> EncodedMetadata.read(pairs(257, 0))).hasMessageContaining("too large");
  }

  private static byte[] pairs(int count, int valueLength) {
    ByteBuffer bytes =
        ByteBuffer.allocate(count * (5 + valueLength)).order(ByteOrder.LITTLE_ENDIAN);
    while (bytes.hasRemaining()) {
      bytes
          .putShort((short) 1)
          .put((byte) 'k')
          .putShort((short) valueLength)
          .put(new byte[valueLength]);
    }
    return bytes.array();
  }
}
