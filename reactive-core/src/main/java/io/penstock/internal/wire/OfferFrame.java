package io.penstock.internal.wire;

/**
 * The body of {@link Frame#OFFER}: a large message is next on its lane.
 *
 * @param serial which of the lane's offers it is
 * @param length the message's length
 * @param direct whether the sender could write it to granted addresses
 */
public record OfferFrame(long serial, int length, boolean direct) {
  private static final int SERIAL = 0;
  private static final int LENGTH = 1;
  private static final int DIRECT = 2;

  /** The length of the body. */
  public static final int SIZE = 3 * Frame.WORD;

  public static OfferFrame read(Frame frame, int maxLength) {
    return new OfferFrame(
        frame.word(SERIAL),
        (int) frame.word(LENGTH, maxLength, "a message length"),
        frame.word(DIRECT) == 1);
  }

  public void write(FrameWriter writer, int lane) {
    writer.control(Frame.OFFER, lane, new long[] {serial, length, direct ? 1 : 0});
  }
}
