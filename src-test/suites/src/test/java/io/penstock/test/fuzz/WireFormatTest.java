package io.penstock.test.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** Holds version 1 of the wire format to its bytes, and lets a newer peer add to it. */
class WireFormatTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final String GREETING = HEX.formatHex(HandshakeFuzzer.GREETING);
  private static final String TRY_TCP_AND_ACCEPT = "030004" + "746370" + "000006";

  /** Opens stream 257 as a request on route "r", with the message 0xCAFE. */
  private static final String REQUEST =
      "1100000b01010000"
          + "0000000000000000"
          + "ffffffffffffff7f"
          + "7200000000000000"
          + "0200000101010000"
          + "cafe000000000000";

  private static final String ANSWER = "0200000101010000" + "cafe";

  private static String packet(String frames) {
    return HEX.toHexDigits(Integer.reverseBytes(frames.length() / 2)) + frames;
  }

  private static HandshakeFuzzer play(String hex) {
    HandshakeFuzzer run = new HandshakeFuzzer(ByteBuffer.wrap(HEX.parseHex(hex)));
    run.play(false, false);
    return run;
  }

  private static String written(HandshakeFuzzer run) {
    return String.join(
        "", run.written.stream().map(value -> HEX.toHexDigits(value.byteValue())).toList());
  }

  @Test
  void aPeerOfVersionOneIsServed() {
    assertThat(written(play(GREETING + TRY_TCP_AND_ACCEPT + packet(REQUEST))))
        .startsWith("50454e53544f434b640001010401000000")
        .contains(ANSWER);
  }

  @Test
  void aNewerPeerMayAddVersionsFieldsMessagesTransportsFramesAndWords() {
    String greeting =
        GREETING.replace("4c0001", "510001").replace("020401000000", "020409000000") + "6303aabbcc";
    String optionalMessage = "0200c8" + "abcd";
    String unknownTransport = "030004" + "6e6577" + "000006";
    String optionalFrame = "030000c807000000" + "0102030000000000";
    String longerPing = "0800001d00000000" + "2a00000000000000";
    String pong = "0000001e00000000";
    assertThat(
            written(
                play(
                    greeting
                        + optionalMessage
                        + unknownTransport
                        + TRY_TCP_AND_ACCEPT
                        + packet(optionalFrame + longerPing + REQUEST))))
        .contains(pong, ANSWER);
  }

  @Test
  void aPeerWithoutACommonVersionIsToldSo() {
    HandshakeFuzzer run =
        play(GREETING.replace("010401000000020401000000", "010402000000020403000000"));
    assertThat(run.linked).isFalse();
    assertThat(run.failure).hasMessageContaining("versions 2 to 3").hasMessageContaining("upgrade");
  }
}
