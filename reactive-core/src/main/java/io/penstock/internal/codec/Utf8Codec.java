package io.penstock.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.Bytes;
import io.penstock.Decoder;
import io.penstock.Encoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/**
 * Text as UTF-8. What the JDK would replace in silence is refused, so that no text arrives changed.
 */
public final class Utf8Codec {
  public static final Encoder<String> ENCODER = new SerializingEncoder<>(Utf8Codec::encode);
  public static final Decoder<String> DECODER = Utf8Codec::decode;

  private static final int REPLACEMENT = 0xFFFD;

  private Utf8Codec() {}

  private static byte[] encode(String text) {
    for (int at = 0, codePoint; at < text.length(); at += Character.charCount(codePoint)) {
      codePoint = text.codePointAt(at);
      if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
        throw new IllegalArgumentException(
            "the text has half a surrogate pair at index "
                + at
                + ", which UTF-8 cannot hold; cut text between code points");
      }
    }
    return text.getBytes(UTF_8);
  }

  private static String decode(Bytes borrowed) {
    byte[] bytes = borrowed.toArray();
    String text = new String(bytes, UTF_8);
    // The strict decoder is far slower, so it runs only where the lenient one may have replaced
    // something.
    if (text.indexOf(REPLACEMENT) >= 0) {
      ByteBuffer input = ByteBuffer.wrap(bytes);
      try {
        UTF_8.newDecoder().decode(input);
      } catch (CharacterCodingException e) {
        throw new IllegalArgumentException(
            "the message is not valid UTF-8 at byte " + input.position() + "; receive it as bytes",
            e);
      }
    }
    return text;
  }
}
