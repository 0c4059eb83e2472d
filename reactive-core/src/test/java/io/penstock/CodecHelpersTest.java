package io.penstock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class CodecHelpersTest {
  private static <T> byte[] encode(Encoder<T> encoder, T value) {
    byte[] bytes = new byte[encoder.size(value)];
    encoder.encode(value, MutableBytes.wrap(bytes));
    return bytes;
  }

  @Test
  void aFixedEncoderWritesLittleEndianAndRefusesANegativeSize() {
    assertThat(
            encode(Encoder.<Integer>fixed(4, (value, into) -> into.putInt(0, value)), 0x01020304))
        .containsExactly(4, 3, 2, 1);
    assertThatThrownBy(() -> Encoder.fixed(-1, (value, into) -> {}))
        .isInstanceOf(PenstockException.class)
        .hasMessageContaining("-1");
  }

  @Test
  void aSerializingEncoderKeepsNothingBetweenItsTwoMethods() {
    Encoder<StringBuilder> encoder = Encoder.serializing(text -> text.toString().getBytes(UTF_8));
    StringBuilder value = new StringBuilder("old");
    byte[] bytes = new byte[encoder.size(value)];
    encoder.encode(value.replace(0, 3, "new"), MutableBytes.wrap(bytes));
    assertThat(bytes).asString(UTF_8).isEqualTo("new");
    assertThatThrownBy(() -> encoder.encode(value.deleteCharAt(0), MutableBytes.wrap(bytes)))
        .hasMessageContaining("2 bytes");
  }

  @Test
  void textArrivesUnchangedOrNotAtAll() {
    for (String text : List.of("", "plain", "gr\u00fcn \ud83d\ude00 \ufffd \0")) {
      byte[] bytes = encode(Encoder.utf8(), text);
      assertThat(bytes).isEqualTo(text.getBytes(UTF_8));
      assertThat(Decoder.utf8().decode(MutableBytes.wrap(bytes))).isEqualTo(text);
    }
    assertThatThrownBy(() -> encode(Encoder.utf8(), "ab\ud83d")).hasMessageContaining("index 2");
    assertThatThrownBy(() -> Decoder.utf8().decode(MutableBytes.wrap(new byte[] {'a', -1})))
        .hasMessageContaining("byte 1");
  }

  @Test
  void aWrappedArrayIsAViewWithBounds() {
    byte[] array = new byte[12];
    MutableBytes bytes = MutableBytes.wrap(array);
    bytes.putLong(1, -2);
    bytes.put(9, ByteBuffer.wrap(new byte[] {0, 7, 8}).position(1));
    assertThat(array).containsExactly(0, -2, -1, -1, -1, -1, -1, -1, -1, 7, 8, 0);
    ByteBuffer into = ByteBuffer.allocate(3).position(1);
    bytes.get(9, into);
    assertThat(into.array()).containsExactly(0, 7, 8);
    assertThat(into.position()).isEqualTo(1);
    for (long outside : new long[] {-1, 5, 1L << 32}) {
      assertThatThrownBy(() -> bytes.getLong(outside))
          .isInstanceOf(IndexOutOfBoundsException.class);
    }
  }

  @Test
  void streamsStopAtTheEndOfTheBytes() throws IOException {
    MutableBytes bytes = MutableBytes.wrap(new byte[4]);
    OutputStream out = bytes.asOutputStream();
    out.write(200);
    out.write(new byte[] {0, 1, 2, 3}, 1, 3);
    assertThatThrownBy(() -> out.write(5)).isInstanceOf(IndexOutOfBoundsException.class);

    InputStream in = bytes.asInputStream();
    assertThat(in.read()).isEqualTo(200);
    in.mark(0);
    assertThat(in.skip(9)).isEqualTo(3);
    in.reset();
    assertThat(in.available()).isEqualTo(3);
    assertThat(in.readAllBytes()).containsExactly(1, 2, 3);
    assertThat(List.of(in.read(), in.read(new byte[1]), in.read(new byte[0])))
        .containsExactly(-1, -1, 0);
  }
}
